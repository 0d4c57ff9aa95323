"""From a record to the database, in bulk. No events are written, so an older cursor gets a snapshot."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from uuid import UUID

from django.utils.translation import gettext as _

from chatapp import models
from chatapp.agents import queries as agents
from chatapp.conversations import actions, folders, locks, sessions
from chatapp.conversations.actions import Changes
from chatapp.core.errors import ChatError, Unavailable
from chatapp.events import lists, log
from chatapp.knowledge.attachments import uploads
from chatapp.models import Conversation, User
from chatapp.models.conversations import REDACTED
from chatapp.porting import rows
from chatapp.porting.reader import local_id
from chatapp.porting.record import Attachment, Record
from chatapp.porting.report import Loss

Supply = Callable[[Attachment, models.Attachment], bool]
"""Stores an attachment's files and enters them in its row. False if they cannot be had."""


@dataclass
class Draft:
    """All that is slow has been done. What is left takes one short transaction."""

    conversation: Conversation
    rows: rows.Rows
    changes: dict[str, object]
    losses: Counter[Loss] = field(default_factory=Counter)
    folder: str | None = None

    def descend_from(self, original_id: UUID) -> None:
        """In the transaction that commits a copy: tie its messages to theirs, which a redaction follows."""
        locks.check(original := log.lock(original_id))
        stored = original.messages.values_list("pk", "original_id", "redacted_at")
        sources = {local_id(self.conversation.id, key): (first or key, at) for key, first, at in stored}
        for row in self.rows.messages:
            row.original_id, row.redacted_at = sources.get(row.id, (None, None))
            if row.redacted_at and not row.content.startswith(REDACTED):
                raise Unavailable(_("The conversation has changed meanwhile. Try again."))

    def commit(self) -> None:
        """Inside a write transaction."""
        conversation = self.conversation
        is_new = conversation._state.adding
        if is_new:
            vars(conversation).update(self.changes)
            if self.folder:
                conversation.folder = folders.called(conversation.user, self.folder)
                self.losses[Loss.FILING] += conversation.folder is None
            conversation.save(force_insert=True)
        else:
            locks.check(locked := log.lock(conversation.id))
            if locked.seq != conversation.seq or locked.runs.unfinished().exists():
                raise Unavailable(_("It is in use just now. Import the file again to add what is new."))
            Conversation.objects.filter(pk=conversation.id).update(**self.changes)
        if self.rows.attachments:
            uploads.lock(conversation.user)
            uploads.check_room(conversation.user, sum(row.size for row in self.rows.attachments))
        self.rows.insert()
        lists.note(conversation.user_id, [conversation.id])
        if not is_new and "head_id" in self.changes and not self.rows.sessions:
            vars(conversation).update(self.changes)
            sessions.follow(conversation, conversation.head_id)


@contextmanager
def drafted(user: User, record: Record, supply: Supply, into: Conversation | None = None) -> Iterator[Draft]:
    """A new conversation of the user's, or what `into` lacks. Files that are not committed are deleted."""
    losses: Counter[Loss] = Counter()
    conversation = into or _conversation(user, record, losses)
    present = _ids_in(into) if into else set()
    own = record.renamed(
        conversation.id, cache(lambda key: key if key in present else local_id(conversation.id, key))
    )
    # Once the user has gone on here, the file no longer says where the conversation stands.
    leads = into is None or set(into.messages.values_list("pk", flat=True)) <= {m.id for m in own.messages}
    if not leads:
        runs = (run if run.session_id in present else run.but(session_id=None) for run in own.runs)
        own = own.but(sessions=(), runs=tuple(runs))
    stored: list[models.Attachment] = []
    with uploads.deleting_on_failure(stored):
        for given, message in zip(record.messages, own.messages, strict=True):
            for attachment, named in zip(given.attachments, message.attachments, strict=True):
                if message.id not in present:
                    row = models.Attachment(user=user, conversation_id=conversation.id, message_id=message.id)
                    row.id = named.id
                    stored.append(row)
                    if not supply(attachment, row):
                        losses[Loss.ATTACHMENTS] += 1
                        stored.pop()
        _part_paths(stored, into)
        new = rows.of(own, conversation, present, {row.id: row for row in stored})
        changes: dict[str, object] = {"seq": new.seq, "pruned_seq": new.seq}
        changes["has_sources"] = conversation.has_sources or bool(new.sources)
        if leads:
            changes |= {"head_id": own.head_id, "updated_at": max(own.updated_at, conversation.updated_at)}
        if leads and into:
            changes["branched_seq"] = new.seq
        yield Draft(conversation, new, changes, losses, record.folder)


def _conversation(user: User, record: Record, losses: Counter[Loss]) -> Conversation:
    """Each setting passes the rules that it would if the user chose it."""
    conversation = Conversation(
        tenant_id=user.tenant_id,
        user=user,
        agent=agents.find(user, None),
        archived=record.archived,
        pinned=record.pinned,
        is_eval=record.is_eval,
        created_at=record.created_at,
        updated_at=record.updated_at,
    )
    actions.apply(conversation, Changes(title=record.title))
    for setting in (
        Changes(agent=record.agent),
        Changes(model=record.model),
        Changes(instructions=record.instructions or None),
    ):
        before = conversation.agent, conversation.model, conversation.instructions
        try:
            actions.apply(conversation, setting)
        except ChatError:
            conversation.agent, conversation.model, conversation.instructions = before
            losses[Loss.SETTINGS] += 1
    return conversation


def _ids_in(conversation: Conversation) -> set[UUID]:
    tables = conversation.messages, conversation.runs, conversation.sessions, conversation.sources
    return {key for table in tables for key in table.values_list("pk", flat=True)}


def _part_paths(attachments: list[models.Attachment], into: Conversation | None) -> None:
    """Two documents of one conversation must not share a path."""
    large = [row for row in attachments if row.path]
    taken = set(into.attachments.values_list("path", flat=True)) if into and large else set()
    for row in large:
        if row.path in taken:
            row.path = f"{row.id.hex[:8]}/{row.name}"
        taken.add(row.path)
