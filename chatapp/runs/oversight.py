"""What staff do to another's conversation, besides redacting and reassigning it. The caller checks access.

Each returns whether anything changed.
"""

from uuid import UUID

from django.utils import timezone

from chatapp.conversations import actions as conversations
from chatapp.core.errors import TooLarge
from chatapp.core.text import clean
from chatapp.events import log
from chatapp.models import Conversation
from chatapp.models.transactions import writing
from chatapp.runs import actions

NOTE_CHARS = 2_000


def set_locked(conversation_id: UUID, locked: bool) -> bool:
    """Locking stops its runs, which could otherwise still be steered, approved or given results."""
    with writing():
        if (log.lock(conversation_id).locked_at is not None) == locked:
            return False
        if locked:
            actions.stop_all(conversation_id)
        conversation = log.lock(conversation_id)
        conversation.locked_at = timezone.now() if locked else None
        conversations.save(conversation, ["locked_at"])
        return True


def flag(conversation_id: UUID, note: str) -> bool:
    """It goes past the log, which the owner reads."""
    if len(note) > NOTE_CHARS:
        raise TooLarge(f"A note holds up to {NOTE_CHARS:,} characters.")
    return _set_flag(conversation_id, flagged_at=timezone.now(), flag_note=clean(note))


def unflag(conversation_id: UUID) -> bool:
    return _set_flag(conversation_id, flagged_at=None, flag_note=None)


def _set_flag(conversation_id: UUID, **fields: object) -> bool:
    with writing():
        return bool(Conversation.with_deleted.filter(pk=conversation_id).update(**fields))
