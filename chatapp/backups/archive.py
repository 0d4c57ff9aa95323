"""The backup's file: a ZIP archive whose comment is the SHA-256 of all that comes before the digest."""

import hashlib
import os
import stat
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pydantic import ValidationError

from chatapp.backups import folder, manifest
from chatapp.backups.manifest import FORMAT, MANIFEST, SIGNATURE, Manifest
from chatapp.core.errors import Invalid
from chatapp.core.text import shorten
from chatapp.installation import schema

MANIFEST_BYTES = 2**28
BLOCK_BYTES = 2**18
_COMMENT = b"sha256:"
_NO_COMMENT = bytes(2)
_DIGITS = 64
_FIRST_NAME_AT = 30
_UNREADABLE = (BadZipFile, zlib.error, EOFError, KeyError, NotImplementedError, RuntimeError, ValueError)


@contextmanager
def creating(path: Path) -> Iterator[ZipFile]:
    """The file appears under its name only when it is whole and on disk."""
    if path.exists() and not (path.is_file() and (not path.stat().st_size or _begins_as_backup(path))):
        raise Invalid(f"{path} exists and is not a backup, so it was left alone. Name a new file.")
    if path.exists() and not path.stat().st_mode & stat.S_IWUSR:  # A rename would not mind.
        raise Invalid(f"{path} is read-only, so it was left alone. Name a new file.")
    descriptor, draft = tempfile.mkstemp(".partial", f".{path.name[:100]}.", path.parent)
    try:
        with os.fdopen(descriptor, "w+b") as file:
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                archive.comment = _COMMENT + bytes(_DIGITS)
                archive.writestr(SIGNATURE, f"{FORMAT}\n", ZIP_STORED)
                yield archive
            digest = _digest(file)
            file.seek(-_DIGITS, os.SEEK_END)
            file.write(digest)
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
        folder.sync(path.parent)
    finally:
        Path(draft).unlink(missing_ok=True)


@contextmanager
def verified(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """Every byte has been read and found sound before this yields."""
    if not path.is_file():
        raise Invalid(f"{path} is not a file." if path.exists() else f"There is no file {path}.")
    foreign = Invalid(f"{path} is not a backup made by `chatapp backup`. If it is packed again, unpack it.")
    damaged = Invalid(f"{path} is damaged or cut short. Copy it again, or take another backup.")
    with path.open("rb") as file:
        try:
            archive = ZipFile(file)
            if SIGNATURE not in archive.namelist():
                raise BadZipFile
        except (*_UNREADABLE, OSError):
            raise damaged if _begins_as_backup(path) else foreign from None
        try:
            # One that was unpacked and packed again has no comment, and rests on its members' checksums.
            file.seek(-len(_NO_COMMENT), os.SEEK_END)
            if (archive.comment or file.read() != _NO_COMMENT) and archive.comment != _COMMENT + _digest(
                file
            ):
                raise damaged
            found = _manifest(path, archive)
            _check_names(path, archive, found)
            for name in found.members():
                with archive.open(name) as member:
                    while member.read(BLOCK_BYTES):
                        pass
        except (*_UNREADABLE, ValidationError):
            raise damaged from None
        yield archive, found


def manifest_of(path: Path) -> Manifest | None:
    """Unverified. None if it cannot be read."""
    with suppress(*_UNREADABLE, OSError), ZipFile(path) as archive:
        return _read_manifest(archive)
    return None


def _read_manifest(archive: ZipFile) -> Manifest:
    with archive.open(MANIFEST) as member:
        return Manifest.model_validate_json(member.read(MANIFEST_BYTES))


def _manifest(path: Path, archive: ZipFile) -> Manifest:
    with archive.open(SIGNATURE) as member:
        if (number := int(member.read(20))) > FORMAT:
            raise Invalid(f"{path} is in format {number}, from a newer chatapp. Restore it with that one.")
    found = _read_manifest(archive)
    if (state := schema.state_of(found.migrations)).unknown:
        raise Invalid(
            f"{path} is from a newer chatapp: this one does not know its migration "
            f"{shorten(schema.name_one(state), 100)}. Restore it with that one."
        )
    if not state.latest:
        raise BadZipFile
    return found


def _check_names(path: Path, archive: ZipFile, found: Manifest) -> None:
    names = [*(name.removesuffix("/") for name in archive.namelist()), *found.uploads]
    outside = [name for name in names if not manifest.stays_inside(name)]
    outside += [name for name in found.folder if not manifest.belongs_in_folder(name)]
    if outside:
        raise Invalid(f"{path} has a path that leads outside its place: {shorten(outside[0], 200)!r}.")


def _digest(file: IO[bytes]) -> bytes:
    left = file.seek(0, os.SEEK_END) - _DIGITS
    file.seek(0)
    digest = hashlib.sha256()
    while left > 0 and (block := file.read(min(left, BLOCK_BYTES))):
        digest.update(block)
        left -= len(block)
    return digest.hexdigest().encode()


def _begins_as_backup(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(_FIRST_NAME_AT + len(SIGNATURE))[_FIRST_NAME_AT:] == SIGNATURE.encode()
    return False
