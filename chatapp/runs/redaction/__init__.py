"""Removing a message's text from everywhere that it has reached, in one transaction."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q, QuerySet

from chatapp.accounts import holds
from chatapp.conversations import sent
from chatapp.conversations.switching import NO_SUCH_MESSAGE
from chatapp.core.errors import NotFound
from chatapp.events import lists, log
from chatapp.knowledge.ingest import queue
from chatapp.models import Conversation, Message, Run
from chatapp.models.conversations import redacted
from chatapp.models.transactions import writing
from chatapp.runs import ending
from chatapp.runs.redaction import copies, messages, traces


@dataclass(frozen=True)
class Done:
    conversation: Conversation
    messages: int
    """Those that were emptied, and those that lost a quotation."""
    attachments: int


def family(ids: Collection[UUID], among: QuerySet[Conversation]) -> dict[UUID, list[UUID]]:
    """These messages and their likenesses in forks and copies, by conversation."""
    firsts = [
        first or key for key, first in Message.objects.filter(pk__in=ids).values_list("pk", "original_id")
    ]
    alike = Message.objects.filter(Q(pk__in=firsts) | Q(original_id__in=firsts))
    found = defaultdict(list)
    for conversation_id, key in alike.values_list("conversation", "pk"):
        found[conversation_id].append(key)
    return {key: found[key] for key in among.filter(pk__in=found).values_list("pk", flat=True)}


def redact(
    ids: Collection[UUID], among: QuerySet[Conversation], record: Callable[[Done], object]
) -> list[Done]:
    """`among` is what the caller may change. It should have those that their owners could still restore.

    `record` is called in the transaction, so that no redaction goes unrecorded.
    """
    done: list[Done] = []
    documents: list[UUID] = []
    with writing():
        locked: dict[UUID, Conversation] = {}
        # Until a conversation is locked, it may be forked again.
        while unlocked := (found := family(ids, among)).keys() - locked.keys():
            rows = Conversation.with_deleted.select_for_update().filter(pk__in=unlocked).order_by("pk")
            locked |= {row.pk: row for row in rows}
        if not found:
            raise NotFound(NO_SUCH_MESSAGE)
        holds.check(*(locked[key].tenant_id for key in found))
        for key, own in found.items():
            done.append(_redact_in(locked[key], own, documents))
            record(done[-1])
        if documents:
            queue.announce()
    traces.clear(documents)
    return done


def _redact_in(conversation: Conversation, ids: Collection[UUID], documents: list[UUID]) -> Done:
    # A run at work holds the text, and would write it again. One that has not begun reads what is left.
    at_work = ~Q(status=Run.Status.QUEUED) | Q(question__in=ids)
    for run in conversation.runs.unfinished().filter(at_work).order_by("seq"):
        ending.end(conversation, run)
    removal = messages.plan(conversation, ids)
    documents += copies.drop_attachments(conversation, removal)
    messages.carry_out(conversation, removal, copies.drop_sources(conversation, removal))
    copies.clear(conversation, removal)
    sent.forget(conversation.pk)
    log.restart(conversation)
    lists.note(conversation.user_id, [conversation.pk])
    redacted.send(Message, conversation=conversation, message_ids=set(removal.changed), scrub=removal.scrub)
    return Done(conversation, len(removal.changed), len(removal.attachments))
