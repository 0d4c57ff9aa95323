"""What an agent yields while it works."""

from dataclasses import dataclass
from uuid import UUID

from chatapp.core.errors import ChatError
from chatapp.engine.messages import AssistantMessage, Phase, ToolMessage
from chatapp.engine.model import Usage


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
class ToolCompleted:
    message: ToolMessage
    seconds: float = 0


@dataclass(frozen=True)
class Retrying:
    """A request failed before any output. It is made again in `delay` seconds."""

    error: ChatError
    delay: float
    retry: int
    retries: int


@dataclass(frozen=True)
class Spent:
    """The cost of one request."""

    usage: Usage


@dataclass(frozen=True)
class Checkpoint:
    """Tools are about to act. Whoever stores the events must have stored them before asking for the next."""


@dataclass(frozen=True)
class Finished:
    """Always the last event."""

    error: ChatError | None = None


Event = Delta | MessageCompleted | ToolStarted | ToolCompleted | Retrying | Spent | Checkpoint | Finished
