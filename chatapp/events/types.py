"""The events of a conversation's log. `docs/websocket-api.md` is their reference."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from django.utils import timezone
from pydantic import Discriminator, TypeAdapter

from chatapp.core import jsontext
from chatapp.engine.messages import Image, Phase, Source, Summary
from chatapp.engine.model import Usage
from chatapp.events.records import (
    AttachmentRecord,
    EndStatus,
    FeedbackRecord,
    MessageRecord,
    RunError,
    RunRecord,
    SourceRecord,
    Versions,
)

NoticeCode = Literal["retrying", "model_starting", "summarising", "reading", "budget_reserved", "no_worker"]


@dataclass(frozen=True, kw_only=True)
class RunEvent:
    type: str
    run_id: UUID
    source: Source = "agent"
    member_name: str | None = None
    parent_message_id: UUID | None = None


@dataclass(frozen=True)
class Opening:
    """What a message's first event says of its place."""

    previous_id: UUID | None
    step_id: UUID
    created_at: datetime


@dataclass(frozen=True, kw_only=True)
class MessageQueued(RunEvent):
    type: Literal["message_queued"] = "message_queued"
    message: MessageRecord


@dataclass(frozen=True, kw_only=True)
class MessageComplete(RunEvent):
    type: Literal["message_complete"] = "message_complete"
    message: MessageRecord


@dataclass(frozen=True, kw_only=True)
class Chunk(RunEvent):
    type: Literal["message_chunk", "thinking_chunk"]
    message_id: UUID
    content: str
    phase: Phase
    opens: Opening | None = None


@dataclass(frozen=True, kw_only=True)
class ToolStarted(RunEvent):
    type: Literal["tool_started"] = "tool_started"
    message_id: UUID
    tool_execution_id: UUID
    tool_name: str
    tool_arguments: Mapping[str, Any]
    opens: Opening


