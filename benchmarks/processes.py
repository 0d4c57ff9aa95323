"""A server in a process of its own: starting it, reading its meters, and stopping it."""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import psutil

from benchmarks.failure import Failure

ROOT = Path(__file__).resolve().parent.parent
START_SECONDS = 120
STOP_SECONDS = 15


class Server:
    def __init__(self, process: subprocess.Popen[bytes], log: Path) -> None:
        self.pid = process.pid
        self._process = process
        self._log = log
        self.url = self.printed(r"serving (http://[\d.:]+)/")[1]

    def printed(self, pattern: str) -> re.Match[str]:
        """Wait until the output matches."""
        deadline = time.monotonic() + START_SECONDS
        while not (match := re.search(pattern, self._log.read_text())):
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise Failure(f"A server did not print {pattern!r}.")
            time.sleep(0.05)
        return match

    def cpu_seconds(self) -> float:
        """User and system time of all its threads, ended ones too."""
        if sys.platform == "linux":
            # The id that clock_getcpuclockid(3) gives. It counts nanoseconds, where /proc has 10 ms ticks.
            return time.clock_gettime(~self.pid << 3 | 2)
        times = psutil.Process(self.pid).cpu_times()
        return times.user + times.system

    def resident_megabytes(self) -> float:
        """Its children aside."""
        return psutil.Process(self.pid).memory_info().rss / 1e6


@contextmanager
def serving(*arguments: str, env: Mapping[str, str] | None = None) -> Iterator[Server]:
    """Run Python with these arguments, from when it has printed its address."""
    with tempfile.NamedTemporaryFile(prefix="chatapp-benchmark-", suffix=".log") as log:
        process = subprocess.Popen(
            [sys.executable, *arguments], cwd=ROOT, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        try:
            yield Server(process, Path(log.name))
        except Failure as failure:
            if output := Path(log.name).read_text().splitlines()[-30:]:
                raise Failure(
                    "\n    ".join([f"{failure}\n{' '.join(arguments)} printed:", *output])
                ) from None
            raise
        finally:
            _stop(process)


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
