"""All that a server or a worker does in the background."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, Literal

from django.conf import settings

from chatapp import telemetry
from chatapp.agents import assembly
from chatapp.core.http import close_sessions
from chatapp.evaluation import background as evaluating
from chatapp.events import lists
from chatapp.events.hub import hub
from chatapp.events.journal import Journal
from chatapp.events.relay import relay
from chatapp.knowledge.ingest import supervisor
from chatapp.models import Agent
from chatapp.models.transactions import borrow
from chatapp.porting.importing import supervisor as importing
from chatapp.providers.builtin import BuiltinModel, Status
from chatapp.runs import dispatch, titling
from chatapp.runs.runner import Runner
from chatapp.tools import catalogue
from chatapp.workers import absence, model_status, periodic, queue

Role = Literal["alone", "server", "worker"]
"""Outside a cluster one process is both server and worker."""

GRACE_SECONDS = 5
"""In a cluster, unless it is set. A server that works alone has none, since nobody is served meanwhile."""
_TAKERS = {"queue", "periodic jobs", "evaluations", "titles", "ingest", "imports"}


class Service:
    def __init__(self, role: Role, on_model_status: Callable[[Status], None] | None) -> None:
        self.loop = asyncio.get_running_loop()
        self.role = role
        self.stopping = False
        self.builtin = BuiltinModel(settings.LOCAL_MODEL, on_change=on_model_status)
        self._reports = model_status.Reports() if role == "server" else None
        self._runner: Runner | None = None
        self._tasks: dict[str, asyncio.Task[None]] = {}
        """In the order in which they stop."""
        self._warming: list[asyncio.Task[None]] = []
        self._started: list[asyncio.Event] = []
        telemetry.start()
        if role != "server":
            self._work()
        if role != "worker":
            self._begin("lists", lists.watchers.run())
        self._begin("hub", hub.run())
        if role != "alone":
            self._join_the_cluster()

    @property
    def dead_jobs(self) -> list[str]:
        return [name for name, task in self._tasks.items() if task.done() and not self.stopping]

    @property
    def builtin_status(self) -> Status:
        return self._reports.best if self._reports else self.builtin.status

    @property
    def grace_seconds(self) -> int:
        """How long what is under way may take to finish, once the process is told to stop."""
        if settings.STOP_GRACE_SECONDS is not None:
            return int(settings.STOP_GRACE_SECONDS)
        return 0 if self.role == "alone" else GRACE_SECONDS

    async def started(self) -> None:
        """Returns when Redis has been tried, and a worker takes jobs."""
        for event in self._started:
            await event.wait()

    def start_builtin(self, agent: Agent) -> None:
        """Ahead of the first question, and with the prompt of the agent that is likely to get it."""
        if self.role != "server":
            self._warming = [asyncio.create_task(self._warm(agent))]

    async def stop(self, requests_ended: Callable[[], Awaitable[None]] | None = None) -> None:
        """Take no more work, let what is under way end within the grace, and hand the rest over."""
        self.stopping = True
        if self._runner:
            self._runner.take_no_more()
        await _end(*self._warming, *(task for name, task in self._tasks.items() if name in _TAKERS))
        with suppress(TimeoutError):
            async with asyncio.timeout(self.grace_seconds):
                if self._runner:
                    await self._runner.idle()
                if requests_ended:
                    await requests_ended()
        await _end(*self._tasks.values())
        dispatch.queue_with(None)
        await self.builtin.stop()
        await catalogue.close()
        await close_sessions()
        await telemetry.stop()

    def _work(self) -> None:
        journal = Journal()
        self._runner = Runner(
            journal, self.builtin, pass_on=queue.add_missing if self.role == "worker" else None
        )
        if self.role == "worker":
            from chatapp.workers.consumer import Consumer

            consumer = Consumer(self._runner, settings.WORKER_RUNS)
            self._started.append(consumer.registered)
            self._begin("queue", consumer.run())
        else:
            self._begin("periodic jobs", periodic.run())
        self._begin("evaluations", evaluating.run(self.builtin))
        if settings.MODEL_TITLES:
            self._begin("titles", titling.run(self.builtin))
        self._begin("runner", self._runner.run())
        self._begin("journal", journal.run())  # After the runner, which needs it to hand its runs over.
        if settings.START_INGEST_WORKER:
            self._begin("ingest", supervisor.run())
            self._begin("imports", importing.run())

    def _join_the_cluster(self) -> None:
        from chatapp.events.redis_link import RedisLink

        dispatch.queue_with(queue.add)
        if self.role == "worker":
            self._begin("model reports", model_status.report(self.builtin))
        else:
            self._begin("watch on workers", absence.run())
        link = RedisLink(relay, settings.REDIS_URL, str(settings.DATABASES["default"]["NAME"]))
        self._started.append(link.tried)
        self._begin("announcements", link.run())

    def _begin(self, name: str, job: Coroutine[Any, Any, None]) -> None:
        self._tasks[name] = asyncio.create_task(job)

    async def _warm(self, agent: Agent) -> None:
        tools = await borrow(assembly.tools_of, agent)
        await self.builtin.warm(agent.instructions, [tool.spec for tool in tools])


async def _end(*tasks: asyncio.Task[None]) -> None:
    """In turn."""
    for task in tasks:
        task.cancel()
        await asyncio.wait([task])


_current: Service | None = None


def start(on_model_status: Callable[[Status], None] | None = None, *, worker: bool = False) -> Service:
    """The running loop's service, started on first use: Daphne has no lifespan events."""
    global _current
    if _current is None or _current.loop is not asyncio.get_running_loop():
        role: Role = "worker" if worker else "server" if settings.REDIS_URL else "alone"
        _current = Service(role, on_model_status)
    return _current


def current() -> Service | None:
    return _current


async def stop(requests_ended: Callable[[], Awaitable[None]] | None = None) -> None:
    global _current
    if _current:
        await _current.stop(requests_ended)
        _current = None


def builtin_status() -> Status:
    return _current.builtin_status if _current else Status("idle")


def restart_builtin() -> None:
    """From any thread: try again to start a built-in model that has failed."""
    relay.tell("model.restart")
    if _current and _current.builtin.status.state == "failed":
        _current.loop.call_soon_threadsafe(_current.builtin.start)
