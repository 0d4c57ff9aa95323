"""What `backup` and `restore` cost with many indexed messages, against a tenth as many.

The backup is always of SQLite. It is restored into the database that the run was given.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.commands import cost_of
from benchmarks.installation import installed
from benchmarks.report import Line, Row, compared

MOST_MEGABYTES = 200
TIMES_THE_COST = 12


def measure(database_url: str | None, messages: int) -> Iterator[Line]:
    backups, restores, sizes = [], [], []
    for count in (max(1, messages // 10), messages):
        with tempfile.TemporaryDirectory() as scratch:
            path, expected = Path(scratch, "backup.zip"), [f"{count:,} message"]
            with installed(None) as source:
                source.run_module("benchmarks.history", str(count), "0")
                backups.append(cost_of(source.env, ["backup", str(path)], expected))
                sizes.append(path.stat().st_size / 1e6)
            with installed(database_url) as target:
                restores.append(cost_of(target.env, ["restore", str(path)], expected))
    for name, (small, large) in {"Backup": backups, "Restore": restores}.items():
        yield f"{name}: {messages:,} messages in a file of {sizes[1]:,.0f} MB; and a tenth of them"
        peaks = f"{small.megabytes:.0f} to {large.megabytes:.0f}"
        yield Row("peak MB", peaks, target=str(MOST_MEGABYTES), met=large.megabytes < MOST_MEGABYTES)
        cpu = f"{small.cpu_seconds:.1f} to {large.cpu_seconds:.1f}"
        yield compared("CPU seconds", cpu, [large.cpu_seconds], [small.cpu_seconds], TIMES_THE_COST)
        yield Row("seconds", f"{small.seconds:.1f} to {large.seconds:.1f}")
