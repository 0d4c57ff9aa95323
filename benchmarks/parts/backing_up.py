"""What `restore` and `backup` cost with many indexed messages, against a tenth as many.

Storing that many one by one would take longer than all the rest, so a small backup's rows are multiplied.
"""

import tempfile
from collections.abc import Iterator
from hashlib import md5
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import orjson

from benchmarks.commands import cost_of
from benchmarks.installation import installed
from benchmarks.report import Line, Row, compared

MOST_MEGABYTES = 200
TIMES_THE_COST = 12
SEED_MESSAGES = 5_000
_IDS = {
    "chatapp_conversation": ["id"],
    "chatapp_message": ["id", "conversation_id"],
    "chatapp_entry": ["id", "subject_id", "conversation_id"],
}


def measure(database_url: str | None, messages: int) -> Iterator[Line]:
    fewer = max(1, messages // SEED_MESSAGES // 10)
    restores, backups = [], []
    with tempfile.TemporaryDirectory() as scratch:
        seed, path = Path(scratch, "seed.zip"), Path(scratch, "backup.zip")
        with installed(None) as source:
            source.run_module("benchmarks.history", str(SEED_MESSAGES), "0")
            cost_of(source.env, ["backup", str(seed)], [f"{SEED_MESSAGES:,} messages"])
        for copies in (fewer, 10 * fewer):
            _multiply(seed, copies, path)
            count = f"{copies * SEED_MESSAGES:,} messages"
            with installed(database_url) as installation:
                restores.append(cost_of(installation.env, ["restore", str(path)], [count]))
                backups.append(cost_of(installation.env, ["backup", str(path)], [count]))
        size = path.stat().st_size / 1e6
    for name, (small, large) in {"Backup": backups, "Restore": restores}.items():
        yield f"{name}: {count} in a file of {size:,.0f} MB; and a tenth of them"
        peaks = f"{small.megabytes:.0f} to {large.megabytes:.0f}"
        yield Row("peak MB", peaks, target=str(MOST_MEGABYTES), met=large.megabytes < MOST_MEGABYTES)
        cpu = f"{small.cpu_seconds:.1f} to {large.cpu_seconds:.1f}"
        yield compared("CPU seconds", cpu, [large.cpu_seconds], [small.cpu_seconds], TIMES_THE_COST)
        yield Row("seconds", f"{small.seconds:.1f} to {large.seconds:.1f}")


def _multiply(seed: Path, copies: int, path: Path) -> None:
    with ZipFile(seed) as old, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as new:
        manifest = orjson.loads(old.read("manifest.json"))
        many = {f"tables/{t['name']}.jsonl": t for t in manifest["tables"] if t["name"] in _IDS}
        for name in old.namelist()[:-1]:  # The manifest is the last.
            with new.open(name, "w", force_zip64=True) as member:
                if table := many.get(name):
                    table["rows"] *= copies
                    member.writelines(_copy(old.read(name), table, number) for number in range(copies))
                else:
                    member.write(old.read(name))
        new.writestr("manifest.json", orjson.dumps(manifest))


def _copy(lines: bytes, table: dict[str, Any], number: int) -> bytes:
    """With ids of its own, which are as scattered as real ones."""
    places = [table["columns"].index(column) for column in _IDS[table["name"]]]
    rows = [orjson.loads(line) for line in lines.splitlines()]
    for row in rows:
        for place in places:
            if isinstance(row[place], int):
                row[place] += number * 2 * SEED_MESSAGES
            else:
                row[place] = md5(f"{number}{row[place]}".encode()).hexdigest()
    return b"".join(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows)
