"""A user's conversations as a file. Memory follows the largest conversation, not the size of the file."""

import io
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext as _

from chatapp import audit
from chatapp.conversations import queries
from chatapp.conversations.export import FORMAT, VERSION
from chatapp.core import jsontext
from chatapp.core.errors import Invalid, NotFound
from chatapp.knowledge import files
from chatapp.models import Attachment, Conversation, User
from chatapp.porting import markdown, reader
from chatapp.porting.record import Record

CONVERSATIONS = "conversations.json"
ATTACHMENTS = "attachments"
_BLOCK_BYTES = 2**18


@dataclass(frozen=True)
class Export:
    name: str
    content_type: str
    blocks: Iterator[bytes]
    """Nothing of the database is held between them, so each may be asked for from another thread."""


def one(user: User, conversation_id: str | UUID, format: str, *, by_command: bool = False) -> Export:
    conversation = queries.find(user, conversation_id)
    if format not in ("markdown", "json", "zip"):
        raise Invalid(_("format: use markdown, json or zip."))
    audit.record(None if by_command else user, "conversation.exported", conversation, format=format)
    name = slugify(conversation.title, allow_unicode=True)[:60] or "conversation"
    if format == "markdown":
        text = markdown.document(reader.branch(conversation.id))
        return Export(f"{name}.md", "text/markdown; charset=utf-8", iter([text.encode()]))
    return _whole_trees(user, [conversation.id], name, format)


def everything(user: User, format: str, *, by_command: bool = False) -> Export:
    if format not in ("json", "zip"):
        raise Invalid(_("format: use json or zip. Only one conversation can be exported as Markdown."))
    ids = Conversation.objects.visible_to(user).order_by("created_at", "id").values_list("pk", flat=True)
    audit.record(None if by_command else user, "conversations.exported", user, format=format, count=len(ids))
    return _whole_trees(user, list(ids), f"chatapp-{timezone.now():%Y-%m-%d}", format)


def _whole_trees(user: User, ids: list[UUID], name: str, format: str) -> Export:
    blocks = _zip(user, ids) if format == "zip" else _json(user, ids)
    return Export(f"{name}.{format}", f"application/{format}", filter(None, blocks))


def _json(
    user: User, ids: Iterable[UUID], note: Callable[[Record, Record], None] | None = None
) -> Iterator[bytes]:
    """It holds no time of its own, so the same conversations always give the same bytes."""
    yield f'{{"format":"{FORMAT}","version":{VERSION},"conversations":['.encode()
    separator = "\n"
    for conversation_id in ids:
        try:
            stored = reader.tree(conversation_id)
        except NotFound:
            continue
        record = reader.as_it_came(reader.readable_by(user, stored))
        if note:
            note(stored, record)
        ordered = record.but(attached_texts=dict(sorted(record.attached_texts.items())))
        yield (separator + jsontext.dump(ordered.model_dump(mode="json"))).encode()
        separator = ",\n"
    yield b"\n]}\n"


def _zip(user: User, ids: list[UUID]) -> Iterator[bytes]:
    places: dict[UUID, str] = {}

    def note(stored: Record, record: Record) -> None:
        for own, named in zip(stored.attachments, record.attachments, strict=True):
            places[own.id] = f"{ATTACHMENTS}/{named.id}/{named.name}"

    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        yield from _packed(archive, pipe, CONVERSATIONS, _json(user, ids, note))
        for key, place in places.items():
            name = Attachment.objects.filter(pk=key).values_list("file", flat=True).first()
            if name:
                with suppress(NotFound), files.open(name) as file:
                    yield from _packed(archive, pipe, place, iter(lambda: file.read(_BLOCK_BYTES), b""))
    yield pipe.take()


class _Pipe(io.RawIOBase):
    """It cannot seek, so `zipfile` writes each size after its data."""

    def __init__(self) -> None:
        self._held = bytearray()

    def write(self, data: Any, /) -> int:
        self._held += data
        return len(data)

    def take(self) -> bytes:
        held, self._held = self._held, bytearray()
        return bytes(held)


def _packed(archive: zipfile.ZipFile, pipe: _Pipe, name: str, blocks: Iterable[bytes]) -> Iterator[bytes]:
    entry = zipfile.ZipInfo(name, timezone.now().timetuple()[:6])
    entry.compress_type = zipfile.ZIP_DEFLATED
    with archive.open(entry, "w", force_zip64=name == CONVERSATIONS) as member:
        for block in blocks:
            member.write(block)
            yield pipe.take()
