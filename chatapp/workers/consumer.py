"""A worker's end of the queue: Procrastinate brings it conversations, and the periodic jobs.

A run's job ends as soon as the runner has the conversation. From there the run has its lease, so it needs no
connection of Procrastinate's, and outlives a failure of the queue.
"""

import asyncio
import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any
from uuid import UUID

import psycopg
from django.db import connection
from procrastinate import App, PsycopgConnector, exceptions, jobs
from procrastinate.connector import BaseConnector
from procrastinate.manager import JobManager
from psycopg_pool import AsyncConnectionPool

from chatapp.runs.runner import Runner
from chatapp.workers import periodic, queue

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.25
"""Procrastinate misses a notification that comes while it finds the queue empty."""
RETRY_SECONDS = 1.0
_JOBS_AT_ONCE = 16
_DAY = 86400


class Consumer:
    def __init__(self, runner: Runner, most_runs: int) -> None:
        self.registered = asyncio.Event()
        self._runner = runner
        self._most_runs = most_runs
        self._was_lost = False
        # One line says that the queue is out of reach, instead of a traceback for each try.
        for name in ("procrastinate.worker", "procrastinate.utils"):
            logging.getLogger(name).setLevel(logging.CRITICAL)

    async def run(self) -> None:
        """Until cancelled. Procrastinate's worker ends when it loses the database, so it is started again."""
        task = asyncio.current_task()
        assert task
        while not task.cancelling():
            try:
                await self._consume()
                reason = "Its connection was lost."
            except Exception as error:
                reason = " ".join(str(error.__cause__ or error).split())
            if not task.cancelling():
                if not self._was_lost:
                    logger.warning("The queue is out of reach, and will be tried again: %s", reason)
                self._was_lost = True
                await asyncio.sleep(RETRY_SECONDS)

    async def _consume(self) -> None:
        app = App(connector=PsycopgConnector(), periodic_defaults={"max_delay": _DAY})
        app.job_manager = _Manager(app.connector, self._has_room, self._on_registered)
        app.task(name=queue.RUNS, queue=queue.RUNS)(self._take)
        for job in [*periodic.jobs(), periodic.Job("clear", 60, [queue.clear_stalled])]:
            _schedule(app, job)
        async with _pool() as pool, app.open_async(pool):
            await app.run_worker_async(
                concurrency=_JOBS_AT_ONCE,
                fetch_job_polling_interval=POLL_SECONDS,
                update_heartbeat_interval=queue.HEARTBEAT_SECONDS,
                stalled_worker_timeout=_DAY,  # One that was only held up must still find its row.
                shutdown_graceful_timeout=0,
                delete_jobs="always",
                install_signal_handlers=False,
            )

    async def _take(self, conversation: str) -> None:
        self._runner.take(UUID(conversation))

    def _has_room(self) -> bool:
        return self._runner.load < self._most_runs

    def _on_registered(self) -> None:
        if self._was_lost:
            logger.warning("The queue is within reach again.")
        self._was_lost = False
        self.registered.set()


class _Manager(JobManager):
    def __init__(
        self, connector: BaseConnector, has_room: Callable[[], bool], on_registered: Callable[[], None]
    ) -> None:
        super().__init__(connector)
        self._has_room = has_room
        self._on_registered = on_registered

    async def register_worker(self) -> int:
        worker_id = await super().register_worker()
        self._on_registered()
        return worker_id

    async def fetch_job(self, queues: Iterable[str] | None, worker_id: int) -> jobs.Job | None:
        """A worker that is full leaves the runs to others, but still does its share of the rest."""
        return await super().fetch_job(queues if self._has_room() else [queue.PERIODIC], worker_id)

    async def finish_job(self, job: jobs.Job, status: jobs.Status, delete_job: bool) -> None:
        with suppress(exceptions.ConnectorException):  # It has been cleared as stalled, or will be.
            await super().finish_job(job, status, delete_job)


def _schedule(app: App, job: periodic.Job) -> None:
    under_way = asyncio.Lock()

    async def do(timestamp: int) -> None:
        if not under_way.locked():
            async with under_way:
                await job.do()

    task = app.task(name=job.name, queue=queue.PERIODIC, queueing_lock=job.name)(do)
    minutes = job.seconds // 60
    app.periodic(cron=f"*/{minutes} * * * *" if minutes else f"* * * * * */{job.seconds}")(task)


def _pool() -> AsyncConnectionPool[Any]:
    """One connection, beside which Procrastinate opens one to listen on."""
    parameters = connection.get_connection_params()
    for key in ("cursor_factory", "context"):  # Django's own.
        del parameters[key]
    return AsyncConnectionPool(
        kwargs=parameters, min_size=1, max_size=1, timeout=3, configure=_configure, open=False
    )


async def _configure(opened: psycopg.AsyncConnection[Any]) -> None:
    await opened.set_autocommit(True)
    # Nothing that is done to a job is worth waiting for the disk.
    await opened.execute("SET synchronous_commit = off")
