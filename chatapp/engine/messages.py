"""A conversation as the engine sees it: a flat list of messages, in the order they happened."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal
from uuid import UUID, uuid4

from chatapp.engine.citations import Passage

Phase = Literal["pre", "during", "post", "complete"]
MessageStatus = Literal["queued", "streaming", "complete", "cancelled", "failed", "interrupted"]
ToolStatus = Literal["waiting", "running", "success", "failed"]
Source = Literal["agent", "team_leader", "team_member"]


@dataclass(frozen=True)
class Image:
    media_type: Literal["image/png", "image/jpeg", "image/gif", "image/webp"]
    base64: str


@dataclass(frozen=True, kw_only=True)
class Attachment:
    """It has `text`, or an `image`, or the `path` of a document. With none, its image is left out."""

    name: str
    type: str = "file"
    content_type: str = "text/plain"
    text: str = ""
    image: Image | None = None
    path: str = ""
    size: int = 0
    error: str = ""
    """Why the document could not be read."""
    opening: tuple[Passage, ...] = ()
    """The document's beginning, for a question that matches no part of it."""


@dataclass(frozen=True)
class UserMessage:
    content: str
    id: UUID = field(default_factory=uuid4)
    steered: bool = False
    """Whether it joined a turn under way, instead of beginning one."""
    attachments: tuple[Attachment, ...] = ()


@dataclass(frozen=True)
class AssistantMessage:
    """One stretch of text. It shares its `step_id` with the tool calls of the same model response."""

    content: str
    thinking: str = ""
    phase: Phase = "complete"
    status: MessageStatus = "complete"
    truncated: bool = False
    step_id: UUID = field(default_factory=uuid4)
    id: UUID = field(default_factory=uuid4)
    output: Any = None
    """The answer as JSON, if the agent has an output schema."""
    memo: str = field(default="", repr=False)


@dataclass(frozen=True)
class ToolMessage:
    """A call and, once it has ended, its result. Its `id` is all that ties the two together."""

    name: str
    arguments: Mapping[str, Any]
    status: ToolStatus = "running"
    content: str = ""
    truncated: bool = False
    step_id: UUID = field(default_factory=uuid4)
    id: UUID = field(default_factory=uuid4)
    images: tuple[Image, ...] = ()
    output: Any = None
    """What the result means, as JSON: a member's structured answer, a ballot, a tally."""
    memo: str = field(default="", repr=False)
    """That of the model's response is kept with its first call, or else with its text."""

    @property
    def open(self) -> bool:
        return self.status in ("waiting", "running")


# Tool messages that chatapp writes itself, where a model has called nothing.
CORRECTION = "correction"
COUNCIL_TURN = "council_turn"
COUNCIL_RESULT = "council_result"
ASK_AGENT = "ask_agent"
RESERVED_NAMES = frozenset({CORRECTION, COUNCIL_TURN, COUNCIL_RESULT, ASK_AGENT})

Message = UserMessage | AssistantMessage | ToolMessage


@dataclass(frozen=True)
class Summary:
    """What stands in for the older turns of a long conversation."""

    text: str = ""
    after_message_id: UUID | None = None
    """The last message that `text` covers."""
    left_out_after_id: UUID | None = None
    """Set if later turns, up to this message, could not be summarised and were left out."""


@dataclass(frozen=True)
class Decision:
    """The user's answer to a call that needs approval."""

    approved: bool
    reason: str = ""


@dataclass(frozen=True)
class Answered:
    """The caller's answer to a call of one of its own tools."""

    result: str
    failed: bool = False
