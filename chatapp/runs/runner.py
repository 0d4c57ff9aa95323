"""Keeps a process's runs going: starts them in turn, renews their leases, and adopts those of the dead."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from functools import partial
from uuid import UUID

from chatapp.budgets import bookkeeper
from chatapp.core import outages
from chatapp.events.journal import Journal
from chatapp.models import lane
from chatapp.models.transactions import borrow
from chatapp.providers.builtin import BuiltinModel
from chatapp.runs import approvals, claims, client_tools, dispatch, leases
from chatapp.runs.attempts import Work

logger = logging.getLogger(__name__)

PATROL_SECONDS = 2.0
STALLED_SECONDS = 6.0
"""A database that takes this long has probably kept others from renewing their leases."""


class Runner:
    def __init__(
        self,
        journal: Journal,
        builtin: BuiltinModel,
        unattended: Callable[[], set[UUID]] = leases.unattended,
        pass_on: Callable[[Collection[UUID]], None] | None = None,
    ) -> None:
        """With `pass_on` it is one of many: it takes only what it is given, and passes on what it finds."""
        self._pass_on = pass_on
        self._unattended = unattended
        self._journal = journal
        self._builtin = builtin
        self._loop = asyncio.get_running_loop()
        self._drivers: dict[UUID, asyncio.Task[None]] = {}
        self._changed: set[UUID] = set()
        self._work: dict[UUID, Work] = {}
        self._taking = True
        self._stopping = False

    @property
    def load(self) -> int:
        return len(self._drivers)

    async def run(self) -> None:
        """Work until cancelled, and then hand the unfinished runs over."""
        dispatch.listen(self._hear_from_thread)
        try:
            # Apart, since a patrol may wait for another process's lock for longer than a lease lasts.
            async with asyncio.TaskGroup() as group:
                group.create_task(_repeat(self._renew, "Leases cannot be renewed: %s"))
                group.create_task(_repeat(self._patrol, "Runs cannot be looked after: %s"))
        finally:
            dispatch.listen(None)
            await self._hand_over()

    def take(self, conversation_id: UUID) -> None:
        """Work on a conversation, if it has a run that nobody else is working on."""
        if work := self._work.get(conversation_id):
            work.poke()
        self._changed.add(conversation_id)
        if conversation_id not in self._drivers and self._taking:
            self._drivers[conversation_id] = asyncio.create_task(self._drive(conversation_id))

    def take_no_more(self) -> None:
        self._taking = False

    async def idle(self) -> None:
        """Returns when the runs that are now under way have ended, or wait for their users."""
        if self._drivers:
            await asyncio.wait(self._drivers.values())

    def _hear_from_thread(self, conversation_id: UUID, stopped: UUID | None) -> None:
        with suppress(RuntimeError):  # The loop has closed; the next start finds the work.
            self._loop.call_soon_threadsafe(self._hear, conversation_id, stopped)

    def _hear(self, conversation_id: UUID, stopped: UUID | None = None) -> None:
        if (work := self._work.get(conversation_id)) and stopped == work.writer.attempt.run_id:
            work.writer.lose()
        if conversation_id in self._drivers or not self._pass_on:
            self.take(conversation_id)

    async def _drive(self, conversation_id: UUID) -> None:
        """Work through one conversation's runs."""
        try:
            while conversation_id in self._changed and self._taking:
                self._changed.discard(conversation_id)
                if claim := await lane.through(claims.take, conversation_id):
                    await self._attempt(claim)
        except Exception as error:
            waits = "The runs of conversation %s must wait for the next patrol: %s"
            logger.error(waits, conversation_id, error, exc_info=not outages.met(error))
        finally:
            del self._drivers[conversation_id]

    async def _attempt(self, claim: claims.Claim) -> None:
        conversation_id = claim.attempt.conversation_id
        work = self._work[conversation_id] = Work(claim, self._journal, self._builtin)
        if conversation_id in self._changed:  # While the claim was being made.
            work.poke()
        if claim.others_wait:
            self._changed.add(conversation_id)
        if self._stopping:
            work.task.cancel()
        await asyncio.wait([work.task])
        if work.parked:
            await work.writer.committed()
        if not self._stopping:  # Else its lease is yet to be released.
            del self._work[conversation_id]
        if not work.task.cancelled():
            work.task.result()

    async def _renew(self) -> None:
        if writers := {work.writer.attempt: work.writer for work in self._work.values()}:
            for attempt in await self._journal.between_commits(partial(leases.keep_alive, writers.keys())):
                writers[attempt].lose()

    async def _patrol(self) -> None:
        for work in self._work.values():
            work.recheck_trust()
        began = time.monotonic()
        await bookkeeper.release_lapsed()
        await borrow(approvals.expire)
        await borrow(client_tools.expire)
        found = await borrow(self._unattended)
        if time.monotonic() - began > STALLED_SECONDS:
            outages.note()
        for conversation_id in found:
            self._hear(conversation_id)
        if self._pass_on and (others := found - self._drivers.keys()):
            await borrow(self._pass_on, others)

    async def _hand_over(self) -> None:
        self._taking, self._stopping = False, True
        self._journal.wait_no_longer()
        for work in self._work.values():
            work.task.cancel()
        await asyncio.gather(*self._drivers.values())
        await self._journal.flushed()
        await bookkeeper.flushed()
        held = [work.writer.attempt for work in self._work.values()]
        try:
            await self._journal.between_commits(partial(leases.release, held))
            if self._pass_on:
                await borrow(self._pass_on, self._work.keys() | self._changed)
        except Exception as error:
            logger.warning("Unfinished runs will resume when their leases lapse: %s", error)


async def _repeat(step: Callable[[], Awaitable[None]], complaint: str) -> None:
    while True:
        try:
            await step()
        except Exception as error:
            outages.met(error)
            logger.warning(complaint, error)
        await asyncio.sleep(PATROL_SECONDS)
