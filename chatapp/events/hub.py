"""Following a conversation live.

A subscriber is a cursor into the log. Announcements only save it a query: one that missed some, fell behind,
or watches a run of another process reads the log instead, and so sees every event once and in order.
"""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import suppress
from uuid import UUID

from django.db import Error as DatabaseFailure

from chatapp.core.errors import NotFound
from chatapp.events import replay
from chatapp.events.types import Entry
from chatapp.models import Conversation
from chatapp.models.transactions import borrow

logger = logging.getLogger(__name__)

POLL_SECONDS = 1.0
_INBOX_CHARS = 256_000
_IDS_PER_QUERY = 900


class _Subscriber:
    def __init__(self, cursor: int) -> None:
        self.cursor = cursor
        self.behind = True
        """Whether the log may hold entries that the inbox does not."""
        self.deleted = False
        self.news = asyncio.Event()
        self._inbox: list[Entry] = []
        self._inbox_chars = 0

    def offer(self, entry: Entry) -> None:
        if self._inbox_chars < _INBOX_CHARS:
            self._inbox.append(entry)
            self._inbox_chars += len(entry.frame)
        else:
            self.behind = True
        self.news.set()

    def take(self) -> list[Entry]:
        """The offered entries that follow the cursor without a gap."""
        entries: list[Entry] = []
        for entry in self._inbox:
            wanted = self.cursor + len(entries) + 1
            if entry.seq == wanted:
                entries.append(entry)
            elif entry.seq > wanted:
                self.behind = True
        self._inbox.clear()
        self._inbox_chars = 0
        return entries

    def learn(self, seq: int | None) -> None:
        """Hear how far the log goes, or with None that the conversation is gone."""
        if seq is None:
            self.deleted = True
        elif seq > self.cursor:
            self.behind = True
        else:
            return
        self.news.set()


class Hub:
    def __init__(self) -> None:
        self._subscribers: dict[UUID, set[_Subscriber]] = {}
        self._loop: asyncio.AbstractEventLoop | None = None

    async def follow(self, conversation_id: UUID, after: int) -> AsyncGenerator[list[Entry], None]:
        """Yield the entries after the cursor, without end. Raises `Pruned`, or `NotFound` on a delete."""
        subscriber = _Subscriber(after)
        self._subscribers.setdefault(conversation_id, set()).add(subscriber)
        try:
            while True:
                subscriber.news.clear()
                entries = subscriber.take()
                if not entries and subscriber.behind:
                    entries = await _catch_up(conversation_id, subscriber)
                if entries:
                    subscriber.cursor = entries[-1].seq
                    yield entries
                elif not subscriber.deleted:
                    await subscriber.news.wait()
                elif not subscriber.news.is_set():
                    raise NotFound(replay.NO_SUCH_CONVERSATION)
        finally:
            self._subscribers[conversation_id].discard(subscriber)
            if not self._subscribers[conversation_id]:
                del self._subscribers[conversation_id]

    def announce(self, entries: Sequence[Entry]) -> None:
        """Hand committed entries to this process's subscribers."""
        for entry in entries:
            for subscriber in self._subscribers.get(entry.conversation_id, ()):
                subscriber.offer(entry)

    def announce_from_thread(self, entries: Sequence[Entry]) -> None:
        self._on_loop(lambda: self.announce(entries))

    def announce_position_from_thread(self, conversation_id: UUID, seq: int) -> None:
        self._on_loop(lambda: self._tell(conversation_id, seq))

    def announce_deletion_from_thread(self, conversation_id: UUID) -> None:
        self._on_loop(lambda: self._tell(conversation_id, None))

    async def run(self) -> None:
        """Take announcements from other threads, and look for what other processes have written."""
        self._loop = asyncio.get_running_loop()
        try:
            while True:
                await asyncio.sleep(POLL_SECONDS)
                try:
                    await self._poll()
                except DatabaseFailure as error:
                    logger.warning("The log cannot be read: %s", error)
        finally:
            self._loop = None

    async def _poll(self) -> None:
        watched = list(self._subscribers)
        for start in range(0, len(watched), _IDS_PER_QUERY):
            ids = watched[start : start + _IDS_PER_QUERY]
            positions = await borrow(_positions, ids)
            for conversation_id in ids:
                self._tell(conversation_id, positions.get(conversation_id))

    def _tell(self, conversation_id: UUID, seq: int | None) -> None:
        for subscriber in self._subscribers.get(conversation_id, ()):
            subscriber.learn(seq)

    def _on_loop(self, callback: Callable[[], None]) -> None:
        # A command has no loop, and a server's may just have closed. Either way a poll tells the watchers.
        if loop := self._loop:
            with suppress(RuntimeError):
                loop.call_soon_threadsafe(callback)


async def _catch_up(conversation_id: UUID, subscriber: _Subscriber) -> list[Entry]:
    subscriber.behind = False
    try:
        entries = await borrow(replay.read, conversation_id, subscriber.cursor)
    except NotFound:
        subscriber.deleted = True
        return []
    except DatabaseFailure:
        return []  # The first poll that works again finds the subscriber behind.
    subscriber.behind |= replay.is_full(entries)
    return entries


def _positions(ids: list[UUID]) -> dict[UUID, int]:
    return dict(Conversation.objects.filter(pk__in=ids).values_list("id", "seq"))


hub = Hub()
