"""A search among 1,000,000 messages, against one among few and against a bare scan."""

import subprocess
import sys
from collections.abc import Iterator

import orjson

from benchmarks.failure import Failure
from benchmarks.installation import installed
from benchmarks.processes import ROOT
from benchmarks.report import Line, Row, compared, spread

MESSAGES = 1_000_000
AMONG_OTHERS = 1.5
AGAINST_SCAN = 0.25


def measure(database_url: str | None, messages: int, rounds: int) -> Iterator[Line]:
    yield f"Finding: {messages:,} synthetic messages, 1% a small user's; ms for 20 hits with snippets"
    with installed(database_url) as installation:
        command = [sys.executable, "-m", "benchmarks.history", str(messages), str(rounds)]
        result = subprocess.run(command, cwd=ROOT, env=installation.env, capture_output=True, text=True)
    if result.returncode:
        raise Failure(f"Searching messages failed: {result.stderr}")
    figures = orjson.loads(result.stdout)
    alone, among, large, scan = (figures[name] for name in ("alone", "among", "large", "scan"))
    yield Row(
        "the plan uses the index, and no scan", "yes" if figures["indexed"] else "no", met=figures["indexed"]
    )
    yield from (f"    {line}" for line in figures["plan"])
    yield Row("the small user, alone", spread(alone))
    yield compared("the small user, among all", spread(among), among, alone, AMONG_OTHERS)
    yield Row("bare scan for one word", spread(scan))
    yield compared("the user who has the other 99%", spread(large), large, scan, AGAINST_SCAN)
    yield Row("the same, for the commonest word", spread(figures["common"]))
    yield Row("messages indexed a second", f"{figures['rate']:,.0f}")
