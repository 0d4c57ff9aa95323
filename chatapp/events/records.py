"""Messages and runs as every door shows them. The field names are the public API's."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any, Literal, Self, TypedDict, cast
from uuid import UUID

from pydantic import TypeAdapter

from chatapp import models
from chatapp.core.errors import ChatError, ErrorCode
from chatapp.core.text import clean
from chatapp.engine.messages import Image, MessageStatus, Phase, Source, ToolStatus
from chatapp.engine.model import Usage
from chatapp.models import Approval, Message, Run

Role = Literal["user", "assistant", "tool"]
EndStatus = Literal["completed", "cancelled", "failed"]
RunStatus = Literal["queued", "running", "waiting"] | EndStatus


@dataclass(frozen=True, kw_only=True)
class SourceRecord:
    """Without its text, which is only for those who may still read its collection."""

    id: UUID
    number: int
    question_id: UUID
    path: str
    heading: str
    page: int | None
    first_line: int
    last_line: int

    @classmethod
    def of(cls, source: models.Source) -> Self:
        return cls(**{name: getattr(source, name) for name in cls.__dataclass_fields__})


@dataclass(frozen=True, kw_only=True)
class AttachmentRecord:
    id: UUID
    name: str
    type: str
    content_type: str
    size: int
    delivery: Literal["text", "document", "image"] | None
    """How the model gets it. For a text, that is decided when it is sent."""
    path: str | None = None
    error: str | None = None
    """Why its document could not be read."""

    @classmethod
    def of(cls, row: models.Attachment) -> Self:
        return cls(
            id=row.id,
            name=row.name,
            type=row.type,
            content_type=row.content_type,
            size=row.size,
            delivery="image"
            if row.picture
            else "document"
            if row.path
            else "text"
            if row.message_id
            else None,
            path=f"{models.Collection.ATTACHMENTS}/{row.path}" if row.path else None,
        )


@dataclass(frozen=True, kw_only=True)
class MessageRecord:
    id: UUID
    role: Role
    content: str = ""
    thinking: str = ""
    phase: Phase | None = None
    status: MessageStatus
    truncated: bool = False
    run_id: UUID | None
    step_id: UUID | None = None
    previous_id: UUID | None
    source: Source = "agent"
    member_name: str | None = None
    parent_message_id: UUID | None = None
    created_at: datetime
    tool_name: str | None = None
    tool_execution_id: UUID | None = None
    tool_arguments: Mapping[str, Any] | None = None
    tool_status: ToolStatus | None = None
    duration_ms: int | None = None
    steered: bool = False
    output: Any = None
    images: tuple[Image, ...] = ()
    citations: tuple[SourceRecord, ...] = ()
    attachments: tuple[AttachmentRecord, ...] = ()

    @property
    def is_question(self) -> bool:
        return self.role == "user" and not self.steered

    @property
    def brings_documents(self) -> bool:
        """Then it cannot join a run under way, whose tools and passages were chosen without them."""
        return any(attachment.path for attachment in self.attachments)

    @classmethod
    def of(cls, row: Message) -> Self:
        is_tool = row.role == Message.Role.TOOL
        return cls(
            id=row.id,
            role=cast(Role, row.role),
            content=row.content,
            thinking=row.thinking,
            phase=cast(Phase | None, row.phase or None),
            status=cast(MessageStatus, row.status),
            truncated=row.truncated,
            run_id=row.run_id,
            step_id=row.step_id,
            previous_id=row.previous_id,
            source=cast(Source, row.source),
            member_name=row.member_name or None,
            parent_message_id=row.parent_message_id,
            created_at=row.created_at,
            tool_name=row.tool_name if is_tool else None,
            tool_execution_id=row.id if is_tool else None,
            tool_arguments=json.loads(row.tool_arguments) if is_tool else None,
            tool_status=cast(ToolStatus | None, row.tool_status or None),
            duration_ms=row.duration_ms,
            steered=row.steered,
            output=json.loads(row.output) if row.output else None,
            images=tuple(Image(**image) for image in json.loads(row.images)) if row.images else (),
            citations=_citations().validate_json(row.citations) if row.citations else (),
            attachments=attachments_of(row),
        )


@dataclass(frozen=True)
class RunError:
    code: ErrorCode
    message: str

    @classmethod
    def of(cls, error: ChatError) -> Self:
        return cls(error.code, clean(error.message))


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    id: UUID
    question_id: UUID
    parent_run_id: UUID | None = None
    status: RunStatus = "queued"
    steering: bool = False
    agent: str | None = None
    model: str | None = None
    fallback_model: str | None = None
    notice: str | None = None
    error: RunError | None = None
    usage: Usage | None = None
    finished_seq: int | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None

    @classmethod
    def of(cls, row: Run) -> Self:
        return cls(
            id=row.id,
            question_id=row.question_id,
            parent_run_id=row.parent_id,
            status=cast(RunStatus, row.status),
            steering=row.steering,
            agent=row.agent_name or None,
            model=row.model_name or None,
            fallback_model=row.fallback_name or None,
            notice=row.notice or None,
            error=RunError(cast(ErrorCode, row.error_code), row.error_message) if row.error_code else None,
            usage=usage_of(row) if row.finished_seq else None,
            finished_seq=row.finished_seq,
            started_at=row.started_at,
            finished_at=row.finished_at,
        )


@dataclass(frozen=True)
class Versions:
    """A place where the tree divides: all that follows one message, oldest first."""

    previous_id: UUID | None
    message_ids: list[UUID]


@dataclass(frozen=True, kw_only=True)
class ApprovalRecord:
    tool_execution_id: UUID
    run_id: UUID | None
    tool_name: str
    tool_arguments: Mapping[str, Any]
    expires_at: datetime

    @classmethod
    def of(cls, row: Approval) -> Self:
        return cls(
            tool_execution_id=row.call_id,
            run_id=row.call.run_id,
            tool_name=row.call.tool_name,
            tool_arguments=json.loads(row.call.tool_arguments),
            expires_at=row.expires_at,
        )


@dataclass(frozen=True, kw_only=True)
class FeedbackRecord:
    message_id: UUID
    rating: str
    categories: list[str]
    comment: str

    @classmethod
    def of(cls, row: models.Feedback) -> Self:
        categories = row.categories.split()
        return cls(message_id=row.message_id, rating=row.rating, categories=categories, comment=row.comment)


class Origin(TypedDict):
    """The fields that place an event, or a message, in the tree of runs."""

    run_id: UUID
    source: Source
    member_name: str | None
    parent_message_id: UUID | None


def origin_of(run: Run) -> Origin:
    return Origin(
        run_id=run.id,
        source=cast(Source, run.source),
        member_name=run.agent_name if run.parent_id else None,
        parent_message_id=run.question_id if run.parent_id else None,
    )


@cache
def _citations() -> TypeAdapter[tuple[SourceRecord, ...]]:
    return TypeAdapter(tuple[SourceRecord, ...])


def attachments_of(row: Message) -> tuple[AttachmentRecord, ...]:
    return _attachments().validate_json(row.attachments) if row.attachments else ()


@cache
def _attachments() -> TypeAdapter[tuple[AttachmentRecord, ...]]:
    return TypeAdapter(tuple[AttachmentRecord, ...])


def usage_of(run: Run) -> Usage:
    return Usage(run.input_tokens, run.output_tokens, run.usage_estimated)
