"""Conversations as one JSON document, in the format that `docs/managing-conversations.md` describes."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from chatapp.conversations import queries
from chatapp.core import jsontext
from chatapp.engine.model import Usage
from chatapp.events import replay
from chatapp.events.records import FeedbackRecord, MessageRecord, RunError, RunRecord, SourceRecord, usage_of
from chatapp.models import Conversation, Run
from chatapp.models.transactions import reading

FORMAT = "chatapp.conversations"
VERSION = 1


@dataclass(frozen=True, kw_only=True)
class ExportedSession:
    id: UUID
    agent: str | None
    parent_id: UUID | None
    starts_after_id: UUID | None
    summary: str
    summary_after_id: UUID | None
    created_at: datetime


@dataclass(frozen=True, kw_only=True)
class ExportedRun:
    id: UUID
    question_id: UUID
    after_id: UUID | None
    parent_id: UUID | None
    session_id: UUID | None
    status: str
    attempts: int
    agent: str | None
    model: str | None
    fallback_model: str | None
    error: RunError | None
    usage: Usage
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


@dataclass(frozen=True, kw_only=True)
class ExportedApproval:
    tool_execution_id: UUID
    approved: bool | None
    reason: str
    expires_at: datetime
    decided_at: datetime | None


@dataclass(frozen=True, kw_only=True)
class ExportedRating:
    message_id: UUID
    rating: str
    categories: list[str]
    comment: str
    updated_at: datetime


@dataclass(frozen=True, kw_only=True)
class ExportedConversation:
    id: UUID
    tenant: str
    user: str
    title: str
    agent: str
    model: str | None
    instructions: str
    archived: bool
    pinned: bool
    folder: str | None
    is_eval: bool
    always_approved: list[str]
    created_at: datetime
    updated_at: datetime
    head_id: UUID | None
    messages: list[MessageRecord]
    attached_texts: dict[str, str]
    """Those that a model was given whole, by the attachment's id."""
    sessions: list[ExportedSession]
    runs: list[ExportedRun]
    sources: list[dict[str, object]]
    """With their text."""
    approvals: list[ExportedApproval]
    ratings: list[ExportedRating]


def pieces(conversation_ids: Iterable[UUID], among: QuerySet[Conversation] | None = None) -> Iterator[str]:
    """The document, a conversation a piece. The caller has checked access.

    Nothing of the database is held between pieces, so each may be asked for from another thread.
    """
    head = jsontext.dump({"format": FORMAT, "version": VERSION, "exported_at": timezone.now()})
    yield head.removesuffix("}") + ',"conversations":['
    separator = "\n"
    for conversation_id in conversation_ids:
        if conversation := read(conversation_id, among):
            yield separator + jsontext.dump(conversation)
            separator = ",\n"
    yield "\n]}\n"


def read(conversation_id: UUID, among: QuerySet[Conversation] | None = None) -> ExportedConversation | None:
    """None if it has been deleted since it was chosen. Staff look `among` those under a legal hold too."""
    with reading():
        found = Conversation.objects.all() if among is None else among
        found = found.select_related("tenant", "user", "agent", "model", "folder")
        if (conversation := found.filter(pk=conversation_id).first()) is None:
            return None
        settings = queries.settings_of(conversation)
        retrieved = conversation.sources.order_by("question__seq", "number")
        whole = conversation.attachments.filter(message__isnull=False, path="", picture="")
        return ExportedConversation(
            id=conversation.id,
            tenant=conversation.tenant.slug,
            user=str(conversation.user),
            title=settings.title,
            agent=settings.agent,
            model=settings.model,
            instructions=settings.instructions,
            archived=settings.archived,
            pinned=conversation.pinned,
            folder=conversation.folder.name if conversation.folder else None,
            is_eval=conversation.is_eval,
            always_approved=conversation.always_approved,
            created_at=conversation.created_at,
            updated_at=conversation.updated_at,
            head_id=conversation.head_id,
            messages=replay.with_streamed_text(conversation.messages.order_by("seq")),
            attached_texts={str(key): text for key, text in whole.values_list("pk", "text")},
            sessions=[
                ExportedSession(
                    id=session.pk,
                    agent=session.agent.name if session.agent else None,
                    parent_id=session.parent_id,
                    starts_after_id=session.starts_after_id,
                    summary=session.summary,
                    summary_after_id=session.summary_after_id,
                    created_at=session.created_at,
                )
                for session in conversation.sessions.select_related("agent").order_by("seq")
            ],
            sources=list(retrieved.values(*SourceRecord.__dataclass_fields__, "text")),
            runs=[_run(run) for run in conversation.runs.order_by("seq")],
            approvals=[
                ExportedApproval(
                    tool_execution_id=approval.call_id,
                    approved=approval.approved,
                    reason=approval.reason,
                    expires_at=approval.expires_at,
                    decided_at=approval.decided_at,
                )
                for approval in conversation.approvals.filter(for_client=False).order_by("call__seq")
            ],
            ratings=[
                ExportedRating(**asdict(FeedbackRecord.of(row)), updated_at=row.updated_at)
                for row in conversation.feedback.order_by("message__seq")
            ],
        )


def _run(run: Run) -> ExportedRun:
    record = RunRecord.of(run)
    return ExportedRun(
        id=run.id,
        question_id=run.question_id,
        after_id=run.after_id,
        parent_id=run.parent_id,
        session_id=run.session_id,
        status=run.status,
        attempts=run.attempt,
        agent=record.agent,
        model=record.model,
        fallback_model=record.fallback_model,
        error=record.error,
        usage=usage_of(run),
        created_at=run.created_at,
        started_at=run.started_at,
        finished_at=run.finished_at,
    )
