"""The pictures and files of a supplied history, as uploads."""

import base64
import binascii
import mimetypes
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial

from django.core.files.uploadedfile import SimpleUploadedFile

from chatapp.core import limits
from chatapp.core.errors import ChatError, Invalid, TooLarge
from chatapp.knowledge.attachments import uploads
from chatapp.models import User
from chatapp.models.transactions import borrow, borrow_on
from chatapp.runs.supplied.history import Asked, File, Said
from chatapp.tools.web import fetch

# A file is read in a child process, which must not hold up one of the threads that runs share.
_readers = ThreadPoolExecutor(2, thread_name_prefix="supplied")


@asynccontextmanager
async def uploaded(user: User, history: Sequence[Said]) -> AsyncIterator[list[Said]]:
    """Only the latest are kept, as a model is shown no more. They are removed again if the block fails."""
    stored: list[str] = []
    ready: list[Said] = []
    try:
        for said in reversed(history):
            if isinstance(said, Asked) and said.files:
                said = await _with_uploads(user, said, stored)
            ready.append(said)
        yield ready[::-1]
    except Exception:
        for key in stored:
            with suppress(ChatError):
                await borrow(uploads.remove, user, key)
        raise


async def _with_uploads(user: User, asked: Asked, stored: list[str]) -> Asked:
    if len(asked.files) > limits.ATTACHMENTS:
        raise TooLarge(f"messages: one holds up to {limits.ATTACHMENTS} images and files.")
    if len(stored) + len(asked.files) > limits.ATTACHMENTS:
        notes = [f"[{file.name} was left out.]" for file in asked.files]
        return Asked("\n".join([*notes, asked.text]))
    for file in asked.files:
        with uploads.naming(file.name):
            content_type, body = await _read(user, file)
        name = file.name if "." in file.name else file.name + (mimetypes.guess_extension(content_type) or "")
        sent = SimpleUploadedFile(uploads.checked_name(name), body, content_type)
        stored.append(str((await borrow_on(_readers, partial(uploads.add, user, [sent]))).id))
    return replace(asked, uploads=tuple(stored[-len(asked.files) :]))


async def _read(user: User, file: File) -> tuple[str, bytes]:
    if file.url[:5].lower() != "data:":
        page = await fetch.get(file.url, user.tenant_id)
        return page.content_type.partition(";")[0], page.body
    about, _, data = file.url[5:].partition(",")
    with suppress(binascii.Error, ValueError):
        if about.endswith(";base64"):
            return about.partition(";")[0], base64.b64decode("".join(data.split()) + "==")
    raise Invalid("A data: URL must be of the form data:TYPE;base64,DATA.")
