"""The jobs that come round. A server that works alone keeps their time itself, and in a cluster the queue."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from chatapp.budgets import tallies
from chatapp.conversations import sent
from chatapp.conversations.search import index, indexing
from chatapp.events import lists, pruning
from chatapp.figures import summing
from chatapp.knowledge import fulltext
from chatapp.knowledge.attachments import uploads
from chatapp.models.transactions import borrow
from chatapp.retention import expiry, guests, remnants
from chatapp.runs import tidying

logger = logging.getLogger(__name__)

REST_SECONDS = 0.1
Step = Callable[[], object]


@dataclass(frozen=True)
class InBatches:
    """A step that is taken again, after a rest, until it returns `done`."""

    batch: Step
    done: bool = True


@dataclass(frozen=True)
class Job:
    name: str
    seconds: int
    """It divides a minute, or is a number of minutes that divides an hour."""
    steps: Sequence[Step | InBatches]
    at_start: bool = False
    """For a server that may never be up for a whole period."""

    async def do(self) -> None:
        for step in self.steps:
            try:
                if isinstance(step, InBatches):
                    while bool(await borrow(step.batch)) != step.done:  # noqa: ASYNC110 - it works.
                        await asyncio.sleep(REST_SECONDS)
                else:
                    await borrow(step)
            except Exception:
                logger.exception("A step of the job %s must wait for the next time", self.name)


def jobs() -> list[Job]:
    pruned = [pruning.prune, sent.expire, tallies.prune, uploads.remove_stale, fulltext.compact]
    return [
        Job("index", 10, [InBatches(indexing.catch_up)]),
        Job("sum", 30, [InBatches(summing.catch_up)]),
        Job("purge", 60, [tidying.purge, lists.prune], at_start=True),
        Job("expire", 60, [InBatches(expiry.erase_some, done=False)], at_start=True),
        Job("sweep", 600, [guests.erase_idle, remnants.clear]),
        Job("prune", 3600, pruned, at_start=True),
        Job("compact", 3600, [index.compact]),
    ]


async def run() -> None:
    """For a server that works alone, until cancelled."""
    async with asyncio.TaskGroup() as group:
        for job in jobs():
            group.create_task(_repeat(job))


async def _repeat(job: Job) -> None:
    if job.at_start:
        await job.do()
    while True:
        await asyncio.sleep(job.seconds)
        await job.do()
