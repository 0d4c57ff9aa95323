"""A conversation that is tied to no database. As JSON, it is an item of our export.

Its IDs mean something only inside it, and nothing in it is under way.
"""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self, TypeVar
from uuid import UUID

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field

from chatapp.conversations.feedback import COMMENT_CHARS
from chatapp.core import limits
from chatapp.core.errors import ErrorCode
from chatapp.engine import messages
from chatapp.events.records import Role, RunStatus
from chatapp.models import Feedback, Folder

EARLIEST, LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)

Name = Annotated[str, Field(max_length=limits.NAME_CHARS)]
Number = Annotated[int, Field(ge=0, lt=2**31)]
Tokens = Annotated[int, Field(ge=0, lt=2**40)]
Time = Annotated[AwareDatetime, Field(ge=EARLIEST, le=LATEST), AfterValidator(lambda t: t.astimezone(UTC))]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, from_attributes=True, defer_build=True)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Attachment(Part):
    id: UUID
    name: Name
    type: Name = "file"
    content_type: Name = "text/plain"
    size: Number = 0
    delivery: Literal["text", "document", "image"] = "text"
    path: str | None = None


class Image(Part):
    media_type: Literal["image/png", "image/jpeg", "image/gif", "image/webp"]
    base64: Annotated[str, Field(max_length=limits.TOOL_IMAGE_CHARS, pattern=r"^[A-Za-z0-9+/=\s]*$")]


class Citation(Part):
    id: UUID
    """Its source's."""


class Message(Part):
    id: UUID
    role: Role
    previous_id: UUID | None = None
    parent_message_id: UUID | None = None
    run_id: UUID | None = None
    step_id: UUID | None = None
    created_at: Time
    status: messages.MessageStatus = "complete"
    phase: messages.Phase | None = None
    source: messages.Source = "agent"
    member_name: Name | None = None
    content: str = ""
    thinking: str = ""
    truncated: bool = False
    steered: bool = False
    tool_name: Name | None = None
    tool_arguments: dict[str, Any] | None = None
    tool_status: messages.ToolStatus | None = None
    duration_ms: Number | None = None
    output: Any = None
    images: tuple[Image, ...] = ()
    citations: tuple[Citation, ...] = ()
    attachments: tuple[Attachment, ...] = ()


class Usage(Part):
    input_tokens: Tokens = 0
    output_tokens: Tokens = 0
    estimated: bool = False


class Failure(Part):
    code: ErrorCode
    message: str


class Run(Part):
    id: UUID
    question_id: UUID
    after_id: UUID | None = None
    parent_id: UUID | None = None
    session_id: UUID | None = None
    status: RunStatus = "completed"
    agent: Name | None = None
    model: Name | None = None
    fallback_model: Name | None = None
    error: Failure | None = None
    usage: Usage = Field(default_factory=Usage)
    created_at: Time
    started_at: Time | None = None
    finished_at: Time | None = None


class Session(Part):
    id: UUID
    agent: Name | None = None
    parent_id: UUID | None = None
    starts_after_id: UUID | None = None
    summary: str = ""
    summary_after_id: UUID | None = None
    created_at: Time


class Source(Part):
    id: UUID
    question_id: UUID
    number: Number
    path: str
    heading: str = ""
    page: Number | None = None
    first_line: Number = 1
    last_line: Number = 1
    text: str = ""


class Rating(Part):
    message_id: UUID
    rating: Feedback.Rating
    categories: list[Feedback.Category] = []
    comment: Annotated[str, Field(max_length=COMMENT_CHARS)] = ""
    updated_at: Time


class Record(Part):
    id: UUID
    title: Annotated[str, Field(max_length=limits.TITLE_CHARS)] = ""
    agent: Name | None = None
    model: Name | None = None
    instructions: Annotated[str, Field(max_length=limits.INSTRUCTIONS_CHARS)] = ""
    archived: bool = False
    pinned: bool = False
    folder: Annotated[str, Field(max_length=Folder.NAME_CHARS)] | None = None
    is_eval: bool = False
    created_at: Time
    updated_at: Time
    head_id: UUID | None = None
    messages: tuple[Message, ...]
    """Each after those that it names."""
    attached_texts: dict[UUID, str] = {}
    sessions: tuple[Session, ...] = ()
    runs: tuple[Run, ...] = ()
    sources: tuple[Source, ...] = ()
    ratings: tuple[Rating, ...] = ()

    @property
    def attachments(self) -> list[Attachment]:
        return [attachment for message in self.messages for attachment in message.attachments]

    def inner_ids(self) -> Iterator[UUID]:
        for parts in (self.messages, self.runs, self.sessions, self.sources, self.attachments):
            yield from (part.id for part in parts)
        yield from (message.step_id for message in self.messages if message.step_id)

    def renamed(self, own_id: UUID, rename: Callable[[UUID], UUID]) -> Self:
        texts = {rename(key): text for key, text in self.attached_texts.items()}
        return _renamed(self, rename).but(id=own_id, attached_texts=texts)


P = TypeVar("P", bound=Part)


def _renamed(part: P, rename: Callable[[UUID], UUID]) -> P:
    """By type, so that no field that holds an ID can be forgotten."""
    changes: dict[str, object] = {}
    for field, value in vars(part).items():
        if type(value) is UUID:
            changes[field] = rename(value)
        elif type(value) is tuple and value:
            changes[field] = tuple(_renamed(each, rename) for each in value)
    return part.but(**changes)
