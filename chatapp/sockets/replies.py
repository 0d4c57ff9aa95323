"""What a request is answered with. The frame also repeats the request's `id`."""

from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from chatapp.core.errors import ChatError, ErrorCode
from chatapp.events.records import RunStatus


@dataclass(frozen=True, kw_only=True)
class Ok:
    """The request is done, and there is no more to say."""

    type: Literal["ok"] = "ok"


@dataclass(frozen=True, kw_only=True)
class RunReply(Ok):
    """The run is stored. Its events follow."""

    conversation_id: UUID
    message_id: UUID
    run_id: UUID


@dataclass(frozen=True, kw_only=True)
class StatusReply(Ok):
    """The status that the run has now."""

    status: RunStatus


@dataclass(frozen=True, kw_only=True)
class SwitchReply(Ok):
    """Where the current branch ends now."""

    conversation_id: UUID
    head_id: UUID | None


@dataclass(frozen=True, kw_only=True)
class ApprovalReply(Ok):
    """The decision that stands, which is the first."""

    approved: bool


@dataclass(frozen=True, kw_only=True)
class ToolResultReply(Ok):
    """A result is not accepted if the call has one already, or its run has ended."""

    accepted: bool


@dataclass(frozen=True, kw_only=True)
class Error:
    """A request has failed and changed nothing, or the connection is about to be closed."""

    type: Literal["error"] = "error"
    code: ErrorCode
    message: str


def refusal(error: ChatError, message: str) -> dict[str, object]:
    """The frame of an `Error`, with `retry_after` only where that is known."""
    frame = vars(Error(code=error.code, message=message))
    return frame | {"retry_after": seconds} if (seconds := error.whole_retry_after) else frame
