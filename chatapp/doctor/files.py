"""The disk, and the storage of uploads."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings
from django.core.files.storage import FileSystemStorage, storages

from chatapp.api.readiness import FULL_BYTES, LOW_BYTES
from chatapp.doctor.database import Found
from chatapp.doctor.findings import Finding, fail, ok, warn
from chatapp.installation import agreement

_MAKE_ROOM = "Delete old backups or other files there, or make the disk larger."


def disk(folder: Path) -> Iterator[Finding]:
    nearest = next(path for path in (folder, *folder.parents) if os.access(path, os.F_OK))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        yield fail(
            f"The data folder cannot be written: {nearest} is no folder that this user may change.",
            "Run chatapp as its owner, or choose another with CHATAPP_DATA_DIR.",
        )
        return
    free = shutil.disk_usage(nearest).free
    if free < FULL_BYTES:
        yield fail(f"The disk of {folder} is full.", _MAKE_ROOM)
    elif free < LOW_BYTES:
        yield warn(f"Only {free / 2**20:.0f} MiB are free for {folder}.", _MAKE_ROOM)
    else:
        yield ok(f"{free / 2**30:,.1f} GiB are free.")


def uploads(found: Found) -> Iterator[Finding]:
    in_folder = isinstance(storages["default"], FileSystemStorage)
    if in_folder and not Path(settings.MEDIA_ROOT).exists():  # A trial would make it.
        yield ok("Their folder is made with the first.")
    elif problem := agreement.storage_problem():
        yield fail(problem)
        return
    else:
        yield ok(f"A file was written, read and deleted in {settings.MEDIA_ROOT if in_folder else 'S3'}.")
    if found.is_readable:
        yield from map(warn, agreement.file_problems())
