"""Tying attachments to a message, and deciding how its model gets each."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from uuid import UUID

from django.utils import timezone

from chatapp.core import limits
from chatapp.core.errors import Invalid, TooLarge
from chatapp.core.text import clean, shorten
from chatapp.engine import tokens
from chatapp.events.records import AttachmentRecord
from chatapp.extraction import kinds
from chatapp.knowledge.attachments import uploads
from chatapp.models import Attachment, Conversation, User

SHARE_OF_CONTEXT = 0.25


@dataclass(frozen=True, kw_only=True)
class Inline:
    content: str
    type: str = "file"
    content_type: str = "text/plain"
    name: str | None = None


Given = str | Inline
"""An upload's id, or text."""
Prepared = str | Attachment
"""An upload's id, or text that has a stored file and no row yet."""


@dataclass(frozen=True)
class Audience:
    """What the models that get a message can take in."""

    context_tokens: int
    sees: bool


def check_count(count: int) -> None:
    if count > limits.ATTACHMENTS:
        raise TooLarge(f"attachments: a message holds up to {limits.ATTACHMENTS}, and this has {count:,}.")


@contextmanager
def prepared(user: User, given: Sequence[Given]) -> Iterator[list[Prepared]]:
    """Stores the inline texts before the transaction that sends them, and deletes them if that fails."""
    check_count(len(given))
    texts: list[Attachment] = []
    ready: list[Prepared] = []
    with uploads.deleting_on_failure(texts):
        for position, each in enumerate(given):
            if isinstance(each, Inline):
                with uploads.naming(f"attachments.{position}"):
                    texts.append(_stored(user, each))
            ready.append(each if isinstance(each, str) else texts[-1])
        yield ready


def take(user: User, ready: Sequence[Prepared]) -> list[Attachment]:
    """In the sending transaction, once it holds the conversation."""
    uploads.lock(user)
    if inline := sum(each.size for each in ready if isinstance(each, Attachment)):
        uploads.check_room(user, inline)
    own = Attachment.objects.visible_to(user)
    rows = [uploads.among(own, each) if isinstance(each, str) else each for each in ready]
    for row in rows:
        if row.message_id or rows.count(row) > 1:
            raise Invalid(f"{row.name}: an upload can be sent only once. Attach it again.")
    return rows


def attach(
    rows: Sequence[Attachment], conversation: Conversation, message_id: UUID, audience: Audience
) -> tuple[AttachmentRecord, ...]:
    whole = _small(rows, int(audience.context_tokens * SHARE_OF_CONTEXT))
    for row in rows:
        if row.picture and not audience.sees:
            raise Invalid(f"{row.name}: this model cannot see images. Remove it, or choose one that can.")
        row.conversation, row.message_id = conversation, message_id
        row.path = "" if row.picture or row in whole else _free_path(conversation, row)
        row.save()
    return tuple(map(AttachmentRecord.of, rows))


def release(message_id: UUID) -> None:
    """Those of a withdrawn message can be sent again."""
    Attachment.objects.filter(message=message_id).update(message=None, path="", kept_since=timezone.now())


def _stored(user: User, inline: Inline) -> Attachment:
    uploads.check_type(inline.type)
    if not uploads.is_media_type(inline.content_type):
        raise Invalid(
            f"content_type: {shorten(repr(inline.content_type), 80)} is not one such as text/plain."
        )
    if not (text := clean(inline.content)).strip():
        raise Invalid("content: the text is empty.")
    row = Attachment(
        user=user,
        name=uploads.checked_name(inline.name or f"{inline.type.replace(' ', '-')}.txt"),
        type=inline.type,
        content_type=inline.content_type,
        text=text if len(text) <= uploads.WHOLE_CHARS else "",
        inline=True,
    )
    uploads.store(row, io.BytesIO(text.encode()))
    return row


def _small(rows: Sequence[Attachment], room: int) -> list[Attachment]:
    """The shortest first, so that one long text does not push the others out."""
    chars, whole = uploads.WHOLE_CHARS, []
    for row in sorted((row for row in rows if row.text), key=lambda row: len(row.text)):
        room, chars = room - tokens.in_text(row.text), chars - len(row.text)
        if min(room, chars) >= 0:
            whole.append(row)
    return whole


def _free_path(conversation: Conversation, row: Attachment) -> str:
    name = f"{row.name}.txt" if row.inline and not is_read_as_it_is(row.name) else row.name
    taken = set(conversation.attachments.exclude(path="").values_list("path", flat=True))
    # In a folder, since a name's end says how it is read: "app.log.1" as well as "app.log".
    numbered = (f"{number}/{name}" for number in count(2))
    return name if name not in taken else next(path for path in numbered if path not in taken)


def is_read_as_it_is(name: str) -> bool:
    with suppress(Invalid):
        return kinds.kind_of(name) in ("plain", "prose", "markdown", "unknown")
    return False
