"""Short writes that come in bursts, such as the starts of runs, share a commit on SQLite.

It has one writer at a time anyway. One thread that does all that waits syncs the disk once, finds its pages
still cached, and has no other threads to take turns with for Python's lock.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ParamSpec, TypeVar

from django.db import Error as DatabaseFailure
from django.db import IntegrityError, connection

from chatapp.models.transactions import borrow, writing
from chatapp.telemetry import ids

P = ParamSpec("P")
T = TypeVar("T")

BATCH_SECONDS = 0.05
"""A batch takes on nothing more after this long, since the journal waits meanwhile."""


@dataclass
class _Job:
    work: Callable[[], Any]
    future: Future[Any] = field(default_factory=Future)
    result: Any = None
    error: Exception | None = None

    def attempt(self) -> None:
        try:
            self.result, self.error = self.work(), None
        except Exception as error:
            self.error = error

    def report(self) -> None:
        if self.error:
            self.future.set_exception(self.error)
        else:
            self.future.set_result(self.result)


class _Spoilt(Exception):
    """The transaction cannot go on, and nothing of it is stored."""


_thread = ThreadPoolExecutor(1, thread_name_prefix="lane")
_waiting: deque[_Job] = deque()


async def through(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """As `borrow`, for work that waits for nothing and changes nothing but the database.

    Its `writing` blocks become savepoints. It returns once they are committed. If another's failure undoes
    them, it is done again.
    """
    if connection.vendor != "sqlite":
        return await borrow(work, *args, **kwargs)
    _waiting.append(job := _Job(ids.carried(partial(work, *args, **kwargs))))
    _thread.submit(_work_off)
    result: T = await asyncio.wrap_future(job.future)
    return result


def _work_off() -> None:
    jobs = _due()
    if (head := next(jobs, None)) is None:
        return
    batch = [head]
    try:
        with writing():
            _attempt_together(head)
            deadline = time.monotonic() + BATCH_SECONDS
            while time.monotonic() < deadline and (job := next(jobs, None)):
                batch.append(job)
                _attempt_together(job)
    except (_Spoilt, IntegrityError):  # Foreign keys are checked by the commit.
        for job in batch:
            job.attempt()
    except Exception as error:  # The commit may have been made, so nothing is tried again.
        for job in batch:
            job.error = error
    for job in batch:
        job.report()


def _due() -> Iterator[_Job]:
    while _waiting:
        if (job := _waiting.popleft()).future.set_running_or_notify_cancel():
            yield job


def _attempt_together(job: _Job) -> None:
    job.attempt()
    # SQLite itself rolls back after some errors, a full disk among them.
    is_open = connection.connection and connection.connection.in_transaction
    if isinstance(job.error, DatabaseFailure) or connection.needs_rollback or not is_open:
        raise _Spoilt
