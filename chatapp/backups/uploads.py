"""The uploaded files of a backup: those that its rows name, in whichever storage."""

import logging
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from zipfile import ZipFile

from django.core.files import File
from django.core.files.storage import default_storage

from chatapp.backups import tables
from chatapp.backups.archive import BLOCK_BYTES
from chatapp.backups.manifest import UPLOADS

logger = logging.getLogger(__name__)

COLUMNS = ("file", "picture")
"""By these names a column that holds a stored file's name is found, at any migration."""
_ERASED = "chatapp_leftover"


def named() -> set[str]:
    return tables.values((t, c) for t, c in tables.every_column() if c in COLUMNS and t != _ERASED)


def left_over() -> set[str]:
    """Erased, but not yet deleted."""
    return tables.values((t, c) for t, c in tables.every_column() if c in COLUMNS and t == _ERASED)


def pack(archive: ZipFile, name: str) -> bool:
    """Returns whether the storage has it."""
    try:
        source = default_storage.open(name, "rb")
    except FileNotFoundError:
        return False
    with source, archive.open(UPLOADS + name, "w", force_zip64=True) as member:
        shutil.copyfileobj(source, member, BLOCK_BYTES)
    return True


@contextmanager
def unpacked(archive: ZipFile, names: Iterable[str]) -> Iterator[list[str]]:
    """Gives the names that were new to the storage. Those still listed after a failure are deleted again.

    Names are random and a file never changes, so these cannot harm the installation that is there.
    """
    added: list[str] = []
    try:
        for name in names:
            if (checksum := _checksum(name)) == (info := archive.getinfo(UPLOADS + name)).CRC:
                continue
            if checksum is None:
                added.append(name)
            else:
                default_storage.delete(name)  # It is damaged, or half written by a restore that was killed.
            with archive.open(info) as member:
                default_storage.save(name, File(member))
        yield added
    except BaseException:
        delete(added)
        raise


def delete(names: Iterable[str]) -> None:
    try:
        for name in names:
            default_storage.delete(name)
    except OSError as error:
        logger.warning("Some stored files that nothing names could not be deleted: %s", error)


def _checksum(name: str) -> int | None:
    checksum = 0
    try:
        with default_storage.open(name, "rb") as file:
            while block := file.read(BLOCK_BYTES):
                checksum = zlib.crc32(block, checksum)
    except FileNotFoundError:
        return None
    return checksum
