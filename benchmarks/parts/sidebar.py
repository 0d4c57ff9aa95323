"""What the number of a user's conversations costs their sidebar."""

import subprocess
import sys
from collections.abc import Iterator
from statistics import median

import orjson

from benchmarks.failure import Failure
from benchmarks.installation import installed
from benchmarks.processes import ROOT
from benchmarks.report import Line, compared

COUNTS = (100, 10_000)
LIMIT = 1.5


def measure(database_url: str | None, rounds: int) -> Iterator[Line]:
    yield f"Sidebar: {COUNTS[0]} conversations against {COUNTS[1]:,}; ms, median of {rounds} round(s)"
    with installed(database_url) as installation:
        command = [sys.executable, "-m", "benchmarks.long_lists", *map(str, (rounds, *COUNTS))]
        result = subprocess.run(command, cwd=ROOT, env=installation.env, capture_output=True, text=True)
    if result.returncode:
        raise Failure(f"Drawing the sidebar failed: {result.stderr}")
    for label, (few, many) in orjson.loads(result.stdout).items():
        yield compared(label, f"{median(few):,.1f} to {median(many):,.1f}", many, few, LIMIT)
