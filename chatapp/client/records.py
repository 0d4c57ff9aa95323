"""What the API returns. A status, phase or code is a plain `str`, since a later server may add one."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False


@dataclass(frozen=True, kw_only=True)
class RunError:
    code: str
    message: str


@dataclass(frozen=True, kw_only=True)
class Image:
    media_type: str
    base64: str = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Source:
    id: str
    number: int
    question_id: str
    path: str
    heading: str
    page: int | None
    first_line: int
    last_line: int


@dataclass(frozen=True, kw_only=True)
class Attachment:
    id: str
    name: str
    type: str
    content_type: str
    size: int
    delivery: str | None = None
    path: str | None = None
    error: str | None = None


@dataclass(frozen=True, kw_only=True)
class Message:
    id: str
    role: str
    content: str
    thinking: str
    phase: str | None
    status: str
    truncated: bool
    run_id: str | None
    step_id: str | None
    previous_id: str | None
    source: str
    member_name: str | None
    parent_message_id: str | None
    created_at: datetime
    tool_name: str | None
    tool_execution_id: str | None
    tool_arguments: dict[str, Any] | None
    tool_status: str | None
    duration_ms: int | None
    steered: bool
    output: Any
    images: list[Image]
    citations: list[Source]
    attachments: list[Attachment]


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    id: str
    question_id: str
    parent_run_id: str | None
    status: str
    steering: bool
    agent: str | None
    model: str | None
    fallback_model: str | None
    notice: str | None
    error: RunError | None
    usage: Usage | None
    finished_seq: int | None
    started_at: datetime | None
    finished_at: datetime | None


@dataclass(frozen=True, kw_only=True)
class OpenCall:
    """A tool call that waits for an approval, or for a client's result."""

    tool_execution_id: str
    run_id: str | None
    tool_name: str
    tool_arguments: dict[str, Any]
    expires_at: datetime


@dataclass(frozen=True, kw_only=True)
class Turn:
    """Where a run stands, and what it has made so far."""

    conversation_id: str
    message_id: str
    run_id: str
    status: str
    agent: str | None
    model: str | None
    answer: str
    answer_id: str | None
    truncated: bool
    output: Any
    tool_calls: list[Message]
    sources: list[Source]
    usage: Usage | None
    error: RunError | None
    approvals: list[OpenCall]
    client_calls: list[OpenCall]
    seq: int

    @property
    def finished(self) -> bool:
        return self.status in ("completed", "cancelled", "failed")


@dataclass(frozen=True, kw_only=True)
class Conversation:
    id: str
    title: str
    agent: str
    model: str | None
    instructions: str
    archived: bool
    locked: bool
    is_eval: bool
    always_approved: list[str]
    created_at: datetime
    seq: int
    messages: list[Message]
    runs: list[RunRecord]
    approvals: list[OpenCall]
    client_calls: list[OpenCall]
    sources: list[Source]
    versions: list[dict[str, Any]]
    branched_seq: int
    summary: dict[str, Any] | None
    cleared_after: list[str]
    feedback: list[dict[str, Any]]
    has_more: bool
    before: str | None


@dataclass(frozen=True, kw_only=True)
class ConversationSummary:
    id: str
    title: str
    agent: str
    archived: bool
    pinned: bool
    folder_id: str | None
    running: bool
    waiting: bool
    unread: bool
    is_eval: bool
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True, kw_only=True)
class Agent:
    name: str
    description: str
    kind: str
    default: bool
    model: str
    tools: list[str]
    needs_approval: list[str]
    members: list[str]
    user_instructions: bool
    output_schema: Any
    examples: list[str]
