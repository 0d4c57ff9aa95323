"""The tables follow the log, in the same transaction. That is why a snapshot and its later events agree."""

from uuid import UUID

from django.utils import timezone

from chatapp.core import jsontext
from chatapp.events import messages, statements
from chatapp.events.records import MessageRecord
from chatapp.events.types import (
    ApprovalRequested,
    ApprovalResolved,
    AttachmentsUpdated,
    BranchChanged,
    Chunk,
    ClientToolRequested,
    Entry,
    HistoryCompacted,
    MessageComplete,
    MessageQueued,
    Opening,
    RunDeflected,
    RunFallback,
    RunFinished,
    RunNotice,
    RunStarted,
    RunState,
    SourcesRetrieved,
    ToolCompleted,
    ToolRunning,
    ToolStarted,
)
from chatapp.models import Agent, Approval, Conversation, Gap, Message, Run, Session
from chatapp.models.inserting import insert
from chatapp.telemetry import runs


def apply(entry: Entry) -> None:
    """Events not named here only report what their action has itself written."""
    match event := entry.event:
        case Chunk(opens=Opening() as opening) | ToolStarted(opens=opening):
            _insert(entry, messages.opened(event, opening))
        case MessageQueued():
            _insert(entry, event.message)
        case MessageComplete(message=MessageRecord(role="user") as message):
            _complete_question(entry, message)
        case MessageComplete(message=message):
            statements.update(
                Message,
                message.id,
                content=message.content,
                thinking=message.thinking,
                phase=message.phase,
                status=message.status,
                truncated=message.truncated,
                output=_as_json(message.output),
                citations=_as_json(message.citations or None),
            )
        case ToolCompleted():
            stored = {"output": _as_json(event.output), "images": _as_json(event.images or None)}
            statements.update(Message, event.message_id, **messages.outcome(event) | stored)
        case ApprovalRequested(tool_execution_id=call_id) | ClientToolRequested(tool_execution_id=call_id):
            statements.update(Message, call_id, tool_status="waiting")
            Approval.objects.create(
                call_id=call_id,
                conversation_id=entry.conversation_id,
                expires_at=event.expires_at,
                for_client=isinstance(event, ClientToolRequested),
            )
        case ApprovalResolved():
            Approval.objects.filter(pk=event.tool_execution_id).update(
                approved=event.approved, reason=event.reason, decided_at=timezone.now()
            )
        case ToolRunning():
            statements.update(Message, event.tool_execution_id, tool_status="running")
        case RunStarted(parent_run_id=UUID() as parent_id, parent_message_id=UUID() as call_id):
            _start_member(entry, event, parent_id, call_id)
        case RunState(type="run_waiting"):
            statements.update(Run, event.run_id, status="waiting", lease_expires_at=None)
        case RunState(type="run_steering"):
            statements.update(Run, event.run_id, steering=True)
        case RunFallback():
            statements.update(Run, event.run_id, fallback_name=event.model)
        case HistoryCompacted(summary=summary):
            Session.objects.filter(runs=event.run_id).update(
                summary=summary.text,
                summary_after=summary.after_message_id,
                left_out_after=summary.left_out_after_id,
            )
        case BranchChanged():
            statements.update(Conversation, entry.conversation_id, head=event.head_id, branched_seq=entry.seq)
        case SourcesRetrieved():
            statements.update(Conversation, entry.conversation_id, has_sources=True)
        case AttachmentsUpdated():
            statements.update(Message, event.message_id, attachments=_as_json(event.attachments))
        case RunDeflected():
            Gap.objects.create(
                conversation_id=entry.conversation_id,
                agent_name=event.agent,
                question=event.question,
                topics=event.topics,
            )
        case RunNotice():
            statements.update(Run, event.run_id, notice=event.message or "")
        case RunFinished():
            _finish(entry, event)


def _as_json(value: object) -> str:
    return "" if value is None else jsontext.dump(value)


def _insert(entry: Entry, message: MessageRecord) -> None:
    row = Message(
        id=message.id,
        conversation_id=entry.conversation_id,
        seq=entry.seq,
        run_id=message.run_id,
        step_id=message.step_id,
        previous_id=message.previous_id,
        parent_message_id=message.parent_message_id,
        role=message.role,
        status=message.status,
        phase=message.phase or "",
        source=message.source,
        member_name=message.member_name or "",
        content=message.content,
        attachments=_as_json(message.attachments or None),
        tool_name=message.tool_name or "",
        tool_arguments=_as_json(message.tool_arguments),
        tool_status=message.tool_status or "",
        created_at=message.created_at,
    )
    insert(row)
    if message.status != "queued" and message.parent_message_id is None:
        _move_head(entry, message)


def _complete_question(entry: Entry, message: MessageRecord) -> None:
    was_queued = statements.update(
        Message,
        message.id,
        status=message.status,
        previous=message.previous_id,
        seq=entry.seq,
        run=message.run_id,
        steered=message.steered,
    )
    if not was_queued:
        _insert(entry, message)
    elif message.status == "complete":
        _move_head(entry, message)


def _move_head(entry: Entry, message: MessageRecord) -> None:
    statements.update(Conversation, entry.conversation_id, head=message.id, updated_at=timezone.now())


def _start_member(entry: Entry, event: RunStarted, parent_id: UUID, call_id: UUID) -> None:
    """A member's run has a session of its own, under the same id."""
    parent = Run.objects.values("root", "session", "user", "conversation__tenant").get(pk=parent_id)
    named = Agent.objects.filter(tenant=parent["conversation__tenant"], name=event.agent)
    agent_id, version = named.values_list("pk", "version").first() or (None, None)
    shared = {
        "id": event.run_id,
        "conversation_id": entry.conversation_id,
        "seq": entry.seq,
        "agent_id": agent_id,
    }
    Session.objects.create(**shared, parent_id=parent["session"])
    Run.objects.create(
        **shared,
        question_id=call_id,
        root_id=parent["root"] or parent_id,
        parent_id=parent_id,
        session_id=event.run_id,
        user_id=parent["user"],
        source=event.source,
        status=Run.Status.RUNNING,
        agent_name=event.agent,
        agent_version=version or None,
        model_name=event.model,
        started_at=event.started_at,
    )


def _finish(entry: Entry, event: RunFinished) -> None:
    statements.update(
        Run,
        event.run_id,
        status=event.status,
        error_code=event.error.code if event.error else "",
        error_message=event.error.message if event.error else "",
        input_tokens=event.usage.input_tokens,
        output_tokens=event.usage.output_tokens,
        usage_estimated=event.usage.estimated,
        notice="",
        instructions="",
        wishes="",
        encrypted_mcp_headers="",
        lease_expires_at=None,
        finished_at=event.finished_at,
        finished_seq=entry.seq,
    )
    code, is_member = event.error.code if event.error else "", event.parent_message_id is not None
    runs.finished(entry.conversation_id, event.run_id, event.status, code, event.usage, is_member=is_member)
