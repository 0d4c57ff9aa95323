"""Taking a backup: the database as of one moment, and the files that it then named. No writer waits."""

from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import version
from io import BufferedWriter
from itertools import count
from pathlib import Path
from typing import Any, cast
from zipfile import ZipFile

import orjson
from django.conf import settings
from django.db import connection
from django.utils import timezone

from chatapp.backups import archive, folder, manifest, tables, uploads
from chatapp.backups.manifest import Manifest, Table
from chatapp.core.errors import Invalid, Unavailable
from chatapp.installation import schema
from chatapp.models import keys
from chatapp.models.transactions import reading

MOMENTS = 10
"""How often it begins anew because a file was deleted before it could be copied."""


@dataclass(frozen=True)
class Taken:
    manifest: Manifest
    missing: list[str]
    """Uploads that rows name and the storage lacks."""


def take(path: Path, *, with_uploads: bool = True) -> Taken:
    try:
        with archive.creating(path) as packed:
            taken = _fill(packed, with_uploads)
            _spare_earlier(path, taken.manifest)
            return taken
    except OSError as error:
        cause = error.strerror or error
        raise Unavailable(f"The backup {path} was not written: {cause}. Nothing was changed.") from error


def _spare_earlier(path: Path, new: Manifest) -> None:
    """A nightly job also runs after the data is lost, or without the server's environment."""
    if (earlier := archive.manifest_of(path)) is None:
        return
    if earlier.count("user") and not new.count("user"):
        found = "has no users"
    elif (earlier.database, new.database) == ("postgresql", "sqlite"):
        found = "is on SQLite, and that backup is from PostgreSQL"
    else:
        return
    raise Invalid(
        f"{path} holds {earlier.summary()}, and was left alone: the installation in {settings.DATA_DIR} "
        f"{found}. Use the server's CHATAPP_DATA_DIR and CHATAPP_DATABASE_URL, or name a new file."
    )


def _fill(packed: ZipFile, with_uploads: bool) -> Taken:
    copied: set[str] = set()
    missing: set[str] = set()
    for moment in count(1):
        with reading():
            state = schema.state()
            files = folder.files()  # Just after the moment: a rotation keeps the key before its own.
            wanted = uploads.named() if with_uploads else set()
            copied.update(name for name in sorted(wanted - copied) if uploads.pack(packed, name))
            # A file that has gone since this moment is not named at the next. One that is, was lost before.
            if wanted - copied - missing and moment < MOMENTS:
                missing = wanted - copied
                continue
            source = tables.database()
            dumped = [_dump(packed, source, name) for name in tables.names()]
            break
    for name, content in files.items():
        packed.writestr(manifest.FOLDER + name, content)
    made = Manifest(
        program=version("chatapp"),
        created_at=timezone.now(),
        database=connection.vendor,
        migrations=sorted(state.applied),
        secret_mark=keys.mark_of_secret(settings.SECRET_KEY),
        tables=dumped,
        uploads=sorted(wanted & copied),
        folder=sorted(files),
    )
    packed.writestr(manifest.MANIFEST, made.model_dump_json())
    return Taken(made, sorted(wanted - copied))


def _dump(packed: ZipFile, source: tables.Database, name: str) -> Table:
    table = Table(name=name, columns=source.columns(name), rows=0, last_id=source.last_id(name))
    member = cast(Any, packed.open(table.member, "w", force_zip64=True))
    written = 0
    with BufferedWriter(member, archive.BLOCK_BYTES) as lines, closing(source.rows(name)) as rows:
        for row in rows:
            lines.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
            written += 1
    table.rows = written
    return table
