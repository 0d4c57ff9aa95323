"""Keeps the books for all of a process's calls, in one transaction at a time.

It does not use the journal, which drops what a stopped run writes, and knows nothing of titles and judges.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from uuid import UUID

from django.db import InterfaceError, OperationalError

from chatapp.budgets import books
from chatapp.budgets.allotting import Verdict
from chatapp.budgets.caps import Wish
from chatapp.models.ledger import Reservation
from chatapp.models.transactions import borrow

logger = logging.getLogger(__name__)

UNHURRIED_SECONDS = 0.1
"""A call that no budget limits is written down after this long, well out of its first token's way."""
POLL_SECONDS = 0.25
"""How soon a call that waits learns what other processes have settled."""
RENEW_SECONDS = 2.0

Reading = Callable[[], Reservation]
"""Gives a call's figures so far."""


@dataclass(frozen=True)
class _Ask:
    row: Reservation
    wish: Wish
    verdict: asyncio.Future[Verdict]
    on_wait: Callable[[], None]


class Bookkeeper:
    """It lasts for as long as a call is open."""

    def __init__(self) -> None:
        self._open: dict[UUID, Reading] = {}
        self._begun: dict[UUID, Reservation] = {}
        self._asks: dict[UUID, _Ask] = {}
        self._ended: list[Reservation] = []
        self._flushing: list[asyncio.Future[None]] = []
        self._due = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._renewed = time.monotonic()
        self._task = asyncio.create_task(self._run())

    def begin(self, row: Reservation, reading: Reading) -> None:
        self._open[row.key], self._begun[row.key] = reading, row
        self._within(UNHURRIED_SECONDS)

    async def reserve(
        self, row: Reservation, reading: Reading, wish: Wish, on_wait: Callable[[], None]
    ) -> Verdict:
        self._open[row.key] = reading
        ask = self._asks[row.key] = _Ask(row, wish, asyncio.get_running_loop().create_future(), on_wait)
        self._due.set()
        return await ask.verdict

    async def settle(self, row: Reservation) -> None:
        """Whatever follows a call, such as its run's end, finds it in the ledger."""
        for each in (self._open, self._begun, self._asks):
            each.pop(row.key, None)
        self._ended.append(row)
        await self.flushed()

    async def flushed(self) -> None:
        if not self._task.done():
            self._flushing.append(done := asyncio.get_running_loop().create_future())
            self._due.set()
            await done

    def _within(self, seconds: float) -> None:
        loop = asyncio.get_running_loop()
        if self._timer is None or self._timer.when() > loop.time() + seconds:
            if self._timer:
                self._timer.cancel()
            self._timer = loop.call_later(seconds, self._due.set)

    async def _run(self) -> None:
        flushing: list[asyncio.Future[None]] = []
        loop = asyncio.get_running_loop()
        try:
            while self._open or self._ended or self._flushing:
                await self._due.wait()
                self._due.clear()
                if self._timer:
                    self._timer.cancel()
                    self._timer = None
                flushing, self._flushing = self._flushing, []
                await self._post()
                for done in flushing:
                    with suppress(asyncio.InvalidStateError):  # Its run was stopped.
                        done.set_result(None)
                self._within(POLL_SECONDS if self._asks else RENEW_SECONDS)
        finally:
            del _by_loop[loop]
            for done in flushing + self._flushing:
                done.cancel()

    async def _post(self) -> None:
        asks, going_on = dict(self._asks), []
        if time.monotonic() - self._renewed >= RENEW_SECONDS:
            self._renewed, going_on = time.monotonic(), [reading() for reading in self._open.values()]
        batch = books.Batch(
            self._ended,
            [copy(row) for row in self._begun.values()],  # The loop goes on changing the originals.
            going_on,
            [copy(ask.row) for ask in asks.values()],
            {key: ask.wish for key, ask in asks.items()},
        )
        self._ended, self._begun = [], {}
        try:
            verdicts = await borrow(books.post, batch) if any(vars(batch).values()) else {}
        except Exception as error:
            self._fail(batch, error)
            return
        for key, ask in asks.items():
            if ask.verdict.done():
                continue
            if key in verdicts:
                self._asks.pop(key).verdict.set_result(verdicts[key])
            else:
                ask.on_wait()

    def _fail(self, batch: books.Batch, error: Exception) -> None:
        """A call that cannot reserve is not made. One that has been made is entered once that is possible."""
        if isinstance(error, OperationalError | InterfaceError):
            logger.warning("The ledger cannot be written for now: %s", error)
            self._ended += batch.ended
            self._begun |= {row.key: row for row in batch.begun if row.key in self._open}
        else:
            logger.error("%d call(s) could not be entered in the ledger", len(batch.ended), exc_info=error)
        for row in batch.waiting:
            if (ask := self._asks.pop(row.key, None)) and not ask.verdict.done():
                ask.verdict.set_exception(error)


_by_loop: dict[asyncio.AbstractEventLoop, Bookkeeper] = {}


def current() -> Bookkeeper:
    """Give it a call before the next `await`."""
    loop = asyncio.get_running_loop()
    if loop not in _by_loop:
        _by_loop[loop] = Bookkeeper()
    return _by_loop[loop]


async def release_lapsed() -> None:
    """This process's own are not lapsed, however long the database was away."""
    keeper = _by_loop.get(asyncio.get_running_loop())
    alive = {*keeper._open, *(row.key for row in keeper._ended)} if keeper else set()
    await borrow(books.release_lapsed, alive)


async def flushed() -> None:
    if keeper := _by_loop.get(asyncio.get_running_loop()):
        await keeper.flushed()
