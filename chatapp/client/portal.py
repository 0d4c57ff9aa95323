"""An event loop in a thread of its own, for callers that block. Theirs may be running a loop, or not."""

import asyncio
import os
import queue
import threading
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TypeVar

from chatapp.client import tools
from chatapp.client.errors import Closed

T = TypeVar("T")
_Errands = queue.SimpleQueue[Callable[[], None] | None]
"""What the loop asks of the thread that waits for it. None says that the wait is over."""


class Portal:
    def __init__(self, last_job: Callable[[], Awaitable[None]]) -> None:
        self._last_job = last_job
        self._lock = threading.RLock()
        self._thread: threading.Thread | None = None
        self._closed = False

    def call(self, job: Callable[[], Awaitable[T]]) -> T:
        """Tools that `job` calls run in this thread, which Ctrl+C reaches and their objects belong to."""
        errands = _Errands()
        outcome: Future[T] = Future()
        outcome.add_done_callback(lambda _: errands.put(None))
        task: asyncio.Task[None] | None = None

        def begin() -> None:
            nonlocal task
            task = self._loop.create_task(_perform(job, outcome, errands))
            task.add_done_callback(lambda _: None if outcome.done() else outcome.set_exception(Closed()))

        def withdraw() -> None:
            if task:
                task.cancel()
            else:
                outcome.set_exception(Closed())

        try:
            self._schedule(begin)
            while errand := errands.get():
                errand()
        except BaseException:
            with suppress(Closed, RuntimeError):
                self._schedule(withdraw)
                outcome.exception()  # Until the job has unwound, what it used is not free for the next.
            raise
        return outcome.result()

    def iterate(self, items: AsyncGenerator[T, None], fetched: deque[T]) -> Generator[T, None, None]:
        """An item that arrives just as Ctrl+C does stays in `fetched`, for the next loop."""

        async def fetch() -> bool:
            with suppress(StopAsyncIteration):
                fetched.append(await anext(items))
            return bool(fetched)

        try:
            while len(fetched) > 0 or self.call(fetch):
                yield fetched.popleft()
        finally:
            # If the garbage collector gets here in the loop's thread, or a second Ctrl+C before `items` has
            # unwound, that is a RuntimeError. The loop then closes it by itself.
            with suppress(Closed, RuntimeError):
                self.call(items.aclose)

    def close(self) -> None:
        with self._lock:
            was_closed, self._closed = self._closed, True
            if self._thread is None or self._process != os.getpid():
                return
            if not was_closed:
                self._loop.call_soon_threadsafe(self._loop.stop)
        if threading.current_thread() is not self._thread:
            self._thread.join()

    def _schedule(self, callback: Callable[[], object]) -> None:
        with self._lock:
            if self._closed:
                raise Closed
            if self._thread is None:
                self._loop, self._process = asyncio.new_event_loop(), os.getpid()
                self._thread = threading.Thread(target=self._serve, name="chatapp-client", daemon=True)
                self._thread.start()
            elif self._process != os.getpid():  # Not `is_alive`, which an ill-timed Ctrl+C makes false.
                raise Closed(
                    "This client belongs to the process from which this one was forked. Make another."
                )
            elif threading.current_thread() is self._thread:
                raise RuntimeError(
                    "An async tool cannot use the Client that runs it. Make it a plain function."
                )
            self._loop.call_soon_threadsafe(callback)

    def _serve(self) -> None:
        """Not by `asyncio.run`, which starts a thread as it ends, and so fails at the interpreter's exit."""
        with ThreadPoolExecutor(thread_name_prefix="chatapp-client") as executor:
            self._loop.set_default_executor(executor)
            self._loop.run_forever()
            self._loop.run_until_complete(self._tidy())
        self._loop.close()

    async def _tidy(self) -> None:
        await self._last_job()
        await _cancel_others()
        await self._loop.shutdown_asyncgens()
        await _cancel_others()


async def _cancel_others() -> None:
    others = asyncio.all_tasks() - {asyncio.current_task()}
    for task in others:
        task.cancel()
    await asyncio.gather(*others, return_exceptions=True)


async def _perform(job: Callable[[], Awaitable[T]], outcome: Future[T], errands: _Errands) -> None:
    tools.in_thread.set(partial(_by_errand, errands))
    try:
        outcome.set_result(await job())
    except (Exception, SystemExit, KeyboardInterrupt) as error:  # The last two would end the loop.
        outcome.set_exception(error)


async def _by_errand(errands: _Errands, work: Callable[[], T]) -> T:
    result: Future[T] = Future()

    def errand() -> None:
        if result.set_running_or_notify_cancel():
            try:
                result.set_result(work())
            except Exception as error:
                result.set_exception(error)

    errands.put(errand)
    return await asyncio.wrap_future(result)
