"""How the database is reached: from async code, for a write, and for a read of one moment."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import partial
from typing import ParamSpec, TypeVar

from django.db import connection, transaction

from chatapp.telemetry import ids

P = ParamSpec("P")
T = TypeVar("T")

# Channels would run every consumer's queries on one thread, where one slow query delays all.
_threads = ThreadPoolExecutor(6, thread_name_prefix="database")
_sqlite_writer = threading.RLock()
request_place: ContextVar[threading.Semaphore | None] = ContextVar("request_place", default=None)
"""What the current request holds of Django's share of the pool."""


async def borrow(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Do `work` in a thread, with a connection that is given back before this returns."""
    return await borrow_on(_threads, partial(work, *args, **kwargs))


async def borrow_on(threads: ThreadPoolExecutor, work: Callable[[], T]) -> T:
    return await asyncio.get_running_loop().run_in_executor(threads, _work_and_give_back, ids.carried(work))


def _work_and_give_back(work: Callable[[], T]) -> T:
    try:
        return work()
    finally:
        # An idle SQLite connection holds no lock, and opening one costs more than most queries.
        # One that a failure has left outside autocommit would never commit again.
        if connection.vendor != "sqlite" or not connection.autocommit:
            connection.close()


@contextmanager
def disconnected() -> Iterator[None]:
    """For slow work in a view: others have its connection, and its place, meanwhile."""
    if connection.in_atomic_block or (place := request_place.get()) is None:
        yield
        return
    connection.close()
    place.release()
    try:
        yield
    finally:
        place.acquire()


@contextmanager
def writing() -> Iterator[None]:
    """A write transaction.

    SQLite's own waiting for a busy writer sleeps in steps of up to 100 ms; a lock wakes the next at once.
    """
    queue_up = connection.vendor == "sqlite" and not connection.in_atomic_block
    with _sqlite_writer if queue_up else nullcontext(), transaction.atomic():
        yield


@contextmanager
def reading() -> Iterator[None]:
    """Queries that all see the same moment, and hold up no writer."""
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "sqlite":
        # Not `atomic`, which begins with the write lock here.
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                connection.rollback()
    else:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
