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
from chatapp.runs.redaction.scrubbing import Scrub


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
    done: dict[UUID, Done] = {}
    documents: list[UUID] = []
    with writing():
        removals = [messages.plan(conversation, own) for conversation, own in _seize(ids, among)]
        if not removals:
            raise NotFound(NO_SUCH_MESSAGE)
        # A link's copy words some messages differently, and lacks others.
        scrub = Scrub(text for removal in removals for text in removal.texts)
        while removals:
            for removal in removals:
                documents += _carry_out(removal, scrub)
                conversation = removal.conversation
                done[conversation.pk] = Done(conversation, len(removal.changed), len(removal.attachments))
                record(done[conversation.pk])
            changed = [key for removal in removals for key in removal.changed]
            quoting = _seize(changed, among.exclude(pk__in=done))
            removals = [messages.plan(conversation, ()) for conversation, _ in quoting]
        if documents:
            queue.announce()
    traces.clear(documents)
    return list(done.values())


def _seize(ids: Collection[UUID], among: QuerySet[Conversation]) -> list[tuple[Conversation, list[UUID]]]:
    """Lock the conversations that hold these messages' family, and stop their runs."""
    locked: dict[UUID, Conversation] = {}
    # Until a conversation is locked, it may be forked again.
    while unlocked := (found := family(ids, among)).keys() - locked.keys():
        rows = Conversation.with_deleted.select_for_update().filter(pk__in=unlocked).order_by("pk")
        locked |= {row.pk: row for row in rows}
    holds.check(*(locked[key].tenant_id for key in found))
    for key, own in found.items():
        # A run at work holds the text, and would write it again. One that has not begun reads what is left.
        at_work = ~Q(status=Run.Status.QUEUED) | Q(question__in=own)
        for run in locked[key].runs.unfinished().filter(at_work).order_by("seq"):
            ending.end(locked[key], run)
    return [(locked[key], own) for key, own in found.items()]


def _carry_out(removal: messages.Removal, scrub: Scrub) -> list[UUID]:
    """Returns the documents that it has deleted."""
    conversation = removal.conversation
    documents = copies.drop_attachments(removal)
    messages.carry_out(removal, scrub, copies.drop_sources(removal, scrub))
    copies.clear(removal, scrub)
    sent.forget(conversation.pk)
    log.restart(conversation)
    lists.note(conversation.user_id, [conversation.pk])
    redacted.send(Message, conversation=conversation, message_ids=set(removal.changed), scrub=scrub)
    return documents
