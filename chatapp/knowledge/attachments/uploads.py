"""Storing an attachment, and finding it again. Another's is as one that does not exist."""

import base64
import io
import mimetypes
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet, Sum
from django.utils import timezone

from chatapp.accounts import guests
from chatapp.core import limits
from chatapp.core.errors import ChatError, Invalid, NotFound, RateLimited, TooLarge
from chatapp.core.text import clean, shorten
from chatapp.extraction import reader
from chatapp.knowledge import files, paths
from chatapp.models import Attachment, User
from chatapp.models.transactions import disconnected, writing

TYPES = ("log", "configuration", "stack trace", "error message", "file")
WHOLE_CHARS = 200_000
UNSENT_PER_USER = 50
BYTES_PER_USER = limits.USER_BYTES
KEEP_UNSENT = timedelta(days=1)
READ_AT_ONCE = 4
WAIT_SECONDS = 60

_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+(;[ -~]*)?", re.ASCII)
_EXTENSION_CHARS = 20
_readers = threading.BoundedSemaphore(READ_AT_ONCE)


def add(user: User, sent: Sequence["UploadedFile[Any]"], type: str = "file") -> Attachment:
    """Keep the one file of a request, if it can be read. An error begins with its name."""
    if len(sent) != 1:
        raise Invalid("file: send exactly one, with a file name, as multipart/form-data.")
    [file] = sent
    check_type(type)
    name = checked_name(file.name or "")
    stated = file.content_type or ""
    content_type = stated if is_media_type(stated) else "application/octet-stream"
    row = Attachment(user=user, name=name, type=type, content_type=content_type)
    with naming(name), deleting_on_failure([row]):
        files.check_size(file.size or 0)
        _check_room_to_wait(user)
        check_room(user, file.size or 0)
        with disconnected():
            store(row, file)
            with files.local_path(row.file) as path, _a_reader():
                _look_into(row, path)
        with writing():
            lock(user)
            _check_room_to_wait(user)
            check_room(user, row.size)
            row.save(force_insert=True)
    return row


def find(user: User, attachment_id: str | UUID, *, as_staff: bool = False) -> Attachment:
    """`as_staff` adds those that the user may read in the console."""
    rows = Attachment.objects.visible_to(user)
    if as_staff and user.is_staff:
        rows |= Attachment.objects.visible_in_console(user)
    return among(rows.defer("text"), attachment_id)


def among(rows: QuerySet[Attachment], attachment_id: str | UUID) -> Attachment:
    with suppress(Attachment.DoesNotExist, ValidationError):
        return rows.get(pk=attachment_id)
    shown = shorten(clean(str(attachment_id)), 80)
    raise NotFound(f"There is no attachment {shown}. An upload that is not sent is kept for a day.")


def remove(user: User, attachment_id: str | UUID) -> None:
    with writing():
        lock(user)
        if (row := find(user, attachment_id)).message_id:
            raise Invalid(f"{row.name}: it has been sent, and goes only with its conversation.")
        row.delete()


def remove_stale() -> None:
    stale = Attachment.objects.unsent().filter(kept_since__lt=timezone.now() - KEEP_UNSENT)
    for user in User.objects.filter(pk__in=stale.values("user")):
        with writing():
            lock(user)
            stale.filter(user=user).defer("text").delete()


def lock(user: User) -> None:
    """Whoever adds, sends or removes a user's attachments takes the user's row first."""
    if not User.objects.select_for_update(no_key=True).filter(pk=user.pk).values_list("pk"):
        raise NotFound("There is no such user.")


def store(row: Attachment, stream: files.Stream) -> None:
    stored = files.store(stream)
    row.file, row.size, row.sha256 = stored.name, stored.size, stored.sha256


def check_type(type: str) -> None:
    if type not in TYPES:
        raise Invalid(f"type: {shorten(repr(type), 80)} is unknown. Use one of: {', '.join(TYPES)}.")


def is_media_type(text: str) -> bool:
    return len(text) <= limits.NAME_CHARS and bool(_MEDIA_TYPE.fullmatch(text))


def checked_name(name: str) -> str:
    """Without folders. One that is too long is cut before its extension, which says how to read it."""
    name = paths.normalise(name[-limits.PATH_CHARS :]).rpartition("/")[2]
    if len(name) <= limits.NAME_CHARS:
        return name
    return f"{name[: limits.NAME_CHARS - _EXTENSION_CHARS - 1]}…{name[-_EXTENSION_CHARS:]}"


def check_room(user: User, more: int) -> None:
    guests.refuse(user)
    if user.attachments.aggregate(held=Sum("size", default=0))["held"] + more > BYTES_PER_USER:
        raise TooLarge(
            f"A user's attachments hold up to {BYTES_PER_USER / 2**20:,g} MB. Delete a conversation first."
        )


@contextmanager
def naming(name: str) -> Iterator[None]:
    try:
        yield
    except ChatError as error:
        raise type(error)(f"{name}: {error.message}") from None


@contextmanager
def deleting_on_failure(rows: Sequence[Attachment]) -> Iterator[None]:
    """For rows whose files are stored before they are."""
    try:
        yield
    except Exception:
        for row in rows:
            # What failed may have come after the commit.
            if row.file and not Attachment.objects.filter(pk=row.pk).exists():
                for name in row.stored_names:
                    files.delete(name)
        raise


def _check_room_to_wait(user: User) -> None:
    if user.attachments.unsent().count() >= UNSENT_PER_USER:
        raise RateLimited(f"{UNSENT_PER_USER} uploads are not sent yet. Send or remove some first.")


@contextmanager
def _a_reader() -> Iterator[None]:
    if not _readers.acquire(timeout=WAIT_SECONDS):
        raise RateLimited("The server is reading too many files. Try again in a moment.")
    try:
        yield
    finally:
        _readers.release()


def _look_into(row: Attachment, path: Path) -> None:
    if not row.size:
        raise Invalid("The file is empty.")
    by_name = mimetypes.guess_type(f"file{Path(row.name).suffix}")[0] or ""
    if image := reader.picture(path):
        row.picture = files.store(io.BytesIO(base64.b64decode(image.base64))).name
        row.picture_type = image.media_type
    elif by_name.startswith("image/") and by_name != "image/svg+xml":
        raise Invalid("It is not a PNG, JPEG, GIF or WebP picture.")
    elif len(text := reader.peek(path, row.name, WHOLE_CHARS + 1)) <= WHOLE_CHARS:
        row.text = clean(text)
