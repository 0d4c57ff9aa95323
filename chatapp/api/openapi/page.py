"""An OpenAPI document, arranged as the reference page shows it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from operator import getitem

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from chatapp.api.openapi.glossary import IDENTITY
from chatapp.api.openapi.schemas import REFERENCE, Json
from chatapp.rendering.markdown import render

_BOUNDS = {"minimum": "from", "exclusiveMinimum": "over", "maximum": "up to"}
# Their routes need these, but a schema cannot call them required: another field may stand in.
_SAMPLES = {"content": "Hello", "output": "Sunny, 21 degrees"}


@dataclass(frozen=True)
class Field:
    name: str
    type: SafeString
    notes: list[str]
    description: SafeString


@dataclass(frozen=True)
class Reply:
    status: str
    type: SafeString
    description: SafeString


@dataclass(frozen=True)
class Operation:
    id: str
    summary: str
    method: str
    path_parts: list[str]
    description: SafeString
    scopes: list[str]
    headers: list[str]
    fields: list[tuple[str, list[Field]]]
    """Under the name of the part of the request that they go in."""
    replies: list[Reply]
    example: str


class Reference:
    def __init__(self, document: Json) -> None:
        self._document = document
        parts = document["components"]
        self.title = document["info"]["title"]
        self.introduction = render(document["info"]["description"])
        self.headers = [self._parameter(header) for header in parts["parameters"].values()]
        self.errors = [
            (name.removeprefix("Error"), _prose(each)) for name, each in parts["responses"].items()
        ]
        self.sections = [
            (tag["name"], _prose(tag), [*self._operations(tag["name"])]) for tag in document["tags"]
        ]
        # A request's fields stand with its route.
        operations = [each for path in document["paths"].values() for each in path.values()]
        given = json.dumps([each["responses"] for each in operations])
        bodies = {ref for each in operations if json.dumps(ref := self._body(each).get("$ref")) not in given}
        self.types = [
            (name, _prose(schema), self._fields(schema, mark_required=False))
            for name, schema in parts["schemas"].items()
            if "properties" in schema and REFERENCE + name not in bodies
        ]

    def _operations(self, tag: str) -> Iterator[Operation]:
        for path, methods in self._document["paths"].items():
            for method, operation in methods.items():
                if tag in operation["tags"]:
                    yield self._operation(method.upper(), path, operation)

    def _operation(self, method: str, path: str, operation: Json) -> Operation:
        # The headers are explained once, and an id in the path needs no words.
        own = [each for each in operation["parameters"] if each.get("in") == "query" or "description" in each]
        fields = [
            ("Parameters", [self._parameter(each) for each in own]),
            (
                "Form" if _is_upload(operation) else "Body",
                self._fields(self._resolved(self._body(operation))),
            ),
        ]
        headers = [self._resolved(each)["name"] for each in operation["parameters"] if "$ref" in each]
        return Operation(
            id=operation["operationId"],
            summary=operation["summary"],
            method=method,
            path_parts=path.split("/")[1:],
            description=_prose(operation),
            scopes=[scope for way in operation["security"] for scope in way.get("token", ())],
            headers=[name for name in headers if name not in IDENTITY],
            fields=[(title, listed) for title, listed in fields if listed],
            replies=[
                self._reply(status, each) for status, each in operation["responses"].items() if status < "3"
            ],
            example=self._example(method, path, operation),
        )

    def _parameter(self, parameter: Json) -> Field:
        schema = parameter["schema"] | {"description": parameter.get("description", "")}
        return self._field(parameter["name"], schema, parameter.get("required", False))

    def _fields(self, schema: Json, *, mark_required: bool = True) -> list[Field]:
        required = schema.get("required", ()) if mark_required else ()
        fields = schema.get("properties", {}).items()
        return [
            self._field(name, _given(each) if mark_required else each, name in required)
            for name, each in fields
        ]

    def _field(self, name: str, schema: Json, required: bool) -> Field:
        notes = ["required"] * required + [
            f"{word} {schema[key]:,}" for key, word in _BOUNDS.items() if key in schema
        ]
        if schema.get("default") not in (None, "", []):
            notes.append(f"default {json.dumps(schema['default'])}")
        return Field(name, self._type(schema), notes, _prose(schema))

    def _reply(self, status: str, response: Json) -> Reply:
        bodies = response.get("content", {}).items()
        types = [
            self._type(body["schema"]) if "schema" in body else media_type for media_type, body in bodies
        ]
        return Reply(status, _either(types), _prose(response))

    def _type(self, schema: Json) -> SafeString:
        match self._resolved(schema):
            case {"properties": _, "title": name}:
                return format_html('<a href="#type-{0}">{0}</a>', name)
            case {"anyOf": options}:
                return _either([self._type(option) for option in options])
            case {"enum": values}:
                return _either([json.dumps(value) for value in values])
            case {"const": value}:
                return _either([json.dumps(value)])
            case {"items": item}:
                return format_html("[{}]", self._type(item))
            case {"format": "binary"}:
                return _either(["file"])
            case plain:
                return _either([plain.get("format") or plain.get("type", "any")])

    def _example(self, method: str, path: str, operation: Json) -> str:
        """The least that the route takes. `$URL` and `$TOKEN` are for the reader's shell."""
        needed = [
            each["name"] for each in operation["parameters"] if each.get("required") and each["in"] == "query"
        ]
        address = "/".join(f"${part[1:-1].upper()}" if "{" in part else part for part in path.split("/"))
        address += "".join(f"?{name}=..." for name in needed)
        body = self._resolved(self._body(operation))
        fields = body.get("properties", {})
        changed = [*fields][:1] if method == "PATCH" else []
        sample = {name: self._sample(fields[name]) for name in body.get("required") or changed}
        sample |= {name: value for name, value in _SAMPLES.items() if name in fields}
        if "wait" in fields:
            sample["wait"] = True
        data = (
            ["-F file=@FILE"]
            if _is_upload(operation)
            else [f"--json '{json.dumps(sample)}'"]
            if sample
            else []
        )
        verb = "" if method == ("POST" if data else "GET") else f"-X {method} "
        return " \\\n  ".join([f'curl {verb}"$URL{address}"', '-H "Authorization: Bearer $TOKEN"', *data])

    def _sample(self, schema: Json) -> object:
        by_type = {"boolean": True, "array": ["..."]}
        return schema["enum"][0] if "enum" in schema else by_type.get(schema.get("type", ""), "...")

    def _body(self, operation: Json) -> Json:
        bodies = operation.get("requestBody", {}).get("content", {}).values()
        return next((body["schema"] for body in bodies), {})

    def _resolved(self, schema: Json) -> Json:
        return reduce(getitem, schema["$ref"].split("/")[1:], self._document) if "$ref" in schema else schema


def _given(schema: Json) -> Json:
    """A request may send null for whatever it may leave out, which need not be said each time."""
    options = [option for option in schema.get("anyOf", ()) if option != {"type": "null"}]
    return schema | {"anyOf": options} if options else schema


def _is_upload(operation: Json) -> bool:
    return "multipart/form-data" in operation.get("requestBody", {}).get("content", {})


def _either(options: list[str] | list[SafeString]) -> SafeString:
    return format_html_join(" | ", "{}", ([option] for option in options))


def _prose(described: Json) -> SafeString:
    return render(described.get("description", ""))
