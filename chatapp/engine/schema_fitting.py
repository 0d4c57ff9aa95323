"""Checks a value against a schema, by a deadline."""

import time
from collections.abc import Callable, Hashable, Iterator
from itertools import islice
from typing import Any

from jsonschema import ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry

from chatapp.core.text import shorten
from chatapp.engine import schemas
from chatapp.engine.schema_reading import Schema

_CAUSES = 3
_Errors = Iterator[ValidationError]
_Keyword = Callable[[Any, Any, Any, Any], _Errors | None]


def problem(schema: Schema, value: object) -> str | None:
    try:
        errors = list(islice(_Fitting(schema).errors(value), _CAUSES))
    except TimeoutError:
        return f"Checking it against the schema took more than {schemas.SECONDS:g} seconds."
    except _TooLong:
        return f'With "unevaluated" keywords, an array or object holds up to {schemas.UNEVALUATED:,} entries.'
    except RecursionError:
        return "It is nested too deeply to check."
    except (OverflowError, ValueError):
        return "It holds a number that is too large to check."
    best = [best_match([error]) for error in errors]
    causes = [schemas.located(each.absolute_path, f"{shorten(each.message, 200)}.") for each in best]
    return " ".join(dict.fromkeys(causes)) or None


# jsonschema quotes the whole value in the message of every branch that fails, which could fill the memory.
class _Text(str):
    def __repr__(self) -> str:
        return repr(self[:40] + "…" * (len(self) > 40))


class _Object(dict[str, Any]):
    def __repr__(self) -> str:
        return "the object"


class _Array(list[Any]):
    def __repr__(self) -> str:
        return "the array"


class _Fitting:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._deadline = time.thread_time() + schemas.SECONDS

    def errors(self, value: object) -> _Errors:
        draft = self._schema.draft
        keywords: dict[str, Any] = {
            **draft.VALIDATORS,
            "pattern": self._pattern,
            "patternProperties": self._pattern_properties,
            "additionalProperties": self._additional_properties,
            "uniqueItems": _unique_items,
        }
        for name in {"unevaluatedItems", "unevaluatedProperties"} & keywords.keys():
            keywords[name] = _for_small_values(keywords[name])
        timed = {name: self._timed(keyword) for name, keyword in keywords.items()}
        validator = validators.extend(draft, timed)(self._schema.contents, registry=Registry())  # type: ignore[no-untyped-call]
        yield from validator.iter_errors(_briefly_quoted(value))

    def _seconds_left(self) -> float:
        if (left := self._deadline - time.thread_time()) <= 0:
            raise TimeoutError
        return left

    def _timed(self, keyword: _Keyword) -> _Keyword:
        def timed(validator: Any, argument: Any, value: Any, schema: Any) -> _Errors:
            self._seconds_left()
            for error in keyword(validator, argument, value, schema) or ():
                self._seconds_left()
                yield error

        return timed

    def _matches(self, pattern: str, text: str) -> bool:
        return bool(
            self._schema.patterns[pattern].search(text, timeout=self._seconds_left(), concurrent=True)
        )

    def _pattern(self, validator: Any, pattern: str, value: Any, schema: Any) -> _Errors:
        if isinstance(value, str) and not self._matches(pattern, value):
            yield ValidationError(f"{value!r} does not match the pattern {pattern}")

    def _pattern_properties(self, validator: Any, by_pattern: Any, value: Any, schema: Any) -> _Errors:
        for key in value if isinstance(value, dict) else ():
            for pattern, subschema in by_pattern.items():
                if self._matches(pattern, key):
                    yield from validator.descend(value[key], subschema, path=key, schema_path=pattern)

    def _additional_properties(self, validator: Any, allowed: Any, value: Any, schema: Any) -> _Errors:
        for key in value if isinstance(value, dict) else ():
            if key in schema.get("properties", ()):
                continue
            if any(self._matches(pattern, key) for pattern in schema.get("patternProperties", ())):
                continue
            if allowed is False:
                yield ValidationError(f"The property {key!r} is not allowed")
            else:
                yield from validator.descend(value[key], allowed, path=key)


def _for_small_values(keyword: _Keyword) -> _Keyword:
    """For the keywords whose cost grows with the square of the value's length."""

    def limited(validator: Any, argument: Any, value: Any, schema: Any) -> _Errors | None:
        if isinstance(value, dict | list) and len(value) > schemas.UNEVALUATED:
            raise _TooLong
        return keyword(validator, argument, value, schema)

    return limited


class _TooLong(Exception):
    pass


def _unique_items(validator: Any, wanted: bool, value: Any, schema: Any) -> _Errors:
    """jsonschema's own compares every pair."""
    if wanted and isinstance(value, list) and len(set(map(_identity, value))) < len(value):
        yield ValidationError("The array has items that are equal")


def _identity(value: Any) -> Hashable:
    match value:
        case dict():
            return frozenset((key, _identity(item)) for key, item in value.items())
        case list():
            return tuple(map(_identity, value))
        case bool() | str() | None:
            return value
    # As text, since numbers can be chosen to share a hash, and Python takes 1 for true.
    return repr(int(value) if value == int(value) else value).encode()


def _briefly_quoted(value: object) -> object:
    match value:
        case str():
            return _Text(value)
        case list():
            return _Array(map(_briefly_quoted, value))
        case dict():
            return _Object({_Text(key): _briefly_quoted(item) for key, item in value.items()})
    return value
