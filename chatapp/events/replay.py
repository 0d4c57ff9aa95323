"""Reading the log."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any
from uuid import UUID

import orjson
from django.db.models import Func, IntegerField, QuerySet

from chatapp.core.errors import NotFound
from chatapp.events.records import MessageRecord
from chatapp.events.types import Entry
from chatapp.models import Conversation, Event, Message
from chatapp.models.prepared import first, prepared

NO_SUCH_CONVERSATION = "There is no such conversation."
PAGE = 200
PAGE_BYTES = 2**20
_FIELD_OF = {"message_chunk": "content", "thinking_chunk": "thinking"}


class Pruned(Exception):
    """The log no longer goes back as far as the cursor. Start again from a snapshot."""


class _Bytes(Func):
    """Unlike a text's length in characters, this is known without reading it."""

    function = "OCTET_LENGTH"
    output_field = IntegerField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        if connection.Database.sqlite_version_info < (3, 43):
            context["template"] = "LENGTH(CAST(%(expressions)s AS BLOB))"
        return self.as_sql(compiler, connection, **context)


def read(conversation_id: UUID, after: int) -> list[Entry]:
    """The entries that follow the cursor: up to `PAGE`, or up to the one that reaches `PAGE_BYTES`."""
    count = total = 0
    for size in _sizes(conversation_id, after, after + PAGE):
        if total < PAGE_BYTES:
            count, total = count + 1, total + size
    entries = (
        [Entry(conversation_id, *row) for row in _frames(conversation_id, after, after + count)]
        if count
        else []
    )
    if entries and entries[0].seq == after + 1:
        return entries
    pruned_seq = first(_pruned_seq(conversation_id))
    if pruned_seq is None:
        raise NotFound(NO_SUCH_CONVERSATION)
    if after < pruned_seq:
        raise Pruned
    return []


def _stretch(conversation_id: UUID, after: int, last: int) -> QuerySet[Event]:
    return Event.objects.filter(conversation=conversation_id, seq__gt=after, seq__lte=last).order_by("seq")


@prepared
def _sizes(conversation_id: UUID, after: int, last: int) -> QuerySet[Event, int]:
    return _stretch(conversation_id, after, last).values_list(_Bytes("frame"), flat=True)


@prepared
def _frames(conversation_id: UUID, after: int, last: int) -> QuerySet[Event, tuple[int, str]]:
    return _stretch(conversation_id, after, last).values_list("seq", "frame")


@prepared
def _pruned_seq(conversation_id: UUID) -> QuerySet[Conversation, int]:
    return Conversation.objects.filter(pk=conversation_id).values_list("pruned_seq", flat=True)


def is_full(page: Sequence[Entry]) -> bool:
    """Whether `read` stopped at a limit, so that more may follow."""
    return len(page) == PAGE or sum(len(entry.frame.encode()) for entry in page) >= PAGE_BYTES


def with_streamed_text(rows: Iterable[Message]) -> list[MessageRecord]:
    """Messages of one conversation, those that are still streaming with the text that the log holds."""
    rows = list(rows)
    texts = _streamed([row for row in rows if row.role == "assistant" and row.status == "streaming"])
    return [replace(m, **texts[m.id]) if m.id in texts else m for m in map(MessageRecord.of, rows)]


def _streamed(rows: list[Message]) -> dict[UUID, dict[str, Any]]:
    if not rows:
        return {}
    parts: dict[str, dict[str, list[str]]] = {str(row.id): {"content": [], "thinking": []} for row in rows}
    since = Event.objects.filter(conversation=rows[0].conversation_id, seq__gte=min(row.seq for row in rows))
    for event in map(orjson.loads, since.order_by("seq").values_list("frame", flat=True)):
        if (field := _FIELD_OF.get(event["type"])) and event["message_id"] in parts:
            parts[event["message_id"]][field].append(event["content"])
    return {UUID(id): {field: "".join(text) for field, text in own.items()} for id, own in parts.items()}