@dataclass(frozen=True, kw_only=True)
class ToolCompleted(RunEvent):
    type: Literal["tool_completed"] = "tool_completed"
    message_id: UUID
    tool_execution_id: UUID
    tool_name: str
    status: Literal["success", "failed"]
    tool_output: str | None = None
    tool_error: str | None = None
    truncated: bool = False
    cancelled: bool = False
    duration_ms: int | None = None
    output: Any = None
    images: tuple[Image, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ApprovalRequested(RunEvent):
    type: Literal["approval_requested"] = "approval_requested"
    tool_execution_id: UUID
    tool_name: str
    tool_arguments: Mapping[str, Any]
    expires_at: datetime


@dataclass(frozen=True, kw_only=True)
class ApprovalResolved(RunEvent):
    type: Literal["approval_resolved"] = "approval_resolved"
    tool_execution_id: UUID
    approved: bool
    reason: str = ""


@dataclass(frozen=True, kw_only=True)
class ClientToolRequested(RunEvent):
    """The model has called a tool that the request brought, and the client is to send its result."""

    type: Literal["client_tool_requested"] = "client_tool_requested"
    tool_execution_id: UUID
    tool_name: str
    tool_arguments: Mapping[str, Any]
    expires_at: datetime


@dataclass(frozen=True, kw_only=True)
class ClientToolAnswered(RunEvent):
    """The result is stored. It follows in `tool_completed`."""

    type: Literal["client_tool_answered"] = "client_tool_answered"
    tool_execution_id: UUID


@dataclass(frozen=True, kw_only=True)
class ToolRunning(RunEvent):
    """An approved call begins to act."""

    type: Literal["tool_running"] = "tool_running"
    tool_execution_id: UUID


@dataclass(frozen=True, kw_only=True)
class RunQueued(RunEvent):
    """A new run for a question that was announced before."""

    type: Literal["run_queued"] = "run_queued"
    question_id: UUID


@dataclass(frozen=True, kw_only=True)
class RunStarted(RunEvent):
    type: Literal["run_started"] = "run_started"
    agent: str
    model: str
    parent_run_id: UUID | None = None
    cancellable: bool = True
    started_at: datetime = field(default_factory=timezone.now)


@dataclass(frozen=True, kw_only=True)
class RunNotice(RunEvent):
    """Why the answer is slow to come. One with no message withdraws the last."""

    type: Literal["run_notice"] = "run_notice"
    code: NoticeCode | None = None
    message: str | None = None


@dataclass(frozen=True, kw_only=True)
class RunState(RunEvent):
    """A run waits for its user or client alone, goes on, or is to be handed to the active run."""

    type: Literal["run_waiting", "run_resumed", "run_steering"]


@dataclass(frozen=True, kw_only=True)
class RunFallback(RunEvent):
    type: Literal["run_fallback"] = "run_fallback"
    model: str


@dataclass(frozen=True, kw_only=True)
class HistoryCompacted(RunEvent):
    type: Literal["history_compacted"] = "history_compacted"
    summary: Summary


@dataclass(frozen=True, kw_only=True)
class SourcesRetrieved(RunEvent):
    type: Literal["sources_retrieved"] = "sources_retrieved"
    sources: list[SourceRecord]


@dataclass(frozen=True, kw_only=True)
class AttachmentsUpdated(RunEvent):
    """One of a message's documents could not be read, or has been after all."""

    type: Literal["attachments_updated"] = "attachments_updated"
    message_id: UUID
    attachments: tuple[AttachmentRecord, ...]


@dataclass(frozen=True, kw_only=True)
class RunDeflected(RunEvent):
    type: Literal["run_deflected"] = "run_deflected"
    agent: str
    question: str
    topics: list[str]


@dataclass(frozen=True, kw_only=True)
class RunFinished(RunEvent):
    type: Literal["run_finished"] = "run_finished"
    status: EndStatus
    error: RunError | None = None
    usage: Usage
    finished_at: datetime = field(default_factory=timezone.now)


@dataclass(frozen=True, kw_only=True)
class ConversationUpdated:
    type: Literal["conversation_updated"] = "conversation_updated"
    title: str
    agent: str
    model: str | None
    instructions: str
    archived: bool
    locked: bool = False
    always_approved: list[str]


@dataclass(frozen=True, kw_only=True)
class HistoryCleared:
    type: Literal["history_cleared"] = "history_cleared"
    after_message_id: UUID


@dataclass(frozen=True, kw_only=True)
class BranchChanged:
    """It brings what differs, so that a subscriber follows it from the log alone."""

    type: Literal["branch_changed"] = "branch_changed"
    head_id: UUID | None
    after_message_id: UUID | None
    """The turns up to this message stay, and those given here replace the rest."""
    messages: list[MessageRecord]
    runs: list[RunRecord]
    sources: list[SourceRecord]
    versions: list[Versions]
    summary: Summary | None
    cleared_after: list[UUID]
    feedback: list[FeedbackRecord] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class FeedbackChanged:
    type: Literal["feedback_changed"] = "feedback_changed"
    message_id: UUID
    feedback: FeedbackRecord | None


Event = (
    MessageQueued
    | MessageComplete
    | Chunk
    | ToolStarted
    | ToolCompleted
    | ApprovalRequested
    | ApprovalResolved
    | ClientToolRequested
    | ClientToolAnswered
    | ToolRunning
    | RunQueued
    | RunStarted
    | RunNotice
    | RunState
    | RunFallback
    | SourcesRetrieved
    | AttachmentsUpdated
    | RunDeflected
    | RunFinished
    | HistoryCompacted
    | ConversationUpdated
    | HistoryCleared
    | BranchChanged
    | FeedbackChanged
)


class Entry:
    """An event with its number. The frame is written once, however many watch, and parsed only on demand."""

    __slots__ = ("_event", "conversation_id", "frame", "seq")

    def __init__(self, conversation_id: UUID, seq: int, frame: str, event: Event | None = None) -> None:
        self.conversation_id = conversation_id
        self.seq = seq
        self.frame = frame
        self._event = event

    @classmethod
    def of(cls, conversation_id: UUID, seq: int, event: Event) -> Self:
        frame = jsontext.dump({**vars(event), "conversation_id": conversation_id, "seq": seq})
        return cls(conversation_id, seq, frame, event)

    @property
    def event(self) -> Event:
        if self._event is None:
            self._event = _reader().validate_json(self.frame)
        return self._event


@cache
def _reader() -> TypeAdapter[Event]:
    return TypeAdapter(Annotated[Event, Discriminator("type")])
