"""What the size of an installation costs the staff console's lists, its overview and its dashboard."""

import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from itertools import groupby
from statistics import median
from typing import Any

import orjson

from benchmarks.failure import Failure
from benchmarks.installation import USER, installed
from benchmarks.processes import ROOT
from benchmarks.report import Line, Row, compared

CONVERSATIONS = 100_000
LIMIT = 3


class Visitor:
    """A process that opens the pages of one installation, so that the two sizes can take turns."""

    def __init__(self, stack: ExitStack, env: Mapping[str, str]) -> None:
        command = [sys.executable, "-m", "benchmarks.console.visits"]
        self._process = stack.enter_context(
            subprocess.Popen(command, cwd=ROOT, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        )
        self.pages: list[list[str]] = self._read()

    def open(self, page: list[str]) -> tuple[float, int]:
        assert self._process.stdin
        self._process.stdin.write(orjson.dumps(page) + b"\n")
        self._process.stdin.flush()
        milliseconds, queries = self._read()
        return milliseconds, queries

    def _read(self) -> Any:
        assert self._process.stdout
        if not (line := self._process.stdout.readline()):
            raise Failure("Opening the console's pages failed.")
        return orjson.loads(line)


def measure(database_url: str | None, rounds: int) -> Iterator[Line]:
    sizes = CONVERSATIONS // 100, CONVERSATIONS
    yield f"Console: {sizes[0]:,} conversations against {sizes[1]:,}, of 10 messages; ms, median of {rounds}"
    with installed(database_url) as small, installed(database_url) as large, ExitStack() as stack:
        small.run_module("benchmarks.console.filling", str(sizes[0]))
        rate = float(large.run_module("benchmarks.console.filling", str(sizes[1])))
        yield Row("changes added up in a CPU second", f"{rate:,.0f}")
        yield from compare(Visitor(stack, small.env), Visitor(stack, large.env), rounds)


def compare(small: Visitor, large: Visitor, rounds: int) -> Iterator[Line]:
    for viewer, pages in groupby(large.pages, lambda page: page[0]):
        yield "  As a superuser:" if viewer == USER else "  As the administrator of a tenant with 70% of it:"
        for page in pages:
            # The first visit warms the caches.
            few, many = zip(
                *[(small.open(page), large.open(page)) for _ in range(rounds + 1)][1:], strict=True
            )
            times = [[milliseconds for milliseconds, _ in visits] for visits in (few, many)]
            label = page[1].removeprefix("/admin/").removeprefix("chatapp/").replace("/", "") or "overview"
            figure = f"{median(times[0]):,.0f} to {median(times[1]):,.0f}; {many[0][1]} queries "
            yield compared(f"{label} ", figure, times[1], times[0], LIMIT)
            if len({queries for _, queries in few + many}) > 1:
                yield Row("  its queries", f"{few[0][1]} to {many[0][1]}", target="the same", met=False)
