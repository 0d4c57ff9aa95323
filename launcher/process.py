"""A program that can be started, paused, stopped and killed, any number of times."""

import os
import random
import re
import signal
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"
START_SECONDS = 240
STOP_SECONDS = 45


class LaunchError(Exception):
    """A program is missing, or did not do what it was started for."""


class Process:
    """Its output goes to `log`, after that of earlier starts. It is ready once it has printed `ready`."""

    stop_signal = signal.SIGTERM
    kill_signal = signal.SIGKILL

    def __init__(
        self,
        name: str,
        command: Sequence[str | Path],
        *,
        log: Path,
        ready: str,
        env: Mapping[str, str] | None = None,
        **options: Any,
    ) -> None:
        self.name = name
        self.log = log
        self._command = command
        self._ready = ready
        self._options = {"env": env, **options}
        self._child: subprocess.Popen[bytes] | None = None
        self._log_start = 0

    @property
    def running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    @property
    def pid(self) -> int:
        return self._started().pid

    @property
    def output(self) -> str:
        """Since its last start."""
        with self.log.open("rb") as log:
            log.seek(self._log_start)
            return log.read().decode(errors="replace")

    def start(self, *, wait: bool = True) -> None:
        if self.running:
            raise LaunchError(f"{self.name} is already running.")
        with self.log.open("ab") as log:
            self._log_start = log.tell()
            self._child = subprocess.Popen(
                self._command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl+C is for the launcher, which stops them in the right order.
                **self._options,
            )
        if wait:
            self.wait_until_ready()

    def wait_until_ready(self) -> None:
        self.printed(self._ready)

    def printed(self, pattern: str, timeout: float = START_SECONDS) -> re.Match[str]:
        """Wait until its output since the last start matches."""
        deadline = time.monotonic() + timeout
        while True:
            alive = self.running
            if match := re.search(pattern, self.output):
                return match
            if not alive or time.monotonic() > deadline:
                what = f"did not print {pattern!r} in {timeout} s" if alive else "ended"
                last = self.output.splitlines()[-20:]
                raise LaunchError("\n    ".join([f"{self.name} {what}. The end of {self.log}:", *last]))
            time.sleep(0.02)

    def pause(self) -> None:
        """With its children, as when a machine freezes."""
        self._signal_family(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal_family(signal.SIGCONT)

    def kill(self) -> None:
        """Its children are not touched: they must notice by themselves."""
        if self.running:
            self.resume()
            self._started().send_signal(self.kill_signal)
            self._started().wait()

    def stop(self, *, wait: bool = True) -> None:
        if self.running:
            self._started().send_signal(self.stop_signal)
            self.resume()
        if wait:
            self.wait_until_ended()

    def wait_until_ended(self) -> int | None:
        """Returns its exit status. One that takes over `STOP_SECONDS` is killed."""
        if self._child is None:
            return None
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(STOP_SECONDS)
        self.kill()
        return self._child.returncode

    def restart(self) -> None:
        self.stop()
        self.start()

    def _started(self) -> subprocess.Popen[bytes]:
        if self._child is None:
            raise LaunchError(f"{self.name} has not been started.")
        return self._child

    def _signal_family(self, number: signal.Signals) -> None:
        for pid in family(self.pid) if self.running else ():
            with suppress(ProcessLookupError):
                os.kill(pid, number)


def family(pid: int) -> Iterator[int]:
    """A process, and where the system has /proc, all its descendants."""
    yield pid
    children: list[str] = []
    with suppress(OSError):
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            with suppress(OSError):  # The thread has ended.
                children += listing.read_text().split()
    for child in children:
        yield from family(int(child))


_given: set[int] = set()


def free_port(wish: int | None = None) -> int:
    """Below the range of outgoing connections, one of which could take it while its program restarts."""
    for port in [*filter(None, [wish]), *random.SystemRandom().sample(range(15_000, 32_000), 100)]:
        with suppress(OSError), socket.create_server((HOST, port)):
            if port not in _given:
                _given.add(port)
                return port
    raise LaunchError(f"No port is free on {HOST}.")
