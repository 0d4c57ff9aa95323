"""Following a conversation live.

A subscriber is a cursor into the log. Announcements only save it a query: one that missed some or fell behind
reads the log instead, and so sees every event once and in order.
"""

import asyncio
import json
import logging
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import suppress
from uuid import UUID

from django.db import Error as DatabaseFailure
from django.db import connection

from chatapp.core.errors import NotFound
from chatapp.events import replay
from chatapp.events.relay import News, relay
from chatapp.events.types import Entry
from chatapp.models.transactions import borrow

logger = logging.getLogger(__name__)

POLL_SECONDS = 1.0
_INBOX_CHARS = 256_000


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
        self._lively: set[UUID] = set()
        """Those of which there has been an announcement since the last poll."""
        self._loop: asyncio.AbstractEventLoop | None = None

    async def follow(self, conversation_id: UUID, after: int) -> AsyncGenerator[list[Entry], None]:
        """Yield the entries after the cursor, without end. Raises `Pruned`, or `NotFound` on a delete."""
        subscriber = _Subscriber(after)
        if conversation_id not in self._subscribers:
            self._subscribers[conversation_id] = set()
            relay.watch(conversation_id)
        self._subscribers[conversation_id].add(subscriber)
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
                relay.unwatch(conversation_id)

    def announce(self, entries: Sequence[Entry]) -> None:
        """Hand committed entries to their subscribers, in this process and in others."""
        for entry in entries:
            self._offer(entry)
        relay.forward((entry.conversation_id, entry.seq, entry.frame) for entry in entries)

    def announce_from_thread(self, entries: Sequence[Entry]) -> None:
        self._on_loop(lambda: self.announce(entries))

    def announce_position_from_thread(self, conversation_id: UUID, seq: int) -> None:
        self._on_loop(lambda: self._announce_position(conversation_id, seq))

    def announce_deletion_from_thread(self, conversation_id: UUID) -> None:
        self._on_loop(lambda: self._announce_position(conversation_id, None))

    async def run(self) -> None:
        """Take announcements from other threads and processes, and look for what came without one."""
        self._loop, relay.on_news = asyncio.get_running_loop(), self._hear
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
        """A lively one is left out: its next announcement would show a gap, and is likely on its way."""
        lively, self._lively = self._lively, set()
        cursors = {
            conversation_id: min(subscriber.cursor for subscriber in subscribers)
            for conversation_id, subscribers in self._subscribers.items()
            if conversation_id not in lively
        }
        for conversation_id, seq in await borrow(_moved, cursors) if cursors else ():
            self._tell(conversation_id, seq)

    def _hear(self, news: Sequence[News]) -> None:
        for key, seq, frame in news:
            if seq is None or frame is None:
                self._tell(UUID(bytes=key), seq)
            else:
                self._offer(Entry(UUID(bytes=key), seq, frame))

    def _offer(self, entry: Entry) -> None:
        for subscriber in self._subscribers.get(entry.conversation_id, ()):
            subscriber.offer(entry)
            self._lively.add(entry.conversation_id)

    def _announce_position(self, conversation_id: UUID, seq: int | None) -> None:
        self._tell(conversation_id, seq)
        relay.forward([(conversation_id, seq, None)])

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


def _moved(cursors: dict[UUID, int]) -> list[tuple[UUID, int | None]]:
    """The `seq` of each log that goes beyond its cursor, and None for each conversation that is gone.

    The database compares them: with the ORM, a thousand idle sockets took a twelfth of a core.
    """
    if connection.vendor == "sqlite":
        pairs, key, seq = "json_each(%s)", "watched.key", "watched.value"
    else:
        pairs, key, seq = "json_each_text(%s::json)", "watched.key::uuid", "watched.value::bigint"
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT watched.key, stored.seq FROM {pairs} AS watched "
            f"LEFT JOIN chatapp_conversation AS stored ON stored.id = {key} AND stored.deleted_at IS NULL "
            f"WHERE stored.seq IS NULL OR stored.seq > {seq}",
            [json.dumps({id.hex: seq for id, seq in cursors.items()})],
        )
        return [(UUID(id), seq) for id, seq in cursor.fetchall()]


hub = Hub()
