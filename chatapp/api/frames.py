"""The JSON Schema of the websocket's frames, made from the types that read and write them."""

from collections.abc import Iterable
from functools import cache
from typing import Any, get_args

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, JsonSchemaValue
from pydantic_core import core_schema

from chatapp.api import feed
from chatapp.core import limits
from chatapp.events.types import Event
from chatapp.sockets import replies
from chatapp.sockets.parsing import BY_TYPE

VERSION = 1
"""Raise it with each change of the API, and list the change in `docs/api-versions.md`."""

_ID = {"type": ["string", "number", "null"], "maxLength": limits.NAME_CHARS}
_PLACE = {"conversation_id": {"type": "string", "format": "uuid"}, "seq": {"type": "integer", "minimum": 0}}
_NAMES = {
    "chatapp.conversations.queries.Summary": "ListedConversation",
    "chatapp.engine.messages.Summary": "HistorySummary",
    "_Text": "InlineAttachment",
    "_Upload": "UploadedAttachment",
}


class _Generator(GenerateJsonSchema):
    """What the server writes has all of its fields, and no others."""

    def field_is_required(self, field: Any, total: bool) -> bool:
        return self.mode == "serialization" or super().field_is_required(field, total)

    def dataclass_schema(self, schema: core_schema.DataclassSchema) -> JsonSchemaValue:
        return super().dataclass_schema(schema) | {"additionalProperties": False}

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def normalize_name(self, name: str) -> str:
        return super().normalize_name(_NAMES.get(name, name))


@cache
def schema() -> dict[str, Any]:
    requests = {name: exchange.request for name, exchange in BY_TYPE.items()}
    oks = list(dict.fromkeys(exchange.reply for exchange in BY_TYPE.values()))
    events = [*get_args(Event), feed.SnapshotFrame, feed.ConversationDeleted]
    lists = [feed.ListSnapshot, feed.ListChanged]
    definitions = _define(requests.values(), [*oks, replies.Error, *events, *lists])

    def extend(kind: type, required: dict[str, Any], optional: dict[str, Any]) -> None:
        """With the fields that the code adds around a type."""
        definition = definitions[kind.__name__]
        definition["properties"] = {**required, **optional, **definition["properties"]}
        definition["required"] = [*required, *definition.get("required", ())]

    for name, (request, reply) in BY_TYPE.items():
        extend(request, {"type": {"type": "string", "const": name}}, {"id": _ID})
        definitions[request.__name__] |= {"x-reply": reply.__name__, "x-scopes": [*request.any_scope]}
    for kind in [*oks, replies.Error]:
        extend(kind, {}, {"id": _ID})
    extend(replies.Error, {}, {"retry_after": {"type": "integer", "minimum": 1}})
    for kind in events:
        extend(kind, _PLACE, {})
    for name, kinds in ("ClientFrame", requests.values()), ("Reply", [*oks, replies.Error]):
        definitions[name] = _one_of(kind.__name__ for kind in kinds)
    definitions["Event"] = _one_of(kind.__name__ for kind in events)
    definitions["ListFrame"] = _one_of(kind.__name__ for kind in lists)
    definitions["ServerFrame"] = _one_of(["Reply", "Event", "ListFrame"])
    return {
        "$schema": _Generator.schema_dialect,
        "title": "The frames of chatapp's /ws/v1/",
        "description": "Validate against #/$defs/ClientFrame or #/$defs/ServerFrame, by who sends the frame.",
        "x-api-version": VERSION,
        **_one_of(["ClientFrame", "ServerFrame"]),
        "$defs": dict(sorted(definitions.items())),
    }


def _define(read: Iterable[type], written: Iterable[type]) -> dict[str, Any]:
    modes: dict[type, JsonSchemaMode] = dict.fromkeys(read, "validation")
    modes.update(dict.fromkeys(written, "serialization"))
    inputs = [(kind, mode, TypeAdapter[Any](kind)) for kind, mode in modes.items()]
    definitions: dict[str, Any] = TypeAdapter.json_schemas(inputs, schema_generator=_Generator)[1]["$defs"]
    return {name: definition | {"title": name} for name, definition in definitions.items()}


def _one_of(names: Iterable[str]) -> dict[str, Any]:
    return {"oneOf": [_ref(name) for name in names]}


def _ref(name: str) -> dict[str, str]:
    return {"$ref": f"#/$defs/{name}"}
