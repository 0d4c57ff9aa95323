"""Replacing an upload by its redacted text, before it is sent."""

import io

from chatapp.core.errors import TooLarge
from chatapp.core.text import clean
from chatapp.extraction import reader
from chatapp.knowledge import files
from chatapp.knowledge.attachments import sending, uploads
from chatapp.models import Attachment
from chatapp.models.knowledge import leave_file
from chatapp.models.transactions import writing

CHARS = 5_000_000


def is_large(row: Attachment) -> bool:
    """Its text is then not at hand, and takes a while to read."""
    return not (row.picture or row.text)


def text_of(row: Attachment) -> str:
    if not is_large(row):
        return row.text
    with uploads.naming(row.name), files.local_path(row.file) as path:
        text = reader.peek(path, f"{row.name}.txt" if row.inline else row.name, CHARS + 1)
        if len(text) > CHARS:
            raise TooLarge(f"This agent's shield checks up to {CHARS:,} characters of a file.")
    return clean(text)


def rewrite(row: Attachment, name: str, text: str | None) -> None:
    """With `text`, the file gives way to that: a PDF or a spreadsheet cannot be mended in place."""
    old = row.file
    changes: dict[str, object] = {"name": name}
    if text is not None:
        stored = files.store(io.BytesIO(text.encode()))
        changes = {
            "name": name if sending.is_read_as_it_is(name) else uploads.checked_name(f"{name}.txt"),
            "content_type": "text/plain",
            "text": text if len(text) <= uploads.WHOLE_CHARS else "",
            "file": stored.name,
            "size": stored.size,
            "sha256": stored.sha256,
        }
    with writing():
        uploads.lock(row.user)
        taken = Attachment.objects.unsent().filter(pk=row.pk, file=old).update(**changes)
        if text is not None:
            leave_file(row.pk, old if taken else stored.name)
