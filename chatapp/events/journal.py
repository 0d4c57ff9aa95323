"""Group commit: the events of all of a process's runs go into one transaction, and only then to watchers."""

import asyncio
import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, groupby
from time import monotonic
from typing import TypeVar
from uuid import UUID

from django.db.models import Model

from chatapp.core import beat, outages
from chatapp.engine.model import Usage
from chatapp.events import commits, log, statements
from chatapp.events.hub import hub
from chatapp.events.types import Chunk, Entry, Event
from chatapp.models import Message
from chatapp.models.transactions import borrow_on
from chatapp.telemetry import metrics

logger = logging.getLogger(__name__)
T = TypeVar("T")

# For text that came between two beats, in case no stream brings any with the next.
_AFTER_THE_BEAT = 0.01
_LOCKED_SECONDS = 0.025


@dataclass(frozen=True)
class Attempt:
    """The right to write for a run. It lapses when the run ends or another attempt begins."""

    conversation_id: UUID
    run_id: UUID
    number: int


@dataclass(frozen=True)
class Charge:
    """Usage to add to a run and to each that it works for."""

    run_ids: Sequence[UUID]
    usage: Usage


@dataclass(frozen=True)
class Memo:
    """What a vendor wants back with a message. It is no client's business, so it stays out of the log."""

    message_id: UUID
    text: str


Item = Event | Charge | Memo | Model
"""A new row, such as a source, is stored beside the log: it is not for everyone who may replay that."""


class Writer:
    """One attempt's way into the journal. What it adds with no `await` in between is committed together."""

    def __init__(self, journal: "Journal", attempt: Attempt, on_lost: Callable[[], object]) -> None:
        self.attempt = attempt
        self.lost = False
        self._journal = journal
        self._on_lost = on_lost

    def add(self, item: Item, *, urgent: bool = True) -> None:
        if not self.lost:
            self._journal.queue(self, item, urgent)

    async def committed(self) -> None:
        """Wait until all that was added is stored. If it cannot be, `on_lost` is called first."""
        await self._journal.flushed(self)

    def lose(self) -> None:
        """After one dropped write none may follow, or the text would have a hole."""
        if not self.lost:
            self.lost = True
            self._on_lost()


Batch = dict[Writer, list[Item]]


@dataclass
class _Unstored:
    refused: list[Writer] = field(default_factory=list)
    locked: Batch = field(default_factory=dict)
    """Another transaction has their conversations. If its process is frozen, no other run is to wait."""


