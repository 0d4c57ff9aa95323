"""How often a search finds the answering passage, and which questions are deflected."""

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import orjson

from benchmarks.failure import Failure
from benchmarks.installation import installed
from benchmarks.processes import ROOT
from benchmarks.quality import questions
from benchmarks.report import Line, Row

ANSWERABLE = ("paraphrase", "exact")
UNANSWERABLE = ("off_topic", "near_topic")
ALSO_ANSWERABLE = ("follow_up", "in_handbook", "in_translation")
ALSO_UNANSWERABLE = ("change_of_topic", "not_in_handbook", "not_in_translation", "greeting")


@dataclass(frozen=True)
class Outcomes:
    kinds: Sequence[str]
    each: Sequence[Mapping[str, bool]]

    def of(self, what: str, kinds: Sequence[str]) -> list[bool]:
        return [outcome[what] for kind, outcome in zip(self.kinds, self.each, strict=True) if kind in kinds]

    def rows(self, label: str, what: str, kinds: Sequence[str], *apart: str) -> Iterator[Row]:
        """Those kinds together, then each alone, then those that are counted apart."""
        yield Row(label, _share(self.of(what, kinds)))
        for kind in (*kinds, *apart):
            yield Row(
                f"  {'of these' if kind in kinds else 'besides'}, {kind.replace('_', ' ')}",
                _share(self.of(what, [kind])),
            )


def measure(corpus: Path, database_url: str | None, name: str) -> Iterator[Line]:
    if not (files := questions.documents(corpus)):
        yield f"Recall: not measured, as {corpus} lacks its documents. Install python3.11-doc."
        return
    yield f"Recall: the model-labelled set `{name}`, on {len(files)} files of Python's documentation"
    with installed(database_url) as installation, tempfile.TemporaryDirectory() as folder:
        for file in files:
            copy = folder / file.relative_to(corpus)
            copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(file, copy)
        for collection, source in {questions.MANUAL: Path(folder), **questions.SMALL}.items():
            output = _run(installation.env, "manage.py", "ingest", str(source), "--collection", collection)
            if alone := re.search("Full text serves alone.*", output):
                yield f"  not measured. {alone[0]}"
                return
        yield from rows(installation.env, name)


def rows(env: Mapping[str, str], name: str) -> Iterator[Row]:
    words, both = _ask({**env, "CHATAPP_EMBEDDING_MODEL": "off"}, name), _ask(env, name)
    ways = {"full text": (words, "found"), "vectors": (both, "found by meaning"), "hybrid": (both, "found")}
    for way, (outcomes, what) in ways.items():
        yield from outcomes.rows(f"recall@5, {way}", what, ANSWERABLE, "follow_up")
    *alone, fused = (sum(outcomes.of(what, ANSWERABLE)) for outcomes, what in ways.values())
    yield Row(
        "the better one against hybrid", "", f"{max(alone) / max(fused, 1):.2f}x", "1x", fused >= max(alone)
    )
    for way, outcomes in {"hybrid": both, "full text": words}.items():
        yield from outcomes.rows(f"{way}: answer in the prompt", "given", ANSWERABLE, "follow_up")
        yield from outcomes.rows(f"{way}: wrongly deflected", "deflected", ANSWERABLE, *ALSO_ANSWERABLE)
        yield from outcomes.rows(f"{way}: wrongly passed", "passed", UNANSWERABLE, *ALSO_UNANSWERABLE)


def _ask(env: Mapping[str, str], name: str) -> Outcomes:
    kinds = [question.kind for question in questions.load(name)]
    return Outcomes(kinds, orjson.loads(_run(env, "-m", "benchmarks.quality", name)))


def _run(env: Mapping[str, str], *arguments: str) -> str:
    result = subprocess.run([sys.executable, *arguments], cwd=ROOT, env=env, capture_output=True, text=True)
    if result.returncode:
        raise Failure(f"{' '.join(arguments)}: {result.stderr}")
    return result.stdout


def _share(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)}, {sum(outcomes) / len(outcomes):.0%}"
