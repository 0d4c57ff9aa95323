"""A query for a probe, which must be answered even while the database hangs."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

from django.db import Error as DatabaseFailure

from chatapp.models.transactions import borrow_on

logger = logging.getLogger(__name__)
T = TypeVar("T")

SECONDS = 2.0
# Behind the queue of `borrow`, a process that is only busy would blame its database and leave the balancer.
_thread = ThreadPoolExecutor(1, thread_name_prefix="probe")


class Bounded(Generic[T]):
    """Those who ask meanwhile share one query, so that probes never pile up."""

    def __init__(self, query: Callable[[], T]) -> None:
        self._query = query
        self._task: asyncio.Task[T | None] | None = None

    async def ask(self) -> T | None:
        """None if the database fails or is slow."""
        task = self._task
        if task is None or task.done() or task.get_loop() is not asyncio.get_running_loop():
            task = self._task = asyncio.create_task(self._run())
        done, _ = await asyncio.wait([task], timeout=SECONDS)
        return task.result() if done else None

    async def _run(self) -> T | None:
        try:
            return await borrow_on(_thread, self._query)
        except DatabaseFailure as error:
            logger.warning("The database does not answer a probe: %s", error)
            return None
