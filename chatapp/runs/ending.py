"""Ending a run from outside, from what is stored alone: the same for a stop, a crash and a bug."""

from dataclasses import replace
from typing import Literal

from django.utils import timezone

from chatapp.engine import Decision, phases, tokens
from chatapp.engine.model import Usage
from chatapp.events import log, replay, sources, statements
from chatapp.events.records import MessageRecord, RunError, origin_of, usage_of
from chatapp.events.types import MessageComplete, RunFinished, RunNotice, ToolCompleted
from chatapp.knowledge.attachments import sending
from chatapp.models import Conversation, Message, Run
from chatapp.runs import approvals, dispatch

_STOPPED = "Stopped before it returned a result."


def end(conversation: Conversation, root: Run, error: RunError | None = None) -> None:
    """Cancel an unfinished run of a locked conversation, and its members' or, with an error, fail them."""
    status: Literal["cancelled", "failed"] = "failed" if error else "cancelled"
    if root.status != Run.Status.QUEUED:
        for approval in approvals.open_in(conversation):
            approvals.resolve(conversation, approval, Decision(False, "The run was stopped."))
        conversation.approvals.unanswered().update(decided_at=timezone.now())
    _close_text(conversation, _tree(root), "interrupted" if error and error.code == "crashed" else status)
    root.refresh_from_db(fields=["input_tokens", "output_tokens", "usage_estimated"])
    for run in _tree(root):
        for row in run.messages.filter(status__in=["queued", "streaming"]).order_by("seq"):
            log.record(conversation, _abandoned(run, row))
            if row.attachments:
                sending.release(row.id)
        log.record(
            conversation, RunFinished(**origin_of(run), status=status, error=error, usage=usage_of(run))
        )
    root.status = status
    dispatch.notify(conversation.id, stopped=root.id)


def interrupt(conversation: Conversation, root: Run) -> None:
    """Clear up after an attempt that is gone, so that another can go on."""
    _close_text(conversation, runs := _tree(root), "interrupted")
    for run in runs:
        if run.notice:
            log.record(conversation, RunNotice(**origin_of(run)))
    root.refresh_from_db(fields=["input_tokens", "output_tokens", "usage_estimated"])


def _tree(root: Run) -> list[Run]:
    """The unfinished runs, each before the one that it works for."""
    return [*root.descendants.filter(finished_seq=None).order_by("-seq"), root]


def _abandoned(run: Run, row: Message) -> MessageComplete | ToolCompleted:
    if row.status == "queued":
        return MessageComplete(run_id=run.id, message=replace(MessageRecord.of(row), status="cancelled"))
    return ToolCompleted(
        **origin_of(run),
        message_id=row.id,
        tool_execution_id=row.id,
        tool_name=row.tool_name,
        status="failed",
        tool_error=_STOPPED,
        cancelled=True,
    )


def _close_text(
    conversation: Conversation, runs: list[Run], status: Literal["cancelled", "failed", "interrupted"]
) -> None:
    """Give each half-written message the text that the log holds, which is all that anyone has seen."""
    by_id = {run.id: run for run in runs}
    rows = Message.objects.filter(run__in=runs, role="assistant", status="streaming").order_by("seq")
    for message in replay.with_streamed_text(rows):
        assert message.run_id
        lineage = [by_id[message.run_id]]
        while parent_id := lineage[-1].parent_id:
            lineage.append(by_id[parent_id])
        phase = phases.once_complete(message.phase or "pre", before_tools=False)
        citable = sources.of_turn(lineage[-1].question_id) if conversation.has_sources else {}
        closed = replace(
            message, status=status, phase=phase, citations=sources.cited(message.content, citable)
        )
        log.record(conversation, MessageComplete(**origin_of(lineage[0]), message=closed))
        written = Usage(0, tokens.in_text(message.content + message.thinking), estimated=True)
        statements.add_usage([run.id for run in lineage], written)
