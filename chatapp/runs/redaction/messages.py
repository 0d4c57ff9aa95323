"""Taking the text out of messages. Each keeps its place, role and state, so the history stays valid."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.utils import timezone

from chatapp.core import jsontext
from chatapp.engine.messages import ASK_AGENT, COUNCIL_RESULT, COUNCIL_TURN
from chatapp.events.records import AttachmentRecord, attachments_of
from chatapp.models import Conversation, Message
from chatapp.models.conversations import REDACTED
from chatapp.runs.redaction.scrubbing import Scrub

_SEATING = ("agent", "label", "stage", "round")
"""The arguments that say whose card a member's call is."""
_JSON_FIELDS = ("tool_arguments", "output")
_TEXT_FIELDS = ("content", "thinking", *_JSON_FIELDS, "citations", "attachments", "images")
_AT_ONCE = 50


@dataclass
class Removal:
    """What goes from one conversation."""

    conversation: Conversation
    erased: list[Message]
    """As they were."""
    attachments: list[AttachmentRecord]
    texts: list[str]
    changed: dict[UUID, int] = field(default_factory=dict)
    """With their `seq`: the erased ones, and those that quoted them or shared their attachments."""

    @property
    def erased_ids(self) -> set[UUID]:
        return {row.id for row in self.erased}


def plan(conversation: Conversation, ids: Collection[UUID]) -> Removal:
    chosen = list(conversation.messages.filter(pk__in=ids))
    attachments = [each for row in chosen for each in attachments_of(row)]
    chosen += _readings_of(conversation, attachments)
    erased = {row.id: row for row in chosen}
    # A call's result is its member's work, and the other way round.
    while below := [row for row in Message.objects.filter(parent_message__in=erased) if row.id not in erased]:
        erased |= {row.id: row for row in below}
    for row in chosen:
        while (call := row.parent_message) and call.content.strip() == row.content.strip():
            erased[call.id] = row = call
    attached = conversation.attachments.filter(pk__in=[each.id for each in attachments])
    texts = [text for row in erased.values() for text in _texts(row)]
    texts += attached.values_list("text", flat=True)
    return Removal(conversation, list(erased.values()), attachments, texts)


def carry_out(removal: Removal, scrub: Scrub, gone_sources: Collection[UUID]) -> None:
    conversation, erased, now = removal.conversation, removal.erased_ids, timezone.now()
    gone = {str(key) for key in (*gone_sources, *(each.id for each in removal.attachments))}
    ids = list(conversation.messages.values_list("pk", flat=True))
    for start in range(0, len(ids), _AT_ONCE):
        for row in Message.objects.filter(pk__in=ids[start : start + _AT_ONCE]):
            new = _emptied(row) | {"redacted_at": now} if row.id in erased else _scrubbed(row, scrub, gone)
            if changes := {name: value for name, value in new.items() if getattr(row, name) != value}:
                Message.objects.filter(pk=row.pk).update(**changes)
                if changes.keys() != {"citations"}:
                    removal.changed[row.id] = row.seq
    # A vendor's memo repeats its whole response, or thinking about earlier ones, and may be opaque.
    conversation.messages.exclude(memo=None).update(memo=None)


def _readings_of(conversation: Conversation, attachments: Collection[AttachmentRecord]) -> Iterator[Message]:
    """The calls that read from a large attachment. Their results are parts of it."""
    if paths := [each.path for each in attachments if each.path]:
        for call in conversation.messages.filter(role=Message.Role.TOOL).iterator(_AT_ONCE):
            said = [call.content, *_strings(json.loads(call.tool_arguments))]
            if any(path in text for path in paths for text in said):
                yield call


def _texts(row: Message) -> Iterator[str]:
    yield from (row.content, row.thinking)
    # What is left of these is no secret, and is in other calls too.
    if row.tool_name not in (COUNCIL_TURN, COUNCIL_RESULT) and row.tool_arguments:
        arguments = json.loads(row.tool_arguments)
        yield from _strings(arguments.get("task") if row.tool_name == ASK_AGENT else arguments)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _emptied(row: Message) -> dict[str, object]:
    emptied: dict[str, object] = dict.fromkeys(_TEXT_FIELDS, "") | {"content": REDACTED}
    if row.role != Message.Role.TOOL:
        return emptied
    arguments, output = json.loads(row.tool_arguments), json.loads(row.output or "null")
    is_seat = row.tool_name in (ASK_AGENT, COUNCIL_TURN)
    emptied["tool_arguments"] = jsontext.dump(
        {k: v for k, v in arguments.items() if is_seat and k in _SEATING}
    )
    if output and row.tool_name == COUNCIL_TURN and arguments.get("stage") == "review":
        emptied["output"] = row.output  # A ballot.
    elif output and row.tool_name == COUNCIL_RESULT:
        votes = [vote | {"reason": ""} for vote in output["votes"]]
        emptied["output"] = jsontext.dump(output | {"votes": votes})
    return emptied


def _scrubbed(row: Message, scrub: Scrub, gone: Collection[str]) -> dict[str, object]:
    new: dict[str, object] = {name: scrub(getattr(row, name)) for name in ("content", "thinking")}
    for name in _JSON_FIELDS:
        value = json.loads(getattr(row, name) or "null")
        if (scrubbed := scrub(value)) != value:
            new[name] = jsontext.dump(scrubbed)
    for name in ("citations", "attachments"):  # An edited question shares its attachments with the first.
        items = json.loads(getattr(row, name) or "[]")
        if (kept := [item for item in items if item["id"] not in gone]) != items:
            new[name] = jsontext.dump(kept) if kept else ""
    if new.get("attachments") == "" and not row.content.strip():
        new["content"] = REDACTED
    return new
