"""How an attempt keeps its right to act through an outage or a freeze, and how it gives that up."""

import asyncio
import time
from collections.abc import Iterable

from chatapp.core import outages
from chatapp.engine.job import Job
from chatapp.events.journal import Writer
from chatapp.models.transactions import borrow
from chatapp.runs import leases

SURE_SECONDS = leases.LEASE.total_seconds() / 2
"""How long a renewal proves the right to act. One that took longer is made again."""


class Tenure:
    def __init__(self, writer: Writer, jobs: Iterable[Job]) -> None:
        """`jobs` is a live view of those at work."""
        self._writer = writer
        self._jobs = jobs
        self._sure_until = 0.0

    async def stored(self) -> None:
        """Wait for the journal. An outage does not count against the runs' time limits."""
        began = time.time()
        await self._writer.committed()
        self._excuse(began)

    async def confirm(self) -> None:
        """Before a tool acts: a process that was frozen may have lost the run since its last commit."""
        await self.stored()
        while not self._writer.lost and (began := time.time()) >= self._sure_until:
            if await outages.outlasted(lambda: borrow(leases.renew, [self._writer.attempt])):
                self._writer.lose()
            self._sure_until = began + SURE_SECONDS
            self._excuse(began)
        if self._writer.lost:  # The cancellation is still on its way down to a member's call.
            raise asyncio.CancelledError

    async def step_back(self) -> None:
        """Have the run resumed from what is stored, as soon as the database is back. It counts no crash."""
        await self._writer.committed()
        await outages.outlasted(lambda: borrow(leases.release, [self._writer.attempt]))

    def _excuse(self, began: float) -> None:
        if outages.seen_since(began):
            for job in self._jobs:
                job.clock.extend(time.time() - began)
