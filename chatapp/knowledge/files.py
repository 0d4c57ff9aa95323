"""Stored files. Their names are random, and no route serves them but through `downloads`."""

import hashlib
import logging
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Protocol
from uuid import uuid4

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import DatabaseError, transaction

from chatapp.core import limits, outages
from chatapp.core.errors import NotFound, TooLarge, Unavailable
from chatapp.models import Leftover
from chatapp.models.transactions import writing

logger = logging.getLogger(__name__)

PATIENCE_SECONDS = 300.0
"""How long work in the background waits for a storage that is down."""
RETRY_SECONDS = 2.0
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
        why = Unavailable(f"The file could not be stored: {error.strerror or error}.")
        raise outages.cause_of(error) or why from error


def _save(name: str, content: IO[bytes]) -> str:
    try:
        return default_storage.save(name, File(content))
    except BaseException:
        delete(name)
        raise


def open(name: str, *, patient: bool = False) -> IO[bytes]:
    deadline = time.monotonic() + patient * PATIENCE_SECONDS
    while True:
        try:
            return default_storage.open(name, "rb")
        except FileNotFoundError:
            raise NotFound(_GONE) from None
        except OSError as error:
            if _on_disk() or time.monotonic() >= deadline:
                raise Unavailable(f"The stored file cannot be read: {error.strerror}.") from error
        time.sleep(RETRY_SECONDS)


@contextmanager
def local_path(name: str, *, patient: bool = False) -> Iterator[Path]:
    """The file itself, or a copy if the storage is elsewhere."""
    if _on_disk():
        if not default_storage.exists(name):
            raise NotFound(_GONE)
        yield Path(default_storage.path(name))
    else:
        with open(name, patient=patient) as source, tempfile.NamedTemporaryFile() as copy:
            shutil.copyfileobj(source, copy)
            copy.flush()
            yield Path(copy.name)


def discard(name: str) -> None:
    """Delete it once the current transaction has committed."""
    transaction.on_commit(partial(delete, name))


def delete(name: str) -> None:
    """Now, or else when the storage is back."""
    if not try_to_delete(name):
        with suppress(DatabaseError), writing():
            Leftover.objects.create(document_id=uuid4(), file=name)


def try_to_delete(name: str) -> bool:
    try:
        default_storage.delete(name)
    except OSError as error:
        logger.warning("The stored file %s could not be deleted: %s", name, error)
        return False
    return True


def _on_disk() -> bool:
    return isinstance(default_storage, FileSystemStorage)