class Journal:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="journal")
        self._batch: Batch = {}
        self._waiting: dict[asyncio.Future[None], Writer | None] = {}
        self._due = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._beat = 0.0
        self._closed = False
        self._patient = True

    def queue(self, writer: Writer, item: Item, urgent: bool) -> None:
        self._batch.setdefault(writer, []).append(item)
        if urgent:
            self._due.set()
        elif (coming := beat.shared.next()) != self._beat:
            # The first since a beat. The other streams are read in this same turn of the loop.
            self._beat = coming
            self._due.set()
        elif self._timer is None:
            delay = coming + _AFTER_THE_BEAT - monotonic()
            self._timer = asyncio.get_running_loop().call_later(delay, self._due.set)

    async def flushed(self, writer: Writer | None = None) -> None:
        """Wait for all that one writer has added, or that any has."""
        if self._closed:
            raise asyncio.CancelledError
        self._waiting[done := asyncio.get_running_loop().create_future()] = writer
        self._due.set()
        await done

    def wait_no_longer(self) -> None:
        """For a process that is ending: from now on, what meets an outage is dropped."""
        self._patient = False

    async def between_commits(self, work: Callable[[], T]) -> T:
        """Run `work` on the journal's thread, where it cannot deadlock with a commit over their rows."""
        return await borrow_on(self._thread, work)

    async def run(self) -> None:
        """Commit for ever. While a commit is slow the next batch grows, so the journal keeps up."""
        waiting: dict[asyncio.Future[None], Writer | None] = {}
        try:
            while True:
                await self._due.wait()
                self._due.clear()
                if self._timer:
                    self._timer.cancel()
                    self._timer = None
                batch = {writer: items for writer, items in self._batch.items() if not writer.lost}
                waiting, self._waiting, self._batch = self._waiting, {}, {}
                locked = await self._commit(batch) if batch else {}
                self._put_back(locked)
                for done, writer in waiting.items():
                    if locked and (writer is None or writer in locked):
                        self._waiting[done] = writer
                    elif not done.done():  # Else its run was stopped.
                        done.set_result(None)
        finally:
            self._closed = True
            for done in waiting | self._waiting:
                done.cancel()
            self._thread.shutdown(wait=False)

    def _put_back(self, locked: Batch) -> None:
        for writer, items in locked.items():
            self._batch[writer] = items + self._batch.get(writer, [])
        if locked and self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_LOCKED_SECONDS, self._due.set)

    async def _commit(self, batch: Batch) -> Batch:
        """It waits out a full disk or an absent database, so that no answer has to be asked for again."""
        store = commits.Repeatable(partial(_store, batch), chain.from_iterable(batch.values()))
        try:
            with metrics.commit(len(batch)):
                storing = partial(self.between_commits, store)
                entries, unstored = await outages.outlasted(storing, give_up=lambda: not self._patient)
        except Exception as error:
            # Bad data is one run's fault. After anything else, the runs go on from what is stored.
            if len(batch) > 1 and not (store.doubt or outages.cause_of(error)):
                locked: Batch = {}
                for writer, items in batch.items():
                    locked |= await self._commit({writer: items})
                return locked
            logger.exception("The events of %d run(s) could not be stored", len(batch))
            entries, unstored = [], _Unstored(refused=list(batch))
        hub.announce(entries)
        for writer in unstored.refused:
            writer.lose()
        return unstored.locked


def _store(batch: Batch) -> tuple[list[Entry], _Unstored]:
    entries: list[Entry] = []
    unstored = _Unstored()
    charges: list[Charge] = []
    rows: dict[type[Model], list[Model]] = {}
    memos: list[Memo] = []
    with commits.transaction(entries, unstored):
        seqs = statements.lock_conversations([writer.attempt.conversation_id for writer in batch], wait=False)
        attempts = statements.running_attempts([writer.attempt.run_id for writer in batch])
        for writer, items in batch.items():
            attempt = writer.attempt
            if attempts.get(attempt.run_id.hex) != attempt.number:
                unstored.refused.append(writer)
                continue
            if (key := attempt.conversation_id.hex) not in seqs:
                unstored.locked[writer] = items
                continue
            for item in _joined(items):
                if isinstance(item, Charge):
                    charges.append(item)
                elif isinstance(item, Memo):
                    memos.append(item)
                elif isinstance(item, Model):
                    rows.setdefault(type(item), []).append(item)
                else:
                    seqs[key] += 1
                    entries.append(Entry.of(attempt.conversation_id, seqs[key], item))
        log.append(entries)
        for table, new in rows.items():
            table._default_manager.bulk_create(new)
        for memo in memos:
            statements.update(Message, memo.message_id, memo=memo.text)
        for charge in charges:  # Last, since a member's run may have begun in this very batch.
            statements.add_usage(charge.run_ids, charge.usage)
    return entries, unstored


def _joined(items: Sequence[Item]) -> Iterator[Item]:
    """Make one chunk of each row of chunks that continue the same text."""
    for text, group in groupby(items, lambda item: isinstance(item, Chunk) and (item.type, item.message_id)):
        if text:
            first, *rest = [item for item in group if isinstance(item, Chunk)]
            yield replace(first, content=first.content + "".join(c.content for c in rest)) if rest else first
        else:
            yield from group
