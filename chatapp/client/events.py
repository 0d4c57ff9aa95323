"""A conversation's events, one class a type. `docs/websocket-api.md` says what each means."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar

from chatapp.client import reading
from chatapp.client.records import (
    Attachment,
    Conversation,
    Image,
    Message,
    RunError,
    RunRecord,
    Source,
    Usage,
)


@dataclass(frozen=True, kw_only=True)
class Event:
    """One of a type that this client does not know is a plain `Event`."""

    BY_TYPE: ClassVar[dict[str, "type[Event]"]] = {}

    type: str
    conversation_id: str
    seq: int
    run_id: str | None = None
    source: str | None = None
    member_name: str | None = None
    """Null unless the event is of a member's run."""
    parent_message_id: str | None = None
    raw: dict[str, Any] = field(repr=False, compare=False)
    """The frame as it came, with any fields that this client does not know."""

    def __init_subclass__(cls) -> None:
        if cls.__module__ == __name__ and not cls.__name__.startswith("_"):
            cls.BY_TYPE[re.sub(r"\B(?=[A-Z])", "_", cls.__name__).lower()] = cls


def read(frame: dict[str, Any]) -> Event:
    return reading.read(Event.BY_TYPE.get(str(frame.get("type")), Event), frame | {"raw": frame})


@dataclass(frozen=True, kw_only=True)
class MessageQueued(Event):
    message: Message


@dataclass(frozen=True, kw_only=True)
class MessageComplete(Event):
    message: Message


@dataclass(frozen=True, kw_only=True)
class _Chunk(Event):
    message_id: str
    content: str
    phase: str
    opens: dict[str, Any] | None = None


class MessageChunk(_Chunk):
    pass


class ThinkingChunk(_Chunk):
    pass


@dataclass(frozen=True, kw_only=True)
class _Call(Event):
    tool_execution_id: str
    tool_name: str
    tool_arguments: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class ToolStarted(_Call):
    message_id: str
    opens: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class ToolCompleted(Event):
    message_id: str
    tool_execution_id: str
    tool_name: str
    status: str
    tool_output: str | None
    tool_error: str | None
    truncated: bool
    cancelled: bool
    duration_ms: int | None
    output: Any
    images: list[Image]


@dataclass(frozen=True, kw_only=True)
class ApprovalRequested(_Call):
    expires_at: datetime


@dataclass(frozen=True, kw_only=True)
class ApprovalResolved(Event):
    tool_execution_id: str
    approved: bool
    reason: str


@dataclass(frozen=True, kw_only=True)
class ToolRunning(Event):
    tool_execution_id: str


@dataclass(frozen=True, kw_only=True)
class ClientToolRequested(_Call):
    expires_at: datetime


@dataclass(frozen=True, kw_only=True)
class ClientToolAnswered(Event):
    tool_execution_id: str


@dataclass(frozen=True, kw_only=True)
class RunQueued(Event):
    question_id: str


@dataclass(frozen=True, kw_only=True)
class RunStarted(Event):
    agent: str
    model: str
    parent_run_id: str | None
    cancellable: bool
    started_at: datetime


@dataclass(frozen=True, kw_only=True)
class RunNotice(Event):
    code: str | None
    message: str | None


class RunWaiting(Event):
    pass


class RunResumed(Event):
    pass


class RunSteering(Event):
    pass


@dataclass(frozen=True, kw_only=True)
class RunFallback(Event):
    model: str


@dataclass(frozen=True, kw_only=True)
class RunDeflected(Event):
    agent: str
    question: str
    topics: list[str]


@dataclass(frozen=True, kw_only=True)
class RunFinished(Event):
    status: str
    error: RunError | None
    usage: Usage
    finished_at: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class SourcesRetrieved(Event):
    sources: list[Source]


@dataclass(frozen=True, kw_only=True)
class AttachmentsUpdated(Event):
    message_id: str
    attachments: list[Attachment]


@dataclass(frozen=True, kw_only=True)
class HistoryCompacted(Event):
    summary: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class HistoryCleared(Event):
    after_message_id: str


@dataclass(frozen=True, kw_only=True)
class BranchChanged(Event):
    head_id: str | None
    after_message_id: str | None
    messages: list[Message]
    runs: list[RunRecord]
    sources: list[Source]
    versions: list[dict[str, Any]]
    summary: dict[str, Any] | None
    cleared_after: list[str]
    feedback: list[dict[str, Any]]


@dataclass(frozen=True, kw_only=True)
class FeedbackChanged(Event):
    message_id: str
    feedback: dict[str, Any] | None


@dataclass(frozen=True, kw_only=True)
class ConversationUpdated(Event):
    title: str
    agent: str
    model: str | None
    instructions: str
    archived: bool
    locked: bool
    always_approved: list[str]


class ConversationDeleted(Event):
    pass


@dataclass(frozen=True, kw_only=True)
class Snapshot(Event):
    """It stands for all events up to its `seq`."""

    conversation: Conversation
