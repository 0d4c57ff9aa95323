"""A link's other end: reading it, and continuing it as a copy."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.core.cache import cache
from django.utils import timezone
from django.utils.translation import gettext as _

from chatapp import audit
from chatapp.core.errors import NotFound, RateLimited, Unauthorized
from chatapp.models import Collection, Conversation, Share, Source, User
from chatapp.models.transactions import writing
from chatapp.porting import reader, record, writer
from chatapp.porting.record import Message, Record

READ_CHARS_A_MINUTE = 50_000_000
"""Of one link, in each process. A read costs by its length, and anyone may have the link."""
_KEY = re.compile("[0-9a-f]{40}")


@dataclass(frozen=True)
class Opened:
    share: Share
    record: Record
    """With only the sources and citations that this reader may see."""
    passages: list[Source]
    owner: str | None
    """Told only to their own tenant."""


def open_for(user: User | None, key: str) -> Opened:
    share = _find(user, key)
    _count_read(share)
    text = Share.objects.filter(pk=share.pk).values_list("record", flat=True).first()
    if text is None:
        raise _gone()
    if user and _oversees(user, share):
        audit.record(user, "conversation.read", share.conversation, through="a shared link")
    stored = Record.model_validate(json.loads(text))
    passages = _passages(user, share, stored)
    readable = {passage.id for passage in passages}
    messages = tuple(
        m.but(citations=tuple(c for c in m.citations if c.id in readable)) if m.citations else m
        for m in stored.messages
    )
    shown = stored.but(messages=messages, sources=tuple(map(record.Source.model_validate, passages)))
    return Opened(
        share, shown, passages, str(share.conversation.user) if _is_colleague(user, share) else None
    )


def copy(user: User, key: str) -> Conversation:
    """The reader's own from then on. An agent or model that they may not choose gives way to the default."""
    opened, now = open_for(user, key), timezone.now()
    own = opened.record.but(messages=tuple(_for_a_model(opened.record.messages)), created_at=now)
    with writer.drafted(user, own.but(updated_at=now), lambda _attachment, _row: False) as draft:
        originals: dict[UUID, Source] = {
            reader.local_id(draft.conversation.id, passage.id): passage for passage in opened.passages
        }
        for row in draft.rows.sources:  # Their collections go on deciding who may read them.
            original = originals[row.id]
            row.collection_id, row.document_id = original.collection_id, original.document_id
        with writing():
            draft.descend_from(opened.share.conversation_id)
            draft.commit()
    return draft.conversation


def _find(user: User | None, key: str) -> Share:
    found = Share.objects.select_related("conversation__user", "conversation__tenant").defer("record")
    share = found.filter(key=key).first() if _KEY.fullmatch(key) else None
    if share and _is_alive(share.conversation):
        if share.audience == Share.Audience.PUBLIC:
            if share.conversation.tenant.public_links:
                return share
        elif user is None:
            raise Unauthorized(_("This link is for its owner's organisation. Sign in to read it."))
        elif _is_colleague(user, share):
            return share
    raise _gone()


def _is_colleague(user: User | None, share: Share) -> bool:
    """Anyone at all can be a guest."""
    return user is not None and not user.is_guest and user.tenant_id == share.conversation.tenant_id


def _oversees(user: User, share: Share) -> bool:
    """The console lists the link for them, so it would be a way to read unrecorded."""
    others = Conversation.objects.overseen_by(user).exclude(user=user)
    return others.filter(pk=share.conversation_id).exists()


def _gone() -> NotFound:
    return NotFound(_("This link does not exist, has been revoked, or is for another organisation."))


def _count_read(share: Share) -> None:
    counter = f"share-reads:{share.pk}"
    try:
        read = cache.incr(counter, share.chars)
    except ValueError:
        cache.set(counter, share.chars, 60)
    else:
        if read > READ_CHARS_A_MINUTE:
            raise RateLimited(_("This link is being read very often. Try again in a minute."))


def _is_alive(conversation: Conversation) -> bool:
    """Nobody reads through a link what its owner could not."""
    owner = conversation.user
    return owner.is_active and Conversation.objects.visible_to(owner).filter(pk=conversation.pk).exists()


def _passages(user: User | None, share: Share, stored: Record) -> list[Source]:
    """Only of collections that the reader may read now. With none, nothing says that they may."""
    if user is None or not stored.sources:
        return []
    readable = Collection.objects.visible_to(user).values("pk")
    rows = Source.objects.filter(conversation=share.conversation_id, collection_id__in=readable)
    return sorted(rows.in_bulk([source.id for source in stored.sources]).values(), key=lambda row: row.number)


def _for_a_model(messages: Sequence[Message]) -> Iterator[Message]:
    """It is told of the files that it lacks. Texts that only tools had parted become one reply."""
    before_text = {m.previous_id for m in messages if m.role == "assistant"}
    steps: dict[UUID | None, UUID | None] = {}
    for message in messages:
        if message.previous_id in steps:
            message = message.but(step_id=steps[message.previous_id])
        if message.phase in ("pre", "during") and message.status == "complete" and message.id in before_text:
            steps[message.id] = message.step_id
            message = message.but(content=message.content.rstrip() + "\n\n")
        if message.attachments:
            names = ", ".join(each.name for each in message.attachments)
            note = _("[Attached, but not shared: %(names)s]") % {"names": names}
            message = message.but(content=f"{message.content}\n\n{note}".lstrip("\n"), attachments=())
        yield message
