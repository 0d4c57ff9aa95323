"""From the engine's events to the log's."""

from dataclasses import asdict
from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from chatapp.core.text import clean
from chatapp.engine import AssistantMessage, ToolMessage
from chatapp.engine import events as engine
from chatapp.engine.job import Job
from chatapp.engine.model import Usage
from chatapp.events import sources
from chatapp.events import types as log
from chatapp.events.journal import Charge, Memo, Writer
from chatapp.events.records import EndStatus, MessageRecord, Origin, RunError, SourceRecord
from chatapp.models import ShieldHit
from chatapp.runs.sources import TurnSources
from chatapp.telemetry import attempts

APPROVAL_LASTS = timedelta(hours=24)


class Recorder:
    """For one run: the root, or a member's."""

    def __init__(self, writer: Writer, job: Job, turn: TurnSources) -> None:
        self._writer = writer
        self._turn = turn
        self._job = job
        self._origin = Origin(
            run_id=job.progress.id,
            source=job.source,
            member_name=job.context.agent if job.parent else None,
            parent_message_id=job.call_id,
        )
        self._streaming: log.Opening | None = None
        self._has_notice = False
        self._estimate = 0
        self._advance = 0
        self._watch = attempts.current()

    def record(self, event: engine.Event) -> None:
        add, origin = self._writer.add, self._origin
        match event:
            case engine.Delta():
                self._chunk(event)
                return
            case engine.MessageCompleted(message):
                add(log.MessageComplete(**origin, message=self._completed(message)))
                self._keep_memo(message)
            case engine.ToolStarted(call):
                self._tool_started(call)
                self._keep_memo(call)
            case engine.ApprovalRequested(call):
                self._ask(log.ApprovalRequested, call)
            case engine.ResultRequested(call):
                self._ask(log.ClientToolRequested, call)
            case engine.ToolRunning(call):
                add(log.ToolRunning(**origin, tool_execution_id=call.id))
            case engine.ToolCompleted(call, seconds):
                self._tool_completed(call, seconds)
            case engine.Requesting(tokens):
                self._estimate = tokens
            case engine.Spent(usage):
                self._charge(usage + Usage(-self._advance))
                self._estimate = self._advance = 0
            case engine.Retrying(error, delay, retry, retries):
                again = f"Trying again in {delay:.0f} s ({retry} of {retries})."
                self.notice("retrying", f"{clean(error.message)} {again}")
            case engine.FellBack(model):
                self.withdraw_notice()
                add(log.RunFallback(**origin, model=model))
            case engine.Compacting():
                self.notice("summarising", "Summarising the earlier conversation.")
            case engine.Compacted(summary):
                self.withdraw_notice()
                add(log.HistoryCompacted(**origin, summary=summary))
            case engine.PassagesRetrieved(passages):
                for row in (rows := self._turn.add(passages)):
                    add(row)
                add(log.SourcesRetrieved(**origin, sources=list(map(SourceRecord.of, rows))))
            case engine.Deflected(question, topics):
                agent = self._job.context.agent
                add(log.RunDeflected(**origin, agent=agent, question=question, topics=list(topics)))
            case engine.Shielded():
                context = self._job.context
                about = {"tenant_id": context.tenant_id, "conversation_id": context.conversation_id}
                add(ShieldHit(**asdict(event), agent_name=context.agent, **about))
            case engine.Started():
                self._started()
            case engine.Finished(error, usage):
                failure = RunError.of(error) if error else None
                status: EndStatus = "failed" if error else "completed"
                add(log.RunFinished(**origin, status=status, error=failure, usage=usage))
        if self._watch:
            self._watch.see(self._job, event)

    def notice(self, code: log.NoticeCode, message: str) -> None:
        self._has_notice = True
        self._writer.add(log.RunNotice(**self._origin, code=code, message=message))

    def withdraw_notice(self) -> None:
        if self._has_notice:
            self._has_notice = False
            self._writer.add(log.RunNotice(**self._origin))

    def park(self) -> None:
        self._writer.add(log.RunState(**self._origin, type="run_waiting"))

    def _started(self) -> None:
        context, parent = self._job.context, self._job.parent
        started = log.RunStarted(
            **self._origin,
            agent=context.agent,
            model=context.model,
            parent_run_id=parent.progress.id if parent else None,
            cancellable=False,
        )
        self._writer.add(started)

    def _chunk(self, delta: engine.Delta) -> None:
        opening = None
        if self._streaming is None:
            opening = self._streaming = self._open(delta.message_id, delta.step_id)
            # Vendors report usage at the end of a stream, which a stop or a crash never reaches.
            self._advance, self._estimate = self._estimate, 0
            self._charge(Usage(self._advance))
            if self._watch:
                self._watch.text_begins()
        chunk = log.Chunk(
            **self._origin,
            type="thinking_chunk" if delta.thinking else "message_chunk",
            message_id=delta.message_id,
            content=delta.text,
            phase=delta.phase,
            opens=opening,
        )
        self._writer.add(chunk, urgent=opening is not None)

    def _charge(self, usage: Usage) -> None:
        self._writer.add(Charge([job.progress.id for job in self._job.lineage()], usage), urgent=False)

    def _open(self, message_id: UUID, step_id: UUID) -> log.Opening:
        self.withdraw_notice()
        job = self._job
        first = None if job.parent else job.earlier[-1].id
        previous_id = next((id for id in reversed(job.progress.messages) if id != message_id), first)
        return log.Opening(previous_id, step_id, timezone.now())

    def _completed(self, message: AssistantMessage) -> MessageRecord:
        opening, self._streaming = self._streaming, None
        assert opening, "Only a message that has streamed is completed."
        return MessageRecord(
            **self._origin,
            id=message.id,
            role="assistant",
            content=message.content,
            thinking=message.thinking,
            phase=message.phase,
            status=message.status,
            truncated=message.truncated,
            output=message.output,
            citations=sources.cited(message.content, self._turn.by_number),
            step_id=opening.step_id,
            previous_id=opening.previous_id,
            created_at=opening.created_at,
        )

    def _tool_started(self, call: ToolMessage) -> None:
        started = log.ToolStarted(
            **self._origin,
            message_id=call.id,
            tool_execution_id=call.id,
            tool_name=call.name,
            tool_arguments=call.arguments,
            opens=self._open(call.id, call.step_id),
        )
        self._writer.add(started)

    def _keep_memo(self, message: AssistantMessage | ToolMessage) -> None:
        if message.memo:
            self._writer.add(Memo(message.id, message.memo))

    def _ask(self, kind: type[log.ApprovalRequested | log.ClientToolRequested], call: ToolMessage) -> None:
        requested = kind(
            **self._origin,
            tool_execution_id=call.id,
            tool_name=call.name,
            tool_arguments=call.arguments,
            expires_at=timezone.now() + APPROVAL_LASTS,
        )
        self._writer.add(requested)

    def _tool_completed(self, call: ToolMessage, seconds: float) -> None:
        succeeded = call.status == "success"
        completed = log.ToolCompleted(
            **self._origin,
            message_id=call.id,
            tool_execution_id=call.id,
            tool_name=call.name,
            status="success" if succeeded else "failed",
            tool_output=call.content if succeeded else None,
            tool_error=None if succeeded else call.content,
            truncated=call.truncated,
            duration_ms=round(seconds * 1000),
            output=call.output,
            images=call.images,
        )
        self._writer.add(completed)
