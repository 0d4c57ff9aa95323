"""What events mean for a message: the one rule behind both the stored row and the live page."""

from dataclasses import replace
from typing import Any

from chatapp.events.records import MessageRecord
from chatapp.events.types import Chunk, Opening, ToolCompleted, ToolStarted


def opened(event: Chunk | ToolStarted, opening: Opening) -> MessageRecord:
    """The message that `event` begins, still without text."""
    message = MessageRecord(
        id=event.message_id,
        role="assistant",
        status="streaming",
        run_id=event.run_id,
        step_id=opening.step_id,
        previous_id=opening.previous_id,
        source=event.source,
        member_name=event.member_name,
        parent_message_id=event.parent_message_id,
        created_at=opening.created_at,
    )
    if isinstance(event, Chunk):
        return replace(message, phase=event.phase)
    return replace(
        message,
        role="tool",
        tool_name=event.tool_name,
        tool_execution_id=event.tool_execution_id,
        tool_arguments=event.tool_arguments,
        tool_status="running",
    )


def outcome(event: ToolCompleted) -> dict[str, Any]:
    """The fields of a tool message that its end sets."""
    return {
        "status": "cancelled" if event.cancelled else "complete",
        "tool_status": event.status,
        "content": event.tool_output or event.tool_error or "",
        "truncated": event.truncated,
        "duration_ms": event.duration_ms,
        "output": event.output,
        "images": event.images,
    }
