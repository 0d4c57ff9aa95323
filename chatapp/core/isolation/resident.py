"""One limited process for many calls, each of which streams its results. Synchronous, for one thread."""

import json
import os
import selectors
import signal
import subprocess
import sys
import time
from collections.abc import Generator
from contextlib import ExitStack, suppress
from tempfile import TemporaryFile
from typing import Any

from chatapp.core import isolation
from chatapp.core.errors import Invalid, TooLarge

_REFUSALS = {error.code: error for error in (Invalid, TooLarge)}
_READ_BYTES = 2**16


class Resident:
    """The process starts with the first call, and anew after one that crashed, hung or was given up."""

    def __init__(self) -> None:
        self._child: _Child | None = None

    def stream(self, function: str, *, seconds: float, **options: str | int | float) -> Generator[Any]:
        """What the generator `module:name` yields for `options`, by way of JSON.

        Raises its `Invalid` or `TooLarge`, `TimeoutError` or `Crashed`. The time that the caller takes
        between two items does not count. A later call ends this one.
        """
        if self._child is None or not self._child.ready:
            self.close()
            try:
                self._child = _Child()
            except OSError as error:
                raise isolation.Crashed(f"No process could be started: {error.strerror}.") from None
        child = self._child
        child.ask(function, seconds, options)
        try:
            while (reply := child.receive())[0] == "item":
                yield reply[1]
        except BaseException:
            child.end()
            raise
        child.busy = False
        outcome, message = reply
        if outcome in _REFUSALS:
            raise _REFUSALS[outcome](message)

    def close(self) -> None:
        if self._child:
            self._child.end()
            self._child = None


class _Child:
    def __init__(self) -> None:
        with ExitStack() as stack:
            self._log = stack.enter_context(TemporaryFile())
            self._selector = stack.enter_context(selectors.DefaultSelector())
            self._process = stack.enter_context(
                subprocess.Popen(
                    [sys.executable, "-P", "-m", "chatapp.core.isolation.loop", str(isolation.MEMORY_BYTES)],
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=self._log,
                    env=isolation.environment(),
                    start_new_session=True,
                )
            )
            stack.callback(self._process.kill)
            assert self._process.stdin
            assert self._process.stdout
            self._requests, self._replies = self._process.stdin, self._process.stdout
            self._selector.register(self._replies, selectors.EVENT_READ)
            self.end = stack.pop_all().close
        self._unread = bytearray()
        self._function = ""
        self._seconds_left = 0.0
        self.busy = False

    @property
    def ready(self) -> bool:
        return not self.busy and self._process.poll() is None

    def ask(self, function: str, seconds: float, options: dict[str, str | int | float]) -> None:
        self.busy, self._function, self._seconds_left = True, function, seconds
        with suppress(BrokenPipeError):  # `receive` finds out why.
            self._requests.write(json.dumps([function, seconds, options]).encode() + b"\n")

    def receive(self) -> Any:
        if self._replies.closed:
            raise isolation.Crashed("Its process was ended.")
        searched = 0
        while (end := self._unread.find(b"\n", searched)) < 0:
            searched = len(self._unread)
            self._unread += self._read()
        reply = json.loads(self._unread[:end])
        del self._unread[: end + 1]
        return reply

    def _read(self) -> bytes:
        started = time.monotonic()
        if self._seconds_left <= 0 or not self._selector.select(self._seconds_left):
            raise TimeoutError
        self._seconds_left -= time.monotonic() - started
        if data := os.read(self._replies.fileno(), _READ_BYTES):
            return data
        if (status := self._process.wait()) == -signal.SIGPROF:
            raise TimeoutError
        raise isolation.crash(self._function, status, self._log)
