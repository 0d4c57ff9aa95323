"""A new conversation that begins as a branch of another."""

from functools import partial
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _

from chatapp import models
from chatapp.conversations import locks, queries, sessions
from chatapp.core import limits
from chatapp.core.errors import NotFound
from chatapp.core.text import shorten
from chatapp.knowledge import files
from chatapp.knowledge.attachments import uploads
from chatapp.models import Conversation, Source, User
from chatapp.models.transactions import writing
from chatapp.porting import reader, writer
from chatapp.porting.record import Attachment

_COPIED = ("name", "type", "content_type", "text", "inline", "picture_type", "path")


def fork(user: User, conversation_id: str | UUID, message_id: str | UUID | None = None) -> Conversation:
    """It ends with that message, or else as the current branch does. The two then share nothing."""
    locks.check(original := queries.find(user, conversation_id))
    missing = _("message: there is no such message in this conversation.")
    record = reader.branch(original.id, queries.parse_id(message_id, missing) if message_id else None)
    if record.attachments:
        uploads.check_room(user, sum(attachment.size for attachment in record.attachments))
    now, title = timezone.now(), shorten(record.title, limits.TITLE_CHARS - 20)
    title = _("%(title)s (fork)") % {"title": title} if title else ""
    record = record.but(title=title, created_at=now, updated_at=now)
    with writer.drafted(user, record, partial(copy_attachment, original.id)) as draft:
        _link_sources(draft, original.id)
        with writing():
            draft.descend_from(original.id)
            draft.commit()
            sessions.follow(draft.conversation, draft.conversation.head_id)
    return draft.conversation


def copy_attachment(conversation_id: UUID, attachment: Attachment, row: models.Attachment) -> bool:
    """A `writer.Supply` from a conversation that the caller may read."""
    original = models.Attachment.objects.filter(conversation=conversation_id, pk=attachment.id).first()
    if original is None:
        return False
    for name in _COPIED:
        setattr(row, name, getattr(original, name))
    try:
        with files.open(original.file) as file:
            uploads.store(row, file)
        if original.picture:
            with files.open(original.picture) as file:
                row.picture = files.store(file).name
    except NotFound:
        if row.file:
            files.delete(row.file)
        return False
    return True


def _link_sources(draft: writer.Draft, original_id: UUID) -> None:
    """They stay tied to their collections, which decide who may read them."""
    if draft.rows.sources:
        found = Source.objects.filter(conversation=original_id).values_list(
            "pk", "collection_id", "document_id"
        )
        links = {reader.local_id(draft.conversation.id, key): link for key, *link in found}
        if any(source.id not in links for source in draft.rows.sources):
            raise NotFound(_("The conversation has been deleted."))
        for source in draft.rows.sources:
            source.collection_id, source.document_id = links[source.id]
