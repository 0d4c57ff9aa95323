"""Threads for tools that are not `async`.

Nothing can stop a thread. So each call gets its own, where one that hangs holds up neither the process's
other work nor its exit.
"""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context

MOST = 256

_free = threading.BoundedSemaphore(MOST)


def start(work: Callable[[], object]) -> asyncio.Future[object] | None:
    """None if too many are running."""
    if not _free.acquire(blocking=False):
        return None
    result: Future[object] = Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(work())
        except StopIteration as error:  # A future would never pass it on.
            result.set_exception(RuntimeError(repr(error)))
        except BaseException as error:
            result.set_exception(error)
        finally:
            _free.release()

    threading.Thread(target=copy_context().run, args=[run], name="tool", daemon=True).start()
    return asyncio.wrap_future(result)
