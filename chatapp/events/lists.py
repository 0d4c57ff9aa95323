"""Who is to hear that a user's list of conversations has changed.

A change is a row, written in the transaction that makes it. Each process reads the new rows with one query a
second, however many sockets it has. An announcement only makes it read them sooner.
"""

import asyncio
import logging
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from uuid import UUID

from django.db import Error as DatabaseFailure
from django.db import transaction
from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from chatapp.events import statements, types
from chatapp.events.relay import relay
from chatapp.models import ListChange
from chatapp.models.inserting import insert_all
from chatapp.models.prepared import prepared
from chatapp.models.transactions import borrow, writing

logger = logging.getLogger(__name__)

POLL_SECONDS = 1.0
REST_SECONDS = 0.05
YIELD_SECONDS = 0.3
"""A new question moves up the list after this long, out of the way of its answer's first token."""
KEEP = timedelta(minutes=10)
MOST_NAMED = 200
LATE_SECONDS = 60
_MOST_LATE = 500


def note(user_id: int, conversation_ids: Collection[UUID | None] = (None,)) -> None:
    """In the transaction that makes the change. Without IDs, anything in the list may have changed."""
    now = timezone.now()
    insert_all([ListChange(user_id=user_id, conversation_id=id, created_at=now) for id in conversation_ids])
    transaction.on_commit(partial(watchers.announce_from_thread, {user_id}))


def follow_log(entries: Sequence[types.Entry]) -> None:
    """Keep what the list shows of these conversations true. Text and tools cost no query."""
    touched: set[UUID] = set()
    asked: set[UUID] = set()
    for entry in entries:
        match entry.event:
            case types.RunFinished(parent_message_id=None, status="completed" | "failed" as status):
                statements.mark_answered(entry.conversation_id, completed=status == "completed")
            case types.RunFinished(parent_message_id=None) | types.RunQueued() | types.ConversationUpdated():
                pass
            case types.ApprovalRequested() | types.ApprovalResolved():
                pass
            case types.MessageComplete(message=message) if message.role == "user":
                asked.add(entry.conversation_id)
                continue
            case _:
                continue
        touched.add(entry.conversation_id)
    if touched:
        transaction.on_commit(partial(watchers.announce_from_thread, statements.relist(touched)))
    if asked := asked - touched:
        transaction.on_commit(partial(watchers.announce_from_thread, statements.relist(asked), YIELD_SECONDS))


def prune() -> None:
    if (old := ListChange.objects.filter(created_at__lt=timezone.now() - KEEP)).exists():
        with writing():
            old.delete()


class Watcher:
    """Gathers one user's changes while its reader is busy."""

    def __init__(self) -> None:
        self._changed: set[UUID] | None = set()
        self._news = asyncio.Event()

    def tell(self, conversation_id: UUID | None) -> None:
        if conversation_id is None or self._changed is None or len(self._changed) >= MOST_NAMED:
            self._changed = None
        else:
            self._changed.add(conversation_id)
        self._news.set()

    async def changes(self) -> set[UUID] | None:
        """Wait for the next. None if the whole list is to be read again."""
        await self._news.wait()
        self._news.clear()
        changed, self._changed = self._changed, set()
        return changed


class Position:
    """How far a process has read. On PostgreSQL a row may commit after one with a higher ID."""

    def __init__(self) -> None:
        self._last: int | None = None
        self._late: dict[int, float] = {}

    def read(self) -> list[tuple[int, UUID | None]]:
        """The user and the conversation of each change that has not been read yet."""
        if self._last is None:
            self._last = max(ListChange.objects.aggregate(id=Max("id", default=0))["id"] - _MOST_LATE, 0)
        rows = sorted(_unread(self._last, list(self._late)))
        now = time.monotonic()
        for id, _, _ in rows:
            self._late.pop(id, None)
            self._late |= dict.fromkeys(range(max(self._last + 1, id - _MOST_LATE), id), now + LATE_SECONDS)
            self._last = max(self._last, id)
        self._late = {id: until for id, until in list(self._late.items())[-_MOST_LATE:] if until > now}
        return [(user_id, conversation_id) for _, user_id, conversation_id in rows]


@prepared
def _unread(last: int, late: list[int]) -> QuerySet[ListChange, tuple[int, int, UUID | None]]:
    unread = ListChange.objects.filter(Q(id__gt=last) | Q(id__in=late))
    return unread.values_list("id", "user_id", "conversation_id")


class Watchers:
    def __init__(self) -> None:
        self._of_user: dict[int, set[Watcher]] = {}
        self._running: tuple[asyncio.AbstractEventLoop, asyncio.Event] | None = None

    @contextmanager
    def watching(self, user_id: int) -> Iterator[Watcher]:
        self._of_user.setdefault(user_id, set()).add(watcher := Watcher())
        try:
            yield watcher
        finally:
            self._of_user[user_id].discard(watcher)
            if not self._of_user[user_id]:
                del self._of_user[user_id]

    def announce_from_thread(self, user_ids: Collection[int], delay: float = 0) -> None:
        self.wake(user_ids, delay)
        relay.tell("lists", list(user_ids))

    def wake(self, user_ids: Collection[int], delay: float = 0) -> None:
        if (running := self._running) and any(id in self._of_user for id in user_ids):
            loop, due = running
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(loop.call_later, delay, due.set)

    async def run(self) -> None:
        due, position, was_cut_off = asyncio.Event(), Position(), False
        self._running = asyncio.get_running_loop(), due
        try:
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(POLL_SECONDS):
                        await due.wait()
                due.clear()
                try:
                    changes = await borrow(position.read)
                except DatabaseFailure as error:
                    logger.warning("The changes to lists cannot be read: %s", error)
                    was_cut_off = True
                    continue
                if was_cut_off:  # Perhaps for longer than changes are kept.
                    changes, was_cut_off = [(user_id, None) for user_id in self._of_user], False
                for user_id, conversation_id in changes:
                    for watcher in self._of_user.get(user_id, ()):
                        watcher.tell(conversation_id)
                await asyncio.sleep(REST_SECONDS)
        finally:
            self._running = None


watchers = Watchers()
relay.listen("lists", watchers.wake)
