"""Stored files. Their names are random, and no route serves them but through `downloads`."""

import hashlib
import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Protocol
from uuid import uuid4

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import transaction

from chatapp.core import limits
from chatapp.core.errors import NotFound, TooLarge, Unavailable

logger = logging.getLogger(__name__)

_BLOCK_BYTES = 2**18
_GONE = "The stored file is missing. Add it again."


class Stream(Protocol):
    def read(self, size: int, /) -> bytes: ...


@dataclass(frozen=True)
class Stored:
    name: str
    size: int
    sha256: str


def check_size(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise TooLarge(f"The file is larger than {limits.FILE_BYTES / 2**20:g} MB.")


def store(stream: Stream) -> Stored:
    """Not to be called in a transaction, which the copying would hold open."""
    key = uuid4().hex
    digest = hashlib.sha256()
    try:
        # Measured before the storage sees it, so that a refusal leaves nothing there.
        with tempfile.SpooledTemporaryFile(4 * _BLOCK_BYTES) as copy:
            while block := stream.read(_BLOCK_BYTES):
                check_size(copy.tell() + len(block))
                digest.update(block)
                copy.write(block)
            size = copy.tell()
            return Stored(_save(f"{key[:2]}/{key}", copy), size, digest.hexdigest())
    except OSError as error:
        raise Unavailable(f"The file could not be stored: {error.strerror or error}.") from error


def _save(name: str, content: IO[bytes]) -> str:
    try:
        return default_storage.save(name, File(content))
    except BaseException:
        delete(name)
        raise


def open(name: str) -> IO[bytes]:
    try:
        return default_storage.open(name, "rb")
    except FileNotFoundError:
        raise NotFound(_GONE) from None


@contextmanager
def local_path(name: str) -> Iterator[Path]:
    """The file itself, or a copy if the storage is elsewhere."""
    if isinstance(default_storage, FileSystemStorage):
        if not default_storage.exists(name):
            raise NotFound(_GONE)
        yield Path(default_storage.path(name))
    else:
        with open(name) as source, tempfile.NamedTemporaryFile() as copy:
            shutil.copyfileobj(source, copy)
            copy.flush()
            yield Path(copy.name)


def discard(name: str) -> None:
    """Delete it once the current transaction has committed."""
    transaction.on_commit(partial(delete, name))


def delete(name: str) -> None:
    try:
        default_storage.delete(name)
    except OSError as error:
        logger.warning("The stored file %s could not be deleted: %s", name, error)
