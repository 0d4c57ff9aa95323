"""The tables follow the log, in the same transaction. That is why a snapshot and its later events agree."""

from uuid import UUID

from django.db.models import F
from django.utils import timezone

from chatapp.core import jsontext
from chatapp.engine.model import Usage
from chatapp.events import messages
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
            Message.objects.filter(pk=message.id).update(
                content=message.content,
                thinking=message.thinking,
                phase=message.phase,
                status=message.status,
                truncated=message.truncated,
            )
        case ToolCompleted():
            Message.objects.filter(pk=event.message_id).update(**messages.outcome(event))
        case RunNotice():
            Run.objects.filter(pk=event.run_id).update(notice=event.message or "")
        case RunFinished():
            _finish(entry, event)


def add_usage(run_id: UUID, usage: Usage) -> None:
    """No event tells of a run's usage before its end, but a crash must not lose it."""
    Run.objects.filter(pk=run_id).update(
        input_tokens=F("input_tokens") + usage.input_tokens,
        output_tokens=F("output_tokens") + usage.output_tokens,
        **({"usage_estimated": True} if usage.estimated else {}),
    )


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
    was_queued = Message.objects.filter(pk=message.id).update(
        status=message.status, previous=message.previous_id, seq=entry.seq
    )
    if not was_queued:
        _insert(entry, message)
    elif message.status == "complete":
        _move_head(entry, message)


def _move_head(entry: Entry, message: MessageRecord) -> None:
    Conversation.objects.filter(pk=entry.conversation_id).update(head=message.id, updated_at=timezone.now())


def _finish(entry: Entry, event: RunFinished) -> None:
    Run.objects.filter(pk=event.run_id).update(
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
