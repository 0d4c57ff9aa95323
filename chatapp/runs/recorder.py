"""From the engine's events to the log's."""

from typing import Literal
from uuid import UUID

from django.utils import timezone

from chatapp.core.text import clean
from chatapp.engine import AssistantMessage, ToolMessage
from chatapp.engine import events as engine
from chatapp.events.journal import Writer
from chatapp.events.records import MessageRecord, RunError
from chatapp.events.types import (
    Chunk,
    MessageComplete,
    Opening,
    RunFinished,
    RunNotice,
    ToolCompleted,
    ToolStarted,
)
from chatapp.runs.claims import Claim


class Recorder:
    def __init__(self, writer: Writer, claim: Claim) -> None:
        self._writer = writer
        self._run_id = claim.attempt.run_id
        self._head_id = (claim.done or claim.earlier)[-1].id
        self._usage = claim.usage
        self._streaming: dict[UUID, Opening] = {}
        self._has_notice = False

    def record(self, event: engine.Event) -> None:
        match event:
            case engine.Delta():
                self._chunk(event)
            case engine.MessageCompleted(message):
                self._writer.add(MessageComplete(run_id=self._run_id, message=self._completed(message)))
            case engine.ToolStarted(call):
                self._tool_started(call)
            case engine.ToolCompleted(call, seconds):
                self._tool_completed(call, seconds)
            case engine.Retrying(error, delay, retry, retries):
                again = f"Trying again in {delay:.0f} s ({retry} of {retries})."
                self.notice("retrying", f"{clean(error.message)} {again}")
            case engine.Spent(usage):
                self._usage += usage
                self._writer.add(usage)
            case engine.Finished(error):
                self._writer.add(
                    RunFinished(
                        run_id=self._run_id,
                        status="failed" if error else "completed",
                        error=RunError.of(error) if error else None,
                        usage=self._usage,
                    )
                )

    def notice(self, code: Literal["retrying", "model_starting"], message: str) -> None:
        self._has_notice = True
        self._writer.add(RunNotice(run_id=self._run_id, code=code, message=message))

    def withdraw_notice(self) -> None:
        if self._has_notice:
            self._has_notice = False
            self._writer.add(RunNotice(run_id=self._run_id))

    def _chunk(self, delta: engine.Delta) -> None:
        opening = None
        if delta.message_id not in self._streaming:
            opening = self._streaming[delta.message_id] = self._open(delta.message_id, delta.step_id)
        chunk = Chunk(
            type="thinking_chunk" if delta.thinking else "message_chunk",
            run_id=self._run_id,
            message_id=delta.message_id,
            content=delta.text,
            phase=delta.phase,
            opens=opening,
        )
        self._writer.add(chunk, urgent=opening is not None)

    def _open(self, message_id: UUID, step_id: UUID) -> Opening:
        self.withdraw_notice()
        opening = Opening(self._head_id, step_id, timezone.now())
        self._head_id = message_id
        return opening

    def _completed(self, message: AssistantMessage) -> MessageRecord:
        opening = self._streaming.pop(message.id)
        return MessageRecord(
            id=message.id,
            role="assistant",
            content=message.content,
            thinking=message.thinking,
            phase=message.phase,
            status=message.status,
            truncated=message.truncated,
            run_id=self._run_id,
            step_id=opening.step_id,
            previous_id=opening.previous_id,
            created_at=opening.created_at,
        )

    def _tool_started(self, call: ToolMessage) -> None:
        started = ToolStarted(
            run_id=self._run_id,
            message_id=call.id,
            tool_execution_id=call.id,
            tool_name=call.name,
            tool_arguments=call.arguments,
            opens=self._open(call.id, call.step_id),
        )
        self._writer.add(started)

    def _tool_completed(self, call: ToolMessage, seconds: float) -> None:
        succeeded = call.status == "success"
        completed = ToolCompleted(
            run_id=self._run_id,
            message_id=call.id,
            tool_execution_id=call.id,
            tool_name=call.name,
            status="success" if succeeded else "failed",
            tool_output=call.content if succeeded else None,
            tool_error=None if succeeded else call.content,
            truncated=call.truncated,
            duration_ms=round(seconds * 1000),
        )
        self._writer.add(completed)
