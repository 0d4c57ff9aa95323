"""The spans of one attempt at a run, by OpenTelemetry's conventions for generative AI."""

import time
from typing import TYPE_CHECKING
from uuid import UUID

from chatapp.engine import ToolMessage
from chatapp.engine.job import Job
from chatapp.engine.model import Usage

if TYPE_CHECKING:
    from opentelemetry.trace import Span

    from chatapp.telemetry.tracer import Attributes, Tracer


class Spans:
    def __init__(self, tracer: "Tracer", run_id: UUID, conversation_id: UUID) -> None:
        self._tracer = tracer
        self._run_id = run_id
        self._conversation_id = conversation_id
        self._open: dict[UUID, Span] = {}
        """By the id of a run or of a tool's call."""
        self._runs: dict[UUID | None, Span] = {}
        """Those that have ended too: a cancelled member's model call outlives its attempt by a moment."""

    def of(self, run_id: UUID | None) -> "Span | None":
        return self._runs.get(run_id)

    def begin_root(self, agent: str, model: str, attributes: "Attributes") -> None:
        self._begin_run(self._run_id, self._run_id, agent, model, attributes)

    def enter(self, job: Job) -> "Span":
        """A member's span and the calls above it open on first sight: a resumed one tells no start."""
        if job.progress.id not in self._runs:
            within: Span | UUID = self._run_id
            if job.parent and job.call_id:
                call = job.parent.progress.messages[job.call_id]
                assert isinstance(call, ToolMessage)
                within = self.begin_tool(job.parent, call.id, call.name, time.time())
            self._begin_run(job.progress.id, within, job.context.agent, job.context.model, {})
        return self._runs[job.progress.id]

    def begin_tool(self, job: Job, call_id: UUID, name: str, at: float) -> "Span":
        if call_id not in self._open:
            attributes = {
                "gen_ai.tool.name": name,
                "gen_ai.tool.call.id": str(call_id),
                "gen_ai.tool.type": "function",
            }
            self._open[call_id] = self._tracer.begin("execute_tool", name, self.enter(job), at, attributes)
        return self._open[call_id]

    def end(self, key: UUID, outcome: str, error: str = "", usage: Usage | None = None) -> None:
        if span := self._open.pop(key, None):
            self._tracer.end(span, outcome, error, usage_attributes(usage) if usage else None)

    def end_all(self, outcome: str, error: str) -> None:
        for key in reversed(list(self._open)):
            self.end(key, outcome, error)

    def _begin_run(
        self, run_id: UUID, within: "Span | UUID", agent: str, model: str, more: "Attributes"
    ) -> None:
        attributes = {
            "gen_ai.provider.name": "chatapp",
            "gen_ai.agent.name": agent,
            "gen_ai.request.model": model,
            "gen_ai.conversation.id": str(self._conversation_id),
            "chatapp.run.id": str(run_id),
            **more,
        }
        span = self._tracer.begin("invoke_agent", agent, within, time.time(), attributes)
        self._open[run_id] = self._runs[run_id] = span


def usage_attributes(usage: Usage) -> "Attributes":
    return {
        "gen_ai.usage.input_tokens": usage.input_tokens,
        "gen_ai.usage.output_tokens": usage.output_tokens,
        "chatapp.usage.estimated": usage.estimated,
    }
