"""What `chatapp ingest` costs on a real corpus, and what it does to answers that stream beside it."""

import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from benchmarks import doors, load
from benchmarks.answers import Answer
from benchmarks.failure import Failure
from benchmarks.installation import Installation, installed
from benchmarks.processes import ROOT
from benchmarks.report import Line, Row, compared

CORPUS = Path("/usr/share/doc/python3.11/html/_sources")
"""Debian's python3.11-doc."""
TIMES_THE_COST, TIMES_THE_MEMORY = 12, 1.5
EMBEDDED_BYTES = 250_000
MOST_GAP_MS = 500
PATIENCE_SECONDS = 900
_WORDS_ONLY = {"CHATAPP_EMBEDDING_MODEL": "off"}


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def measure(corpus: Path, database_url: str | None, streams: int) -> Iterator[Line]:
    files = sorted(file for file in corpus.rglob("[!.]*") if file.is_file() and file.stat().st_size)
    if len(files) < 10:
        yield f"Ingest: not measured, as {corpus} holds no corpus. Install python3.11-doc, or give --corpus."
        return
    files.sort(key=lambda file: file.stat().st_size)
    whole = files[: len(files) // 10 * 10]
    tenth = whole[4::10]  # By size, so that it holds about a tenth of the bytes too.
    yield "Ingest: " + ", and ".join(
        f"{len(each)} files of {_megabytes(each):.1f} MB" for each in (tenth, whole)
    )
    with tempfile.TemporaryDirectory(prefix="chatapp-benchmark-") as scratch:
        with _words_only(database_url) as installation:
            small = _ingest(installation.env, _copied(tenth, Path(scratch, "tenth")))
        with _words_only(database_url) as installation:
            folder = _copied(whole, Path(scratch, "whole"))
            large, again = (_ingest(installation.env, folder) for _ in range(2))
            yield from _text_rows(whole, small, large, again)
            yield from _beside(installation, folder, streams, "text")
        sample = _sample(files)
        with installed(database_url) as installation:
            yield from _vectors(installation, _copied(sample, Path(scratch, "sample")), sample, streams)


@contextmanager
def _words_only(database_url: str | None) -> Iterator[Installation]:
    with installed(database_url) as installation:
        yield replace(installation, env={**installation.env, **_WORDS_ONLY})


def _text_rows(files: Sequence[Path], small: Cost, large: Cost, again: Cost) -> Iterator[Row]:
    yield Row(
        "text: files and MB a second",
        f"{len(files) / large.seconds:.1f}, {_megabytes(files) / large.seconds:.2f}",
    )
    for label, few, many, limit in [
        ("seconds", small.seconds, large.seconds, TIMES_THE_COST),
        ("CPU seconds", small.cpu_seconds, large.cpu_seconds, TIMES_THE_COST),
        ("peak MB, all processes", small.megabytes, large.megabytes, TIMES_THE_MEMORY),
    ]:
        yield compared(f"text: {label}", f"{few:.1f} to {many:.1f}", [many], [few], limit)
    yield Row("text: seconds, nothing changed", f"{again.seconds:.1f}")


def _vectors(installation: Installation, folder: Path, files: Sequence[Path], streams: int) -> Iterator[Line]:
    # The first fetches the model if need be. The second leaves the third nothing to do but embed.
    first = _ingest(installation.env, next(folder.iterdir()), "first")
    if alone := re.search("Full text serves alone.*", first.output):
        yield f"  vectors: not measured. {alone[0]}"
        return
    _ingest({**installation.env, **_WORDS_ONLY}, folder)
    cost = _ingest(installation.env, folder)
    size = 1000 * _megabytes(files)
    yield Row(f"vectors: kB a second, of {size:.0f}", f"{size / cost.seconds:.1f}")
    yield Row("vectors: seconds, CPU seconds", f"{cost.seconds:.1f}, {cost.cpu_seconds:.1f}")
    yield Row("vectors: peak MB, all processes", f"{cost.megabytes:.1f}")
    yield from _beside(installation, folder, streams, "vectors")


def _beside(installation: Installation, folder: Path, streams: int, label: str) -> Iterator[Row]:
    with installation.serve() as server, ThreadPoolExecutor(1) as thread:
        door = doors.api(server, installation)
        load.warm_up(door, streams)
        alone = load.run(door, Answer(), streams).longest_gap_seconds
        ingest = thread.submit(_ingest, installation.env, folder, "beside")
        beside = 0.0
        while not ingest.done():
            beside = max(beside, load.run(door, Answer(), streams).longest_gap_seconds)
        ingest.result()
    yield Row(f"{streams} streams alone: longest gap, ms", f"{1000 * alone:.0f}")
    met = 1000 * beside <= MOST_GAP_MS
    yield Row(f"beside {label}: longest gap, ms", f"{1000 * beside:.0f}", target=str(MOST_GAP_MS), met=met)


def _ingest(env: Mapping[str, str], path: Path, collection: str = "corpus") -> Cost:
    command = [sys.executable, "manage.py", "ingest", str(path), "--collection", collection]
    began, peak, cpu = time.monotonic(), 0, dict[int, float]()
    with (
        tempfile.TemporaryFile("w+") as log,
        psutil.Popen(command, cwd=ROOT, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as process,
    ):
        try:
            while process.poll() is None and time.monotonic() - began < PATIENCE_SECONDS:
                with suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(each.memory_info().rss for each in family))
                    cpu |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
                time.sleep(0.05)
        finally:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        log.seek(0)
        output = log.read()
    # A corpus may hold files that cannot be read, so the exit status says too little.
    if not re.search(rf"^{collection}: .*(new|unchanged)", output, re.MULTILINE):
        raise Failure(f"ingest: {output[-2000:]}")
    return Cost(time.monotonic() - began, sum(cpu.values()), peak / 1e6, output)


def _sample(files: Sequence[Path]) -> list[Path]:
    """Embedding them all would take most of an hour on a small machine."""
    chosen: list[Path] = []
    for file in random.Random(0).sample(files, len(files)):
        if 1e6 * _megabytes([*chosen, file]) <= EMBEDDED_BYTES:
            chosen.append(file)
    return chosen or [files[0]]


def _copied(files: Sequence[Path], folder: Path) -> Path:
    folder.mkdir()
    for number, file in enumerate(files):
        shutil.copyfile(file, folder / f"{number}-{file.name}")
    return folder


def _megabytes(files: Sequence[Path]) -> float:
    return sum(file.stat().st_size for file in files) / 1e6
