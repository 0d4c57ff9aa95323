"""A server in a process of its own: starting it, reading its meters, and stopping it."""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TypeVar
from urllib.request import ProxyHandler, build_opener

import psutil

from benchmarks.failure import Failure

ROOT = Path(__file__).resolve().parent.parent
START_SECONDS = 300
STOP_SECONDS = 15
T = TypeVar("T")
_DIRECT = build_opener(ProxyHandler({}))


class Server:
    def __init__(self, process: subprocess.Popen[bytes], log: Path, url: str = "") -> None:
        """Waits until it serves a page at `url`, or without one until it has printed its address."""
        self.pid = process.pid
        self._process = process
        self._log = log
        self.url = url or self.printed(r"serving (http://[\d.:]+)/")[1]
        if url:
            self._until(lambda: _serves(url), f"serve {url}")

    def printed(self, pattern: str) -> re.Match[str]:
        """Wait until the output matches."""
        return self._until(lambda: re.search(pattern, self._log.read_text()), f"print {pattern!r}")

    def cpu_seconds(self) -> float:
        return cpu_seconds(self.pid)

    def resident_megabytes(self) -> float:
        """Its children aside."""
        return psutil.Process(self.pid).memory_info().rss / 1e6

    def _until(self, look: Callable[[], T | None], what: str) -> T:
        deadline = time.monotonic() + START_SECONDS
        while not (found := look()):
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise Failure(f"A server did not {what}.")
            time.sleep(0.02)
        return found


def cpu_seconds(pid: int) -> float:
    """User and system time of all its threads, ended ones too."""
    if sys.platform == "linux":
        # The id that clock_getcpuclockid(3) gives. It counts nanoseconds, where /proc has 10 ms ticks.
        return time.clock_gettime(~pid << 3 | 2)
    times = psutil.Process(pid).cpu_times()
    return times.user + times.system


def serving(*arguments: str, env: Mapping[str, str] | None = None) -> AbstractContextManager[Server]:
    """Run Python with these arguments, from when it has printed its address."""
    return running([sys.executable, *arguments], env=env)


@contextmanager
def running(
    command: Sequence[str | Path], *, env: Mapping[str, str] | None, cwd: Path = ROOT, url: str = ""
) -> Iterator[Server]:
    with tempfile.NamedTemporaryFile(prefix="chatapp-benchmark-", suffix=".log") as log:
        process = subprocess.Popen(
            command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        try:
            yield Server(process, Path(log.name), url)
        except Failure as failure:
            if output := Path(log.name).read_text().splitlines()[-30:]:
                raise Failure(
                    "\n    ".join([f"{failure}\n{' '.join(map(str, command))} printed:", *output])
                ) from None
            raise
        finally:
            _stop(process)


def _serves(url: str) -> bool:
    try:
        with _DIRECT.open(url, timeout=START_SECONDS) as page:
            return bool(page.read())
    except OSError:
        return False


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
