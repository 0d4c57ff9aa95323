"""Reading the log."""

from collections.abc import Iterable
from dataclasses import replace
from uuid import UUID

import orjson

from chatapp.core.errors import NotFound
from chatapp.events.records import MessageRecord
from chatapp.events.types import Entry
from chatapp.models import Conversation, Event, Message

NO_SUCH_CONVERSATION = "There is no such conversation."
PAGE = 200


class Pruned(Exception):
    """The log no longer goes back as far as the cursor. Start again from a snapshot."""


def read(conversation_id: UUID, after: int) -> list[Entry]:
    """Up to `PAGE` entries that follow the cursor."""
    later = Event.objects.filter(conversation=conversation_id, seq__gt=after).order_by("seq")
    entries = [Entry(conversation_id, *row) for row in later.values_list("seq", "frame")[:PAGE]]
    if entries and entries[0].seq == after + 1:
        return entries
    pruned_seq = Conversation.objects.filter(pk=conversation_id).values_list("pruned_seq", flat=True).first()
    if pruned_seq is None:
        raise NotFound(NO_SUCH_CONVERSATION)
    if after < pruned_seq:
        raise Pruned
    return []


def with_streamed_text(rows: Iterable[Message]) -> list[MessageRecord]:
    """The messages, those that are still streaming with the text that the log holds so far."""
    return [
        _streamed(row) if row.role == "assistant" and row.status == "streaming" else MessageRecord.of(row)
        for row in rows
    ]


def _streamed(row: Message) -> MessageRecord:
    parts: dict[str, list[str]] = {"message_chunk": [], "thinking_chunk": []}
    message_id = str(row.id)
    since = Event.objects.filter(conversation=row.conversation_id, seq__gte=row.seq).order_by("seq")
    for event in map(orjson.loads, since.values_list("frame", flat=True)):
        if event["type"] in parts and event["message_id"] == message_id:
            parts[event["type"]].append(event["content"])
    content, thinking = "".join(parts["message_chunk"]), "".join(parts["thinking_chunk"])
    return replace(MessageRecord.of(row), content=content, thinking=thinking)
