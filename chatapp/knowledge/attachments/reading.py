"""Attachments as a run's models get them. A large one becomes a document once its message has its turn."""

import base64
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast
from uuid import UUID

from django.db.models import QuerySet

from chatapp import engine
from chatapp.core.errors import NotFound, TooLarge
from chatapp.events import log
from chatapp.events.records import AttachmentRecord
from chatapp.knowledge import collections, documents, files, passages
from chatapp.knowledge.ingest import queue
from chatapp.models import Attachment, Chunk, Document
from chatapp.models.transactions import writing

IMAGES = 10
"""A conversation's latest, which each request carries."""
OPENING_CHUNKS = 24
NOT_YET = "It is taking long to read. Ask about it again in a while."

Attached = Mapping[UUID, Sequence[AttachmentRecord]]
"""By message, oldest first."""


def enter(conversation_id: UUID, attached: Attached) -> dict[UUID, str]:
    """Make documents of the large ones that are none yet. Returns why any could not be made."""
    known = _documents(conversation_id).values("path")
    new = Attachment.objects.filter(message__in=attached).exclude(path="").exclude(path__in=known)
    refused: dict[UUID, str] = {}
    for row in new.defer("text"):
        try:
            with writing():
                collection = collections.of_conversation(log.lock(conversation_id))
                documents.enter(collection, row.path, files.Stored(row.file, row.size, row.sha256))
        except TooLarge as error:
            refused[row.pk] = error.message
    return refused


def unread(conversation_id: UUID) -> list[str]:
    return list(_documents(conversation_id).filter(state__in=queue.UNREAD).values_list("path", flat=True))


def current(conversation_id: UUID, attached: Attached, refused: Mapping[UUID, str]) -> Attached:
    """The same records, each with why its text cannot be had, if it cannot."""
    by_path = {document.path: document for document in _documents(conversation_id)}

    def error(record: AttachmentRecord) -> str | None:
        if record.path is None or (document := by_path.get(record.path.partition("/")[2])) is None:
            return refused.get(record.id)
        return NOT_YET if document.state in queue.UNREAD else document.error or None

    return {key: tuple(replace(each, error=error(each)) for each in own) for key, own in attached.items()}


def load(
    attached: Attached, *, sees: bool, question_id: UUID | None = None
) -> dict[UUID, tuple[engine.Attachment, ...]]:
    """The large ones of the message `question_id` come with their beginnings."""
    records = [record for own in attached.values() for record in own]
    images = [record.id for record in records if record.delivery == "image"][-IMAGES:] if sees else []
    rows = Attachment.objects.in_bulk([record.id for record in records])
    return {
        key: tuple(_one(each, rows[each.id], images, key == question_id) for each in own if each.id in rows)
        for key, own in attached.items()
    }


def _one(record: AttachmentRecord, row: Attachment, images: list[UUID], opening: bool) -> engine.Attachment:
    about = engine.Attachment(name=row.name, type=row.type, content_type=row.content_type)
    match record.delivery:
        case "text":
            return replace(about, text=row.text)
        case "image":
            return replace(about, image=_picture(row) if row.pk in images else None)
    begins = _opening(row) if opening else ()
    return replace(about, path=record.path or "", size=row.size, error=record.error or "", opening=begins)


def _picture(row: Attachment) -> engine.Image | None:
    with suppress(NotFound), files.open(row.picture) as file:
        return engine.Image(cast(Any, row.picture_type), base64.b64encode(file.read()).decode())
    return None


def _opening(row: Attachment) -> tuple[engine.Passage, ...]:
    document = _documents(row.conversation_id).filter(path=row.path).first()
    chunks = Chunk.objects.filter(document=document, collection__isnull=False).order_by("position")
    return tuple(map(passages.of, chunks.select_related("document", "collection")[:OPENING_CHUNKS]))


def _documents(conversation_id: UUID | None) -> QuerySet[Document]:
    return Document.objects.filter(collection__conversation=conversation_id)
