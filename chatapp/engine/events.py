"""What an agent reports while it works."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal
from uuid import UUID

from chatapp.core.errors import ChatError
from chatapp.engine.citations import Passage
from chatapp.engine.messages import AssistantMessage, Phase, Summary, ToolMessage
from chatapp.engine.model import Usage

Place = Literal["message", "attachment", "instructions", "tool result", "documents", "history", "comment"]


@dataclass(slots=True)
class Delta:
    """More of a message's text or, if `thinking`, of its thinking."""

    message_id: UUID
    step_id: UUID
    text: str
    phase: Phase
    thinking: bool


@dataclass(frozen=True)
class MessageCompleted:
    message: AssistantMessage


@dataclass(frozen=True)
class ToolStarted:
    message: ToolMessage


@dataclass(frozen=True)
class ApprovalRequested:
    message: ToolMessage


@dataclass(frozen=True)
class ResultRequested:
    """A call of one of the caller's own tools."""

    message: ToolMessage


@dataclass(frozen=True)
class ToolRunning:
    """An approved call is about to act."""

    message: ToolMessage


@dataclass(frozen=True)
class ToolCompleted:
    message: ToolMessage
    seconds: float = 0


@dataclass(frozen=True)
class Requesting:
    """A request goes out. Its real size is known only when it ends."""

    estimated_tokens: int


@dataclass(frozen=True)
class Retrying:
    """A request failed before any output. It is made again in `delay` seconds."""

    error: ChatError
    delay: float
    retry: int
    retries: int


@dataclass(frozen=True)
class FellBack:
    """The model is unavailable, and this one takes over."""

    model: str


@dataclass(frozen=True)
class Spent:
    """The cost of one request."""

    usage: Usage


@dataclass(frozen=True)
class Compacting:
    """Older turns are being summarised."""


@dataclass(frozen=True)
class Compacted:
    summary: Summary


@dataclass(frozen=True)
class PassagesRetrieved:
    """These may be cited from now on."""

    passages: Sequence[Passage]


@dataclass(frozen=True)
class Deflected:
    """The documents hold no answer, and the agent may give no other."""

    question: str
    topics: Sequence[str]


@dataclass(frozen=True)
class Shielded:
    """A shield has caught something, or has `failed` to check it."""

    rule: str
    place: Place
    count: int = 1
    failed: bool = False


@dataclass(frozen=True)
class Started:
    """A member's first event."""


@dataclass(frozen=True)
class Finished:
    """A run's last event. The usage includes its members'."""

    error: ChatError | None = None
    usage: Usage = field(default_factory=Usage)


Event = (
    Delta
    | MessageCompleted
    | ToolStarted
    | ApprovalRequested
    | ResultRequested
    | ToolRunning
    | ToolCompleted
    | Requesting
    | Retrying
    | FellBack
    | Spent
    | Compacting
    | Compacted
    | PassagesRetrieved
    | Deflected
    | Shielded
    | Started
    | Finished
)


@dataclass(frozen=True)
class FromMember:
    """How `chat` yields the event of a member, at any depth."""

    event: Event
    member_name: str
    parent_message_id: UUID
    """The call that asked for this work."""
    depth: int
