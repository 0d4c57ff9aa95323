"""A search among 100,000 chunks, against a bare NumPy scan plus a bare full-text query."""

import subprocess
import sys
from collections.abc import Iterator, Mapping
from statistics import median

import orjson

from benchmarks.failure import Failure
from benchmarks.installation import installed
from benchmarks.processes import ROOT, serving
from benchmarks.report import Line, Row, compared, spread

CHUNKS = 100_000
RATIO = 3


def measure(database_url: str | None, rounds: int) -> Iterator[Line]:
    yield f"Search: {CHUNKS:,} synthetic chunks; ms a search, its query embedded by a mock endpoint"
    # An installation of its own: the other parts are not to carry this index.
    with installed(database_url) as installation, serving("-m", "benchmarks.mock_embeddings") as endpoint:
        model = {"CHATAPP_EMBEDDING_BASE_URL": f"{endpoint.url}/v1", "CHATAPP_EMBEDDING_MODEL": "random"}
        env = {**installation.env, **model}
        _run(env, "build", CHUNKS)
        figures = orjson.loads(_run(env, "time", rounds))
    scans, queries, searches = figures["scan"], figures["fulltext"], figures["search"]
    bare = [scan + query for scan, query in zip(scans, queries, strict=True)]
    yield Row("bare NumPy scan", spread(scans))
    yield Row("bare full-text query", spread(queries))
    yield compared(f"search, with {figures['by']}", spread(searches), searches, bare, RATIO)
    yield Row("the process's first search", f"{figures['cold']:,.0f}")
    yield Row("the first after a change", f"{median(figures['changed']):,.0f}")
    yield Row("memory that searching added, MB", f"{figures['megabytes']:,.0f}")


def _run(env: Mapping[str, str], step: str, number: int) -> str:
    command = [sys.executable, "-m", "benchmarks.searching", step, str(number)]
    result = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    if result.returncode:
        raise Failure(f"The search's step {step!r} failed: {result.stderr}")
    return result.stdout
