"""Having a worker process for as long as there is work. The server and `chatapp ingest` each keep one."""

import asyncio
import logging
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from time import monotonic
from uuid import uuid4

from chatapp.core import outages
from chatapp.knowledge import vectors
from chatapp.knowledge.ingest import leftovers, queue
from chatapp.models.transactions import borrow

logger = logging.getLogger(__name__)

POLL_SECONDS = 1
VECTORS_POLL_SECONDS = 5
"""That takes a few queries for each tenant."""
STOP_SECONDS = 5
_TEXT_DELAY_SECONDS = 5
_VECTORS_DELAY_SECONDS = 300


class Supervisor:
    def __init__(self, vectors_poll_seconds: float = 0) -> None:
        self.failures = 0
        """How many workers in a row have died with no document to blame."""
        self._process: subprocess.Popen[bytes] | None = None
        self._name = ""
        self._ended_at = self._next_vectors_poll = 0.0
        self._vectors_poll_seconds = vectors_poll_seconds
        self._closed = False
        self._lock = threading.Lock()

    def tend(self) -> None:
        """To be called again and again."""
        with self._lock:
            if self._process and self._process.poll() is not None:
                self._bury(self._process)
            if not (self._process or self._closed) and self._is_due():
                self._start()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if process := self._process:
                with suppress(subprocess.TimeoutExpired):
                    process.communicate(timeout=STOP_SECONDS)
                self._bury(process, stopped=True)

    def _is_due(self) -> bool:
        """A worker that keeps dying is started ever more rarely, but a model's fault holds up no text."""
        delay = 2 ** min(self.failures, 16) - 1
        waited = monotonic() - self._ended_at
        if waited >= min(delay, _TEXT_DELAY_SECONDS) and (queue.has_claimable() or leftovers.exist()):
            return True
        if waited < min(delay, _VECTORS_DELAY_SECONDS) or monotonic() < self._next_vectors_poll:
            return False
        self._next_vectors_poll = monotonic() + self._vectors_poll_seconds
        return vectors.pending()

    def _start(self) -> None:
        self._name = uuid4().hex
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "chatapp.knowledge.ingest", self._name],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            process_group=0,  # Ctrl+C is for its parent, which then stops it in good order.
        )

    def _bury(self, process: subprocess.Popen[bytes], *, stopped: bool = False) -> None:
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies.
            os.killpg(process.pid, signal.SIGKILL)
        with process:  # Closes its pipe, and waits for it.
            self._process, self._ended_at = None, monotonic()
        if stopped or process.returncode == 0:
            self.failures = 0
            queue.release(self._name)
        elif process.returncode == outages.EXIT_STATUS:
            self.failures += 1
            queue.release(self._name)
        else:
            logger.warning("The ingest worker ended with status %s.", process.returncode)
            self.failures = 0 if queue.expire(self._name) else self.failures + 1


async def run() -> None:
    """For a serving process, until cancelled."""
    supervisor = Supervisor(VECTORS_POLL_SECONDS)
    loop, announced = asyncio.get_running_loop(), asyncio.Event()
    queue.listen(lambda: loop.call_soon_threadsafe(announced.set))
    try:
        while True:
            announced.clear()
            try:
                await borrow(supervisor.tend)
            except Exception:
                logger.exception("The ingest worker could not be started")
                await asyncio.sleep(_TEXT_DELAY_SECONDS)
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await announced.wait()
    finally:
        queue.listen(None)
        await borrow(supervisor.close)
