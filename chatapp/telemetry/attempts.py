"""What is measured of one attempt at a run, its members' work included."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from uuid import UUID

from chatapp.engine import ChatAgent, ToolMessage, events
from chatapp.engine.job import Job
from chatapp.engine.messages import RESERVED_NAMES
from chatapp.telemetry import ids, metrics, tracing
from chatapp.telemetry.spans import Spans

Cause = Literal["crash", "handover", "decision"]
_OWN_TOOLS = RESERVED_NAMES | {"new_answer", "vote"}


@dataclass(frozen=True, kw_only=True)
class About:
    run_id: UUID
    conversation_id: UUID
    attempt: int
    agent: str
    model: str
    asked_at: datetime
    resumed_after: Cause | None


class Watch:
    def __init__(self, about: About) -> None:
        self.about = about
        self.began = time.monotonic()
        self.spans: Spans | None = None
        self._metrics = metrics.current()
        self._awaits_text = about.resumed_after is None
        self._outcome, self._error = "interrupted", ""
        self._running: dict[UUID, tuple[Job, str, float]] = {}
        if tracer := tracing.current():
            self.spans = Spans(tracer, about.run_id, about.conversation_id)
            more = {"chatapp.run.attempt": about.attempt, "chatapp.run.resumed_after": about.resumed_after}
            self.spans.begin_root(about.agent, about.model, more)
        if self._metrics:
            self._metrics.active.inc()
            if about.resumed_after:
                self._metrics.resumed.labels(about.resumed_after).inc()

    def text_begins(self) -> None:
        if self._awaits_text and self._metrics:
            self._metrics.first_token.observe(max(time.time() - self.about.asked_at.timestamp(), 0))
        self._awaits_text = False

    def see(self, job: Job, event: events.Event) -> None:
        """Any event but a `Delta`."""
        if not (self.spans or self._metrics):
            return
        if self.spans:
            self.spans.enter(job)
        match event:
            case events.ToolStarted(call) | events.ToolRunning(call):
                self._running[call.id] = job, _public_name(job, call), time.time()
            case events.ApprovalRequested(call) | events.ResultRequested(call):
                self._running.pop(call.id, None)
            case events.ToolCompleted(call, seconds):
                self._running.pop(call.id, None)
                self._tool_completed(job, call, seconds)
            case events.Finished(error, usage):
                outcome, code = ("failed", error.code) if error else ("completed", "")
                if job.parent is None:
                    self._outcome = outcome
                if self.spans:
                    self.spans.end(job.progress.id, outcome, code, usage)

    def fail(self, code: str) -> None:
        """For a failure outside the engine."""
        self._outcome, self._error = "failed", code

    def close(self) -> None:
        if self._metrics:
            self._metrics.active.dec()
            self._metrics.run_seconds.labels(self._outcome).observe(time.monotonic() - self.began)
        if self.spans:
            for call_id, (job, name, began) in self._running.items():
                self.spans.begin_tool(job, call_id, name, began)
            self.spans.end_all(self._outcome, self._error)

    def _tool_completed(self, job: Job, call: ToolMessage, seconds: float) -> None:
        name, succeeded = _public_name(job, call), call.status == "success"
        outcome = "completed" if succeeded else "failed"
        if self._metrics:
            self._metrics.tools.labels(label := self._metrics.tool_name(name), outcome).inc()
            if seconds:
                self._metrics.tool_seconds.labels(label).observe(seconds)
        if self.spans:
            self.spans.begin_tool(job, call.id, name, time.time() - seconds)
            self.spans.end(call.id, outcome, "" if succeeded else "tool_error")


_current: ContextVar[Watch | None] = ContextVar("watch", default=None)
_by_run: dict[UUID, Watch] = {}


def current() -> Watch | None:
    return _current.get()


def of(run_id: UUID) -> Watch | None:
    """If this process is working on that run."""
    return _by_run.get(run_id)


@contextmanager
def watched(about: About) -> Iterator[Watch]:
    """Around an attempt, in its own task."""
    watch = _by_run[about.run_id] = Watch(about)
    token = _current.set(watch)
    trace = {"trace_id": tracing.trace_id(about.run_id)} if watch.spans else {}
    try:
        with ids.bound(run_id=about.run_id, conversation_id=about.conversation_id, **trace):
            yield watch
    finally:
        _current.reset(token)
        _by_run.pop(about.run_id, None)
        watch.close()


def _public_name(job: Job, call: ToolMessage) -> str:
    """A model can be talked into calling any name, and a caller names its own tools."""
    assert isinstance(job.agent, ChatAgent)
    if call.name in _OWN_TOOLS or any(t.name == call.name for t in (*job.agent.tools, *job.more_tools)):
        return call.name
    return "client" if any(spec.name == call.name for spec in job.wishes.tools) else "unknown"
