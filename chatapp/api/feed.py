"""A conversation's events as JSON frames, for the websocket and for SSE."""

from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from uuid import UUID

from chatapp.conversations import snapshots
from chatapp.core import jsontext
from chatapp.core.errors import NotFound
from chatapp.events.hub import hub
from chatapp.events.replay import Pruned
from chatapp.events.types import Entry
from chatapp.models.transactions import borrow


async def follow(conversation_id: UUID, after: int | None) -> AsyncGenerator[list[Entry], None]:
    """Starts with a snapshot if the log cannot serve the cursor. Ends only with the conversation."""
    seq = after or 0
    try:
        while True:
            if after is None:
                snapshot = await borrow(_snapshot, conversation_id)
                seq = snapshot.seq
                yield [snapshot]
            with suppress(Pruned):
                async with aclosing(hub.follow(conversation_id, seq)) as batches:
                    async for entries in batches:
                        seq = entries[-1].seq
                        yield entries
            after = None
    except NotFound:
        yield [_entry("conversation_deleted", conversation_id, seq + 1)]


def _snapshot(conversation_id: UUID) -> Entry:
    snapshot = snapshots.take(conversation_id)
    return _entry("snapshot", conversation_id, snapshot.seq, conversation=snapshot)


def _entry(kind: str, conversation_id: UUID, seq: int, **fields: object) -> Entry:
    frame = {"type": kind, "conversation_id": conversation_id, "seq": seq, **fields}
    return Entry(conversation_id, seq, jsontext.dump(frame))
