"""All that a serving process does in the background."""

import asyncio
import logging
from collections.abc import Callable

from django.conf import settings

from chatapp.agents import assembly
from chatapp.budgets import tallies
from chatapp.conversations import sent
from chatapp.conversations.search import indexing
from chatapp.core.http import close_sessions
from chatapp.evaluation import background as evaluating
from chatapp.events import lists, pruning
from chatapp.events.hub import hub
from chatapp.events.journal import Journal
from chatapp.figures import background as summing
from chatapp.knowledge import fulltext
from chatapp.knowledge.attachments import uploads
from chatapp.knowledge.ingest import supervisor
from chatapp.models import Agent
from chatapp.models.transactions import borrow
from chatapp.porting.importing import supervisor as importing
from chatapp.providers.builtin import BuiltinModel, Status
from chatapp.retention import background as expiring
from chatapp.runs import tidying, titling
from chatapp.runs.runner import Runner
from chatapp.tools import catalogue

logger = logging.getLogger(__name__)

PRUNE_SECONDS = 3600
PURGE_SECONDS = 60


class Service:
    def __init__(self, on_model_status: Callable[[Status], None] | None) -> None:
        self.loop = asyncio.get_running_loop()
        self.builtin = BuiltinModel(settings.LOCAL_MODEL, on_change=on_model_status)
        journal = Journal()
        # In the order in which they stop: the runner needs the journal to hand its runs over.
        jobs = Runner(journal, self.builtin).run(), journal.run(), hub.run(), _prune_now_and_then()
        self._tasks = [asyncio.create_task(job) for job in jobs]
        self._tasks.append(asyncio.create_task(indexing.run()))
        self._tasks += map(asyncio.create_task, [lists.watchers.run(), _purge_now_and_then()])
        self._tasks += map(asyncio.create_task, [evaluating.run(self.builtin), summing.run(), expiring.run()])
        if settings.MODEL_TITLES:
            self._tasks.append(asyncio.create_task(titling.run(self.builtin)))
        if settings.START_INGEST_WORKER:
            self._tasks += [asyncio.create_task(supervisor.run()), asyncio.create_task(importing.run())]
        self._warming: list[asyncio.Task[None]] = []

    @property
    def healthy(self) -> bool:
        return not any(task.done() for task in self._tasks)

    def start_builtin(self, agent: Agent) -> None:
        """Ahead of the first question, and with the prompt of the agent that is likely to get it."""
        self._warming = [asyncio.create_task(self._warm(agent))]

    async def _warm(self, agent: Agent) -> None:
        tools = await borrow(assembly.tools_of, agent)
        await self.builtin.warm(agent.instructions, [tool.spec for tool in tools])

    async def stop(self) -> None:
        for task in self._warming + self._tasks:
            task.cancel()
            await asyncio.wait([task])
        await self.builtin.stop()
        await catalogue.close()
        await close_sessions()


_current: Service | None = None


def start(on_model_status: Callable[[Status], None] | None = None) -> Service:
    """The running loop's service, started on first use: Daphne has no lifespan events."""
    global _current
    if _current is None or _current.loop is not asyncio.get_running_loop():
        _current = Service(on_model_status)
    return _current


async def stop() -> None:
    global _current
    if _current:
        await _current.stop()
        _current = None


def builtin_status() -> Status:
    return _current.builtin.status if _current else Status("idle")


def restart_builtin() -> None:
    """From any thread: try again to start a built-in model that has failed."""
    if _current and _current.builtin.status.state == "failed":
        _current.loop.call_soon_threadsafe(_current.builtin.start)


async def _prune_now_and_then() -> None:
    while True:
        try:
            await borrow(pruning.prune)
            await borrow(sent.expire)
            await borrow(tallies.prune)
            await borrow(uploads.remove_stale)
            await borrow(fulltext.compact)
        except Exception:
            logger.exception("The log, the uploads or the index could not be pruned")
        await asyncio.sleep(PRUNE_SECONDS)


async def _purge_now_and_then() -> None:
    while True:
        try:
            await borrow(tidying.purge)
            await borrow(lists.prune)
        except Exception:
            logger.exception("Deleted conversations could not be erased")
        await asyncio.sleep(PURGE_SECONDS)
