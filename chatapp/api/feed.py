"""A conversation's events, and a user's list of conversations, as JSON frames for the websocket and SSE."""

from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from chatapp.conversations import listing, snapshots
from chatapp.core import jsontext
from chatapp.core.errors import NotFound
from chatapp.events.hub import hub
from chatapp.events.replay import Pruned
from chatapp.events.types import Entry
from chatapp.models import Conversation, User
from chatapp.models.transactions import borrow


@dataclass(frozen=True, kw_only=True)
class SnapshotFrame:
    """The conversation as of `seq`, in place of all that came before."""

    type: Literal["snapshot"] = "snapshot"
    conversation: snapshots.Snapshot


@dataclass(frozen=True, kw_only=True)
class ConversationDeleted:
    """It ends the subscription."""

    type: Literal["conversation_deleted"] = "conversation_deleted"


@dataclass(frozen=True, kw_only=True)
class ListSnapshot(listing.Listing):
    """The list of conversations, in place of all that came before."""

    type: Literal["list_snapshot"] = "list_snapshot"


@dataclass(frozen=True, kw_only=True)
class ListChanged(listing.Update):
    """The conversations that are new, changed or deleted, and all the folders."""

    type: Literal["list_changed"] = "list_changed"


async def follow(user: User, conversation_id: UUID, after: int | None) -> AsyncGenerator[list[Entry], None]:
    """Starts with a snapshot if the log cannot serve the cursor. Ends once the conversation is not theirs.

    It lets go of each batch before it waits for the next, which may be long in coming.
    """
    seq = after or 0
    try:
        while True:
            if after is None:
                snapshot = await borrow(_snapshot, user, conversation_id)
                seq = snapshot.seq
                yield [snapshot]
                del snapshot
            with suppress(Pruned):
                async with aclosing(hub.follow(conversation_id, seq)) as batches:
                    async for entries in batches:
                        seq = entries[-1].seq
                        yield entries
                        del entries
            after = None
    except NotFound:
        yield [_entry(ConversationDeleted(), conversation_id, seq + 1)]


async def follow_list(user: User) -> AsyncGenerator[str, None]:
    async with aclosing(listing.follow(user.pk)) as feed:
        async for news in feed:
            kind = ListSnapshot if isinstance(news, listing.Listing) else ListChanged
            yield jsontext.dump(kind(**vars(news)))


def _snapshot(user: User, conversation_id: UUID) -> Entry:
    snapshot = snapshots.take(conversation_id, among=Conversation.objects.visible_to(user))
    return _entry(SnapshotFrame(conversation=snapshot), conversation_id, snapshot.seq)


def _entry(frame: SnapshotFrame | ConversationDeleted, conversation_id: UUID, seq: int) -> Entry:
    placed = {**vars(frame), "conversation_id": conversation_id, "seq": seq}
    return Entry(conversation_id, seq, jsontext.dump(placed))
