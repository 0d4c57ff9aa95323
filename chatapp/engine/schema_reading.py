"""Finds what is wrong with a JSON Schema, and what would make it unsafe to apply."""

import difflib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import jsonschema
import regex
from jsonschema.exceptions import best_match
from jsonschema.protocols import Validator
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import specification_with

from chatapp.core import patterns
from chatapp.core.errors import Invalid
from chatapp.core.text import shorten
from chatapp.engine.schemas import BRANCHES, CHARS, DEPTH, PATTERNS, VALUES, BadSchema, Path

_DRAFTS: Mapping[str, type[Validator]] = {
    "draft-04": jsonschema.Draft4Validator,
    "draft-06": jsonschema.Draft6Validator,
    "draft-07": jsonschema.Draft7Validator,
    "2019-09": jsonschema.Draft201909Validator,
}
_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")

# The keywords that hold subschemas. The first of them apply to the value itself, the others to its parts.
_IN_PLACE = {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"}
_BY_NAME = {"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
_NESTING = {
    *_IN_PLACE,
    *_BY_NAME,
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames"),
}


@dataclass(frozen=True)
class Schema:
    contents: dict[str, Any]
    draft: type[Validator]
    patterns: Mapping[str, "regex.Pattern[str]"]


def read(schema: object) -> Schema:
    if not isinstance(schema, dict):
        raise BadSchema('A schema must be an object, such as {"type": "object"}.')
    for count, (path, _) in enumerate(_values(schema, ()), 1):
        if count > VALUES:
            raise BadSchema(f"The schema holds more than {VALUES:,} values.")
        if len(path) > DEPTH:
            raise BadSchema(f"The schema is nested more than {DEPTH} levels deep.")
    try:
        text = json.dumps(schema, ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise BadSchema(f"The schema is not JSON: {error}.") from None
    if len(text) > CHARS:
        raise BadSchema(f"The schema has {len(text):,} characters; the limit is {CHARS:,}.")
    return _read(text)


@lru_cache(maxsize=16)
def _read(text: str) -> Schema:
    try:
        return _Reader(json.loads(text)).read()
    except RecursionError:
        raise BadSchema("The schema's references are chained too deeply.") from None


def _values(value: object, path: Path) -> Iterator[tuple[Path, Any]]:
    yield path, value
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _values(item, (*path, key))


def _subschemas(schema: dict[str, Any], keywords: set[str]) -> Iterator[dict[str, Any]]:
    for keyword, held in schema.items():
        if keyword in keywords:
            if keyword in _BY_NAME and isinstance(held, dict):
                held = list(held.values())
            yield from (
                each for each in (held if isinstance(held, list) else [held]) if isinstance(each, dict)
            )


class _Reader:
    def __init__(self, root: dict[str, Any]) -> None:
        self._root = root
        dialect = str(root.get("$schema"))
        self._draft = next(
            (draft for name, draft in _DRAFTS.items() if name in dialect), jsonschema.Draft202012Validator
        )
        self._id = "id" if self._draft is jsonschema.Draft4Validator else "$id"
        self._paths = {id(value): path for path, value in _values(root, ()) if isinstance(value, dict)}
        self._found: dict[int, dict[str, Any]] = {}
        self._admitted: set[int] = set()
        self._unfollowed: list[dict[str, Any]] = []
        self._targets: dict[int, dict[str, Any]] = {}
        self._branches: dict[int, int | None] = {}
        self._patterns: dict[str, regex.Pattern[str]] = {}

    def read(self) -> Schema:
        self._root.pop(self._id, None)
        self._admit(self._root)
        while self._unfollowed:
            self._follow(self._unfollowed.pop())
        for schema in self._found.values():
            self._count_branches(schema)
            # Beside these keywords, jsonschema takes a boolean for a list.
            if schema.keys() & {"additionalItems", "unevaluatedItems"} and type(schema.get("items")) is bool:
                schema["items"] = {} if schema["items"] else {"not": {}}
        keywords = {keyword for schema in self._found.values() for keyword in schema}
        # jsonschema would then match the patterns itself, with no time limit.
        if {"unevaluatedProperties", "patternProperties"} <= keywords:
            raise BadSchema('"unevaluatedProperties" is not supported together with "patternProperties".')
        return Schema(self._root, self._draft, self._patterns)

    def _fault(self, schema: dict[str, Any], cause: str, *steps: str | int) -> BadSchema:
        return BadSchema(cause, (*self._paths[id(schema)], *steps))

    def _admit(self, schema: dict[str, Any]) -> None:
        if id(schema) in self._admitted:
            return
        self._admitted.add(id(schema))
        meta = self._draft(self._draft.META_SCHEMA, registry=Registry())
        if error := next(iter(meta.iter_errors(schema)), None):
            error = best_match([error])
            raise self._fault(schema, _explain(error), *error.absolute_path)
        self._visit(schema)

    def _visit(self, schema: dict[str, Any]) -> None:
        if id(schema) in self._found:
            return
        self._found[id(schema)] = schema
        schema.pop("$schema", None)  # On meeting one, jsonschema goes back to its own, unlimited, keywords.
        for keyword in ("$dynamicRef", "$recursiveRef"):
            if keyword in schema:
                raise self._fault(schema, 'This is not supported. Use "$ref".', keyword)
        if "$ref" in schema:
            self._unfollowed.append(schema)
        if "pattern" in schema:
            self._compile(schema, schema["pattern"], "pattern")
        if isinstance(by_pattern := schema.get("patternProperties"), dict):
            for text in by_pattern:
                self._compile(schema, text, "patternProperties", text)
        for subschema in _subschemas(schema, _NESTING):
            self._visit(subschema)

    def _compile(self, schema: dict[str, Any], text: object, *steps: str) -> None:
        if isinstance(text, str) and text not in self._patterns:
            if len(self._patterns) == PATTERNS:
                raise self._fault(schema, f"A schema holds up to {PATTERNS} different patterns.", *steps)
            try:
                self._patterns[text] = patterns.prepare(text)
            except Invalid as error:
                raise self._fault(schema, error.message, *steps) from None

    def _follow(self, schema: dict[str, Any]) -> None:
        ref = schema["$ref"]
        shown = f'"{shorten(str(ref), 80)}"'
        if not isinstance(ref, str) or not ref.startswith("#"):
            cause = f'{shown} is not local. Nothing is fetched: use a reference such as "#/$defs/name".'
            raise self._fault(schema, cause, "$ref")
        specification = specification_with(self._draft.META_SCHEMA["$schema"])
        try:
            resolver = Registry().resolver_with_root(specification.create_resource(self._root))
            target = resolver.lookup(ref).contents
        except (Unresolvable, AttributeError, TypeError, ValueError):  # Those: a pointer into a list or text.
            known = ["#/" + "/".join(map(str, self._paths[key])) for key in self._found]
            raise self._fault(schema, f"{shown} points to nothing.{_guess(ref, known)}", "$ref") from None
        if isinstance(target, dict):
            self._targets[id(schema)] = target
            self._admit(target)  # It may stand under a key that this draft does not check.
        elif not isinstance(target, bool):
            raise self._fault(schema, f"{shown} does not point to a schema.", "$ref")

    def _count_branches(self, schema: dict[str, Any]) -> int:
        if id(schema) in self._branches:
            if (count := self._branches[id(schema)]) is None:
                raise self._fault(schema, 'A "$ref" leads back here without going into the value.')
            return count
        if self._targets and not str(schema.get(self._id, "#")).startswith("#"):
            raise self._fault(schema, 'Remove this: it would change what "$ref" points to.', self._id)
        self._branches[id(schema)] = None
        applied = list(_subschemas(schema, _IN_PLACE))
        if id(schema) in self._targets:
            applied.append(self._targets[id(schema)])
        count = self._branches[id(schema)] = 1 + sum(map(self._count_branches, applied))
        if count > BRANCHES:
            raise self._fault(schema, f"More than {BRANCHES:,} subschemas apply to one value.")
        return count


def _explain(error: jsonschema.ValidationError) -> str:
    if "type" in list(error.absolute_path)[-2:] and error.validator in {"enum", "anyOf"}:
        word = "null" if error.instance is None else str(error.instance)
        hint = ' Put "null" in quotes.' if error.instance is None else _guess(word, list(_TYPES))
        return f'Unknown type "{shorten(word, 60)}".{hint or " The types are: " + ", ".join(_TYPES) + "."}'
    return f"{shorten(error.message, 200)}."


def _guess(word: str, known: list[str]) -> str:
    close = difflib.get_close_matches(word[:100], [name for name in known if len(name) <= 100], n=1)
    return f' Did you mean "{close[0]}"?' if close else ""
