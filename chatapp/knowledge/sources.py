"""Opening a source: the passage as it was retrieved and, if its document still has it, what surrounds it."""

from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from django.db.models import Q

from chatapp.core.errors import NotFound
from chatapp.events.records import SourceRecord
from chatapp.models import Chunk, Collection, Conversation, Document, Source, User
from chatapp.models.transactions import reading

NO_SUCH_SOURCE = "There is no such source, or you may no longer read its collection."
_AROUND_CHARS = 1200
_MOST_CHUNKS = 2000


@dataclass(frozen=True, kw_only=True)
class Opened(SourceRecord):
    text: str
    document_id: UUID | None
    document: Literal["unchanged", "changed", "gone"]
    before: str = ""
    after: str = ""


def open_for(user: User, source_id: UUID, *, as_staff: bool = False) -> Opened:
    """`as_staff` adds the conversations that the user may read in the console."""
    allowed = Q(conversation__in=Conversation.objects.visible_to(user))
    if as_staff := as_staff and user.has_role(User.Role.ADMINISTRATOR, User.Role.SUPPORT):
        allowed |= Q(conversation__tenant=user.tenant_id, conversation__user__is_superuser=False)
    with reading():
        rows = Source.objects.all() if as_staff and user.is_superuser else Source.objects.filter(allowed)
        if (source := rows.filter(pk=source_id, conversation__deleted_at=None).first()) is None:
            raise NotFound(NO_SUCH_SOURCE)
        collection = Collection.objects.filter(pk=source.collection_id) if source.collection_id else None
        readable = collection is not None and collection.visible_to(user).exists()
        if not readable and not as_staff and collection is not None and collection.exists():
            raise NotFound(NO_SUCH_SOURCE)
        exists = bool(source.document_id and Document.objects.filter(pk=source.document_id).exists())
        before, found, after = _lines_around(source).partition(source.text) if exists else ("", "", "")
    shows_more = readable and bool(found)
    return Opened(
        **vars(SourceRecord.of(source)),
        text=source.text,
        document_id=source.document_id if exists and readable else None,
        document="unchanged" if found else "changed" if exists else "gone",
        before=before[-_AROUND_CHARS:] if shows_more else "",
        after=after[:_AROUND_CHARS] if shows_more else "",
    )


def _lines_around(source: Source) -> str:
    chunks = Chunk.objects.filter(
        document=source.document_id,
        collection__isnull=False,
        last_line__gte=source.first_line - 1,
        first_line__lte=source.last_line + 1,
    )
    return "".join(chunks.order_by("position").values_list("text", flat=True)[:_MOST_CHUNKS])
