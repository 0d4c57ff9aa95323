"""Ending a run from outside, from what is stored alone: the same for a stop, a crash and a bug."""

from dataclasses import replace
from typing import Literal

from chatapp.engine import phases, tokens
from chatapp.engine.model import Usage
from chatapp.events import log, replay, statements
from chatapp.events.records import MessageRecord, RunError, usage_of
from chatapp.events.types import MessageComplete, RunFinished, ToolCompleted
from chatapp.models import Conversation, Run
from chatapp.runs import dispatch

_STOPPED = "Stopped before it returned a result."


def end(conversation: Conversation, run: Run, error: RunError | None = None) -> None:
    """Cancel an unfinished run of a locked conversation or, with an error, fail it."""
    status: Literal["cancelled", "failed"] = "failed" if error else "cancelled"
    close_text(conversation, run, "interrupted" if error and error.code == "crashed" else status)
    for row in run.messages.filter(status__in=["queued", "streaming"]).order_by("seq"):
        if row.status == "queued":
            withdrawn = replace(MessageRecord.of(row), status="cancelled")
            log.record(conversation, MessageComplete(run_id=run.id, message=withdrawn))
        else:
            stopped = ToolCompleted(
                run_id=run.id,
                message_id=row.id,
                tool_execution_id=row.id,
                tool_name=row.tool_name,
                status="failed",
                tool_error=_STOPPED,
                cancelled=True,
            )
            log.record(conversation, stopped)
    log.record(conversation, RunFinished(run_id=run.id, status=status, error=error, usage=usage_of(run)))
    run.status = status
    dispatch.notify(conversation.id, stopped=run.id)


def close_text(
    conversation: Conversation, run: Run, status: Literal["cancelled", "failed", "interrupted"]
) -> None:
    """Give each half-written message the text that the log holds, which is all that anyone has seen."""
    for message in replay.with_streamed_text(run.messages.filter(role="assistant", status="streaming")):
        phase = phases.once_complete(message.phase or "pre", before_tools=False)
        closed = replace(message, status=status, phase=phase)
        log.record(conversation, MessageComplete(run_id=run.id, message=closed))
        # The vendor reports usage only at the end of a stream.
        statements.add_usage(run.id, Usage(0, tokens.in_text(message.content + message.thinking), True))
        run.refresh_from_db(fields=["input_tokens", "output_tokens", "usage_estimated"])
