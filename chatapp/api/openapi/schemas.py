"""JSON Schemas of the types that routes read and write."""

import re
from collections.abc import Iterable
from typing import Any, cast

from pydantic import ConfigDict, TypeAdapter
from pydantic.json_schema import CoreModeRef, CoreRef, DefsRef, GenerateJsonSchema, JsonSchemaMode

from chatapp.api.openapi import glossary

Json = dict[str, Any]
Use = tuple[object, JsonSchemaMode]
"""A type, as it is read or as it is written."""

REFERENCE = "#/components/schemas/"
_CONFIG = ConfigDict(use_attribute_docstrings=True)
# Where a class's own name is clear only inside its module.
_NAMES = {
    "Agent.Kind": "AgentKind",
    "Document.State": "DocumentState",
    "builtin.status.Status": "Startup",
    "hits.Hit": "SearchHit",
    "hits.Hits": "SearchHits",
    "jobs.Status": "Import",
    "listing.Listing": "Sidebar",
    "messages.Summary": "HistorySummary",
    "queries.Page": "Shelf",
    "queries.Summary": "ListedConversation",
    "report.Problem": "ImportProblem",
    "report.Report": "ImportReport",
    "requests._Text": "InlineAttachment",
    "requests._Upload": "UploadedAttachment",
    "snapshots.Snapshot": "Conversation",
    "snippets.Part": "SnippetPart",
    "sources.Opened": "OpenedSource",
}
_PAGES = {"StatusPage": "ImportPage", "SummaryPage": "ConversationPage"}


class _Generator(GenerateJsonSchema):
    def get_defs_ref(self, core_mode_ref: CoreModeRef) -> DefsRef:
        """Pydantic's references read `module.Class:id`, followed by a generic class's arguments."""
        ref, mode = core_mode_ref
        name = "".join(map(_name, reversed(re.findall(r"([\w.]+):\d+", ref))))
        return super().get_defs_ref((CoreRef(f"{_PAGES.get(name, name)}:{abs(hash(ref))}"), mode))

    def field_is_required(self, field: Any, total: bool) -> bool:
        """The server writes every field, whether or not it has a default."""
        return self.mode == "serialization" or super().field_is_required(field, total)

    def default_schema(self, schema: Any) -> Json:
        says_something = self.mode == "validation" and schema.get("default") is not None
        return super().default_schema(schema) if says_something else self.generate_inner(schema["schema"])

    def bytes_schema(self, schema: Any) -> Json:
        return {"type": "string", "format": "binary", "contentMediaType": "application/octet-stream"}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def generate(uses: Iterable[Use]) -> tuple[dict[Use, Json], dict[str, Json]]:
    """The schema of each, and the named ones that those refer to."""
    # Inside a list, because an adapter takes no settings for a class itself.
    inputs = [(kind, mode, TypeAdapter(cast(Any, list)[kind], config=_CONFIG)) for kind, mode in {*uses}]
    lists, shared = TypeAdapter.json_schemas(
        inputs, ref_template=REFERENCE + "{model}", schema_generator=_Generator
    )
    named: dict[str, Json] = dict(sorted(shared["$defs"].items()))
    for name, schema in named.items():
        schema["title"] = name
        glossary.explain(name, schema)
    return {use: schema["items"] for use, schema in lists.items()}, named


def _name(qualified: str) -> str:
    given = (name for ending, name in _NAMES.items() if f".{qualified}".endswith(f".{ending}"))
    return next(given, qualified.rpartition(".")[2].removesuffix("Record"))
