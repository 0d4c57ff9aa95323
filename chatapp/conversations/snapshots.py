"""A conversation as of one `seq`. With the events after that, it gives any later snapshot."""

from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet

from chatapp.conversations import branch, feedback, nested, queries, sessions, versions
from chatapp.core.errors import NotFound
from chatapp.engine.messages import Summary
from chatapp.events import replay, sources
from chatapp.events.records import (
    ApprovalRecord,
    FeedbackRecord,
    MessageRecord,
    RunRecord,
    SourceRecord,
    Versions,
)
from chatapp.models import Approval, Conversation, Message
from chatapp.models.transactions import reading

TURNS = 100
MOST_TURNS = 500
CHARS = 2_000_000


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    id: UUID
    title: str
    agent: str
    model: str | None
    instructions: str
    archived: bool
    locked: bool
    """Staff have closed it: it takes no more messages."""
    is_eval: bool
    always_approved: list[str]
    created_at: datetime
    seq: int
    branched_seq: int
    """The event that last changed the branch, or 0."""
    messages: list[MessageRecord]
    """The current branch and its members' messages as they began, then those that wait their turn."""
    runs: list[RunRecord]
    approvals: list[ApprovalRecord]
    """Those that are still open."""
    client_calls: list[ApprovalRecord]
    """The calls of client tools that still lack a result."""
    sources: list[SourceRecord]
    """What these messages' turns have retrieved, cited or not."""
    versions: list[Versions]
    """Where other branches leave this one."""
    summary: Summary | None
    cleared_after: list[UUID]
    """Those of these messages after which the history was cleared."""
    feedback: list[FeedbackRecord]
    has_more: bool
    before: UUID | None
    """What to ask for, to get the page before this one."""


def take(
    conversation_id: UUID,
    *,
    before: str | UUID | None = None,
    up_to: UUID | None = None,
    turns: int = TURNS,
    among: QuerySet[Conversation] | None = None,
) -> Snapshot:
    """The last `turns` turns, those that precede the message `before`, or those of any branch `up_to` one.

    The caller has checked access. One who follows a conversation says `among` which it must still be.
    """
    allowed = Conversation.objects.all() if among is None else among
    is_latest = before is None and up_to is None
    with reading():
        conversation = allowed.select_related("agent", "model").filter(pk=conversation_id).first()
        if conversation is None:
            raise NotFound(replay.NO_SUCH_CONVERSATION)
        later = None if before is None else _find(conversation, before)
        last = later.previous_id if later else up_to or conversation.head_id
        rows = branch.ending_at(last, turns=turns, chars=CHARS, count_images=True)
        rows, runs = nested.with_members(rows, CHARS)
        own = [row for row in rows if row.parent_message_id is None]
        runs += versions.runs_of(conversation, own, unfinished=is_latest)
        runs.sort(key=lambda run: run.seq)
        if waiting := [run.question_id for run in runs if run.status == "queued"]:
            rows += conversation.messages.filter(pk__in=waiting, status="queued").order_by("seq")
        asked: list[Approval] = []
        if any(row.tool_status == "waiting" for row in rows):
            undecided = conversation.approvals.filter(decided_at=None)
            asked += undecided.select_related("call").order_by("call__seq")
        has_more = bool(rows and rows[0].previous_id)
        return replace(
            blank(conversation),
            seq=conversation.seq,
            branched_seq=conversation.branched_seq,
            messages=replay.with_streamed_text(rows),
            runs=[RunRecord.of(run) for run in runs],
            approvals=[ApprovalRecord.of(each) for each in asked if not each.for_client],
            client_calls=[ApprovalRecord.of(each) for each in asked if each.for_client],
            sources=sources_of(conversation, own),
            versions=versions.along(conversation, own, to_the_end=is_latest),
            summary=sessions.current_summary(conversation),
            cleared_after=sessions.cleared_along(conversation, own, later),
            feedback=feedback.along(own),
            has_more=has_more,
            before=rows[0].id if has_more else None,
        )


def blank(conversation: Conversation) -> Snapshot:
    """As before its first event, but with the settings that it has now."""
    settings = queries.settings_of(conversation)
    return Snapshot(
        id=conversation.id,
        title=settings.title,
        agent=settings.agent,
        model=settings.model,
        instructions=settings.instructions,
        archived=settings.archived,
        locked=settings.locked,
        is_eval=conversation.is_eval,
        always_approved=settings.always_approved,
        created_at=conversation.created_at,
        seq=0,
        branched_seq=0,
        messages=[],
        runs=[],
        approvals=[],
        client_calls=[],
        sources=[],
        versions=[],
        summary=None,
        cleared_after=[],
        feedback=[],
        has_more=False,
        before=None,
    )


def sources_of(conversation: Conversation, rows: list[Message]) -> list[SourceRecord]:
    if not conversation.has_sources:
        return []
    found = conversation.sources.filter(question__in=[row.id for row in rows if row.role == "user"])
    return sources.records(found.order_by("question__seq", "number"))


def _find(conversation: Conversation, message_id: str | UUID) -> Message:
    missing = "before: there is no such message in this conversation."
    message = conversation.messages.filter(pk=queries.parse_id(message_id, missing)).first()
    if message is None:
        raise NotFound(missing)
    return message
