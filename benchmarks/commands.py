"""What one run of a command costs."""

import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import psutil

from benchmarks.failure import Failure
from benchmarks.processes import ROOT

PATIENCE_SECONDS = 3600


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


def cost_of(env: Mapping[str, str], arguments: Sequence[str], expected: Sequence[str]) -> Cost:
    """It must print all that is `expected`."""
    command = [sys.executable, "manage.py", *arguments]
    began, peak, cpu = time.monotonic(), 0, 0.0
    with (
        tempfile.TemporaryFile("w+") as log,
        psutil.Popen(command, cwd=ROOT, env=env, stdout=log, stderr=log) as process,
    ):
        try:
            while process.poll() is None and time.monotonic() - began < PATIENCE_SECONDS:
                with suppress(psutil.Error):
                    peak, cpu = max(peak, process.memory_info().rss), sum(process.cpu_times()[:2])
                time.sleep(0.02)
        finally:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        log.seek(0)
        output = log.read()
    if not all(f" {each}" in output for each in expected):
        raise Failure(f"{arguments[0]}: expected {' and '.join(expected)}: {output[-2000:]}")
    return Cost(time.monotonic() - began, cpu, peak / 1e6)
