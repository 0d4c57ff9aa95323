"""Keeping what a restore replaces."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, OperationalError, connection

from chatapp.backups import folder, replacing, tables, taking, uploads
from chatapp.backups.manifest import SECRET
from chatapp.core.errors import Invalid, Unavailable
from chatapp.installation import schema

_KIND = "before-restore"
_STARTED_AT = time.time()
_STARTING_SECONDS = 60


@dataclass
class Replaced:
    place: Path | None = None
    """A backup, or a folder with the files as they were."""
    uploads: set[str] = field(default_factory=set)
    """Those that may go, unless the restored rows name them too."""
    is_gone: bool = False


@contextmanager
def keeping(incoming: dict[str, bytes], *, discard: bool) -> Iterator[Replaced]:
    """If the restore fails before anything `is_gone`, the copy is removed again."""
    replaced = Replaced()
    try:
        _keep(replaced, incoming, discard)
        if replaced.place:
            folder.give_to_owner(replaced.place)
        yield replaced
    finally:
        if replaced.place and not replaced.is_gone:
            shutil.rmtree(replaced.place, ignore_errors=True)
            replaced.place.unlink(missing_ok=True)


def _keep(replaced: Replaced, incoming: dict[str, bytes], discard: bool) -> None:
    try:
        if connection.vendor == "sqlite":
            replacing.refuse_if_open()
        if not schema.state().latest:
            if "auth_user" in tables.own():  # Which chatapp never has.
                raise Invalid("The database holds another program's tables. Give chatapp one of its own.")
            if not discard and _has_files_to_lose(incoming):
                _keep_files(replaced)
            return
        named = uploads.named() | uploads.left_over()
        if not discard:
            replaced.place = folder.place_for(_KIND, ".zip")
            try:
                taking.take(replaced.place)
            except Unavailable as error:
                cause = getattr(error.__cause__, "strerror", None) or error.message
                raise Unavailable(
                    f"What the restore would replace could not be kept in {replaced.place.parent}: {cause}. "
                    "To restore without keeping it, add --discard."
                ) from error
        replaced.uploads = named
    except DatabaseError as error:
        if connection.vendor != "sqlite" or _may_pass(error):
            raise
        connection.close()
        if not discard:  # It is damaged, which is what a backup is for.
            replacing.keep_files(_keep_files(replaced))


def _keep_files(replaced: Replaced) -> Path:
    replaced.place = folder.place_for(_KIND)
    replaced.place.mkdir(mode=0o700)
    folder.write(replaced.place, folder.files())
    return replaced.place


def _has_files_to_lose(incoming: dict[str, bytes]) -> bool:
    """The database is new, but the folder's keys may open another."""
    present = folder.files()
    if SECRET in present and _is_unused(settings.DATA_DIR / SECRET):
        del present[SECRET]
    return any(incoming.get(name) != content for name, content in present.items())


def _is_unused(secret: Path) -> bool:
    """Every command makes one if there is none, and so has this one."""
    beside_a_database = connection.vendor != "sqlite" and any(secret.parent.glob("*.sqlite3"))
    return secret.stat().st_mtime > _STARTED_AT - _STARTING_SECONDS and not beside_a_database


def _may_pass(error: DatabaseError) -> bool:
    return isinstance(error, OperationalError) and any(
        cause in str(error) for cause in ("locked", "full", "readonly", "unable to open")
    )
