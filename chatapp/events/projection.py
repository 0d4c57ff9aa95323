"""The tables follow the log, in the same transaction. That is why a snapshot and its later events agree."""

from django.utils import timezone

from chatapp.core import jsontext
from chatapp.events import messages, statements
from chatapp.events.records import MessageRecord
from chatapp.events.types import (
    Chunk,
    Entry,
    MessageComplete,
    MessageQueued,
    Opening,
    RunFinished,
    RunNotice,
    ToolCompleted,
    ToolStarted,
)
from chatapp.models import Conversation, Message, Run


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
            )
        case ToolCompleted():
            statements.update(Message, event.message_id, **messages.outcome(event))
        case RunNotice():
            statements.update(Run, event.run_id, notice=event.message or "")
        case RunFinished():
            _finish(entry, event)


def _insert(entry: Entry, message: MessageRecord) -> None:
    Message.objects.create(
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
        tool_name=message.tool_name or "",
        tool_arguments="" if message.tool_arguments is None else jsontext.dump(message.tool_arguments),
        tool_status=message.tool_status or "",
        created_at=message.created_at,
    )
    if message.status != "queued":
        _move_head(entry, message)


def _complete_question(entry: Entry, message: MessageRecord) -> None:
    was_queued = statements.update(
        Message, message.id, status=message.status, previous=message.previous_id, seq=entry.seq
    )
    if not was_queued:
        _insert(entry, message)
    elif message.status == "complete":
        _move_head(entry, message)


def _move_head(entry: Entry, message: MessageRecord) -> None:
    statements.update(Conversation, entry.conversation_id, head=message.id, updated_at=timezone.now())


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
        lease_expires_at=None,
        finished_at=timezone.now(),
        finished_seq=entry.seq,
    )
