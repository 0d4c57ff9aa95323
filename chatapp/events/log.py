"""How an action adds to a conversation's log. A running run writes through the journal instead."""

from collections.abc import Sequence
from functools import partial
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from chatapp.core.errors import NotFound
from chatapp.events import lists, projection, statements
from chatapp.events.hub import hub
from chatapp.events.replay import NO_SUCH_CONVERSATION
from chatapp.events.types import Chunk, Entry, Event
from chatapp.models import Conversation
from chatapp.models import Event as Stored
from chatapp.models.prepared import first, prepared


def lock(conversation_id: UUID) -> Conversation:
    """Take a conversation for the rest of the transaction, as every writer must before anything else."""
    if (conversation := first(_locked(conversation_id))) is None:
        raise NotFound(NO_SUCH_CONVERSATION)
    return conversation


@prepared
def _locked(conversation_id: UUID) -> QuerySet[Conversation]:
    return Conversation.objects.select_for_update().filter(pk=conversation_id)


def record(conversation: Conversation, *events: Event) -> None:
    """Append to the log of a locked conversation. Watchers hear of it once the transaction has committed."""
    entries = [Entry.of(conversation.id, conversation.seq + n, event) for n, event in enumerate(events, 1)]
    append(entries)
    conversation.seq += len(entries)
    transaction.on_commit(partial(hub.announce_from_thread, entries))


def restart(conversation: Conversation) -> None:
    """Drop the log of a locked conversation in which nothing streams. Every cursor then gets a snapshot."""
    Stored.objects.filter(conversation=conversation).delete()
    seq = conversation.seq = conversation.pruned_seq = conversation.branched_seq = conversation.seq + 1
    statements.update(Conversation, conversation.id, seq=seq, pruned_seq=seq, branched_seq=seq)
    transaction.on_commit(partial(hub.announce_position_from_thread, conversation.id, seq))


def append(entries: Sequence[Entry]) -> None:
    eventful = [entry for entry in entries if not isinstance(entry.event, Chunk) or entry.event.opens]
    for entry in eventful:
        projection.apply(entry)
    statements.insert(entries)
    lists.follow_log(eventful)
