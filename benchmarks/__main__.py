"""Measure the server against its targets, on loopback and in scratch folders. Takes some minutes.

Exits with 1 if a target is missed or an answer does not arrive whole.
To see where the time goes, run `python -m benchmarks.profile`.
"""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from benchmarks import report
from benchmarks.answers import SHAPES
from benchmarks.failure import exit_with
from benchmarks.installation import Installation, installed
from benchmarks.options import parser_for, positive
from benchmarks.parts import (
    backing_up,
    completions,
    console,
    finding,
    importing,
    ingest,
    length,
    members,
    memory,
    opening,
    recall,
    relay,
    replay,
    search,
    sidebar,
    sockets,
)
from benchmarks.quality.questions import SETS

PARTS = (
    "relay",
    "length",
    "members",
    "memory",
    "opening",
    "sockets",
    "replay",
    "completions",
    "sidebar",
    "console",
    "ingest",
    "search",
    "recall",
    "finding",
    "import",
    "backup",
)


def main() -> int:
    options = _options()
    print(f"{report.hardware()}; {'PostgreSQL (its CPU not counted)' if options.database_url else 'SQLite'}")
    print(report.HEADER, flush=True)
    verdicts = []
    with installed(options.database_url) as installation:
        for line in _lines(installation, options):
            print(line, flush=True)
            if isinstance(line, report.Row) and line.met is not None:
                verdicts.append(line.met)
    print(f"{sum(verdicts)} of {len(verdicts)} targets met. Every answer arrived whole.")
    return 0 if all(verdicts) else 1


def _options() -> Namespace:
    parser = parser_for("benchmarks", __doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="default: all")
    parser.add_argument(
        "--shapes", nargs="+", choices=SHAPES, default=[*SHAPES], help="for length; default: all"
    )
    parser.add_argument("--streams", type=positive, help="answers at once; default: 20, and 8 for length")
    parser.add_argument("--rounds", type=positive, help="default: 3, and 1 for length")
    parser.add_argument(
        "--corpus", type=Path, default=ingest.CORPUS, help="for ingest and recall; default: %(default)s"
    )
    parser.add_argument("--questions", choices=SETS, default=SETS[0], help="for recall; default: %(default)s")
    parser.add_argument(
        "--messages",
        type=positive,
        default=finding.MESSAGES,
        help="for finding and backup; default: %(default)s",
    )
    parser.add_argument(
        "--megabytes", type=positive, default=importing.MEGABYTES, help="for import; default: %(default)s"
    )
    return parser.parse_args()


def _lines(installation: Installation, options: Namespace) -> Iterator[report.Line]:
    if "relay" in options.parts:
        yield from relay.measure(installation, options.streams or 20, options.rounds or 3)
    if "length" in options.parts:
        yield from length.measure(installation, options.shapes, options.streams or 8, options.rounds or 1)
    if "members" in options.parts:
        yield from members.measure(installation, options.streams or 20, options.rounds or 3)
    if "memory" in options.parts:
        yield from memory.measure(installation, options.streams or 20)
    if "opening" in options.parts:
        yield from opening.measure(installation, options.rounds or 3)
    if "sockets" in options.parts:
        yield from sockets.measure(installation, options.rounds or 3)
    if "replay" in options.parts:
        yield from replay.measure(installation, options.rounds or 3)
    if "completions" in options.parts:
        yield from completions.measure(installation, options.streams or 20, options.rounds or 3)
    if "sidebar" in options.parts:
        yield from sidebar.measure(options.database_url, options.rounds or 3)
    if "console" in options.parts:
        yield from console.measure(options.database_url, options.rounds or 5)
    if "ingest" in options.parts:
        yield from ingest.measure(options.corpus, options.database_url, options.streams or 20)
    if "finding" in options.parts:
        yield from finding.measure(options.database_url, options.messages, options.rounds or 3)
    if "search" in options.parts:
        yield from search.measure(options.database_url, options.rounds or 3)
    if "import" in options.parts:
        yield from importing.measure(options.database_url, options.megabytes)
    if "backup" in options.parts:
        yield from backing_up.measure(options.database_url, options.messages)
    if "recall" in options.parts:
        yield from recall.measure(options.corpus, options.database_url, options.questions)


if __name__ == "__main__":
    exit_with(main)
