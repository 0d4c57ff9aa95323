"""Every metric that a process keeps. `docs/operations.md` lists them."""

import asyncio
import time
from collections.abc import Sequence

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)

MOST_NAMES = 100
LAG_SECONDS = 0.25
OTHER = "other"
_SHORT = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)
_LONG = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900)
_SIZES = (1, 2, 5, 10, 25, 50, 100, 250, 500, 1000)


class Names:
    """Keeps a label bounded, however many models or tools staff set up."""

    def __init__(self) -> None:
        self._seen: set[str] = set()

    def __call__(self, name: str) -> str:
        if len(self._seen) < MOST_NAMES:
            self._seen.add(name)
        return name if name in self._seen else OTHER


class Instruments:
    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.model_name, self.tool_name = Names(), Names()
        count, spread, gauge = self._counter, self._histogram, self._gauge

        self.runs = count("runs_finished", "Runs that ended, members' aside.", "status", "error")
        self.resumed = count("runs_resumed", "Attempts after a run's first.", "cause")
        self.active = gauge("runs_active", "Runs that this process is working on.")
        self.run_seconds = spread("run_duration_seconds", "Of one attempt at a run.", _LONG, "outcome")
        self.first_token = spread("first_token_seconds", "From a message to its answer's first text.", _LONG)

        self.calls = count("model_calls", "Requests to models.", "model", "purpose", "outcome")
        self.call_seconds = spread("model_call_duration_seconds", "Of a request to a model.", _LONG, "model")
        self.call_first = spread("model_first_token_seconds", "A model's own delay.", _LONG, "model")
        self.tokens = count("tokens", "As reported, or else estimated.", "model", "direction")
        self.tools = count("tool_calls", "Calls of tools.", "tool", "outcome")
        self.tool_seconds = spread("tool_duration_seconds", "Of a tool that ran.", _LONG, "tool")

        self.commit_seconds = spread("commit_duration_seconds", "Of a transaction of the journal.", _SHORT)
        self.commit_runs = spread("commit_batch_runs", "Runs that share one such transaction.", _SIZES)
        self.commit_failures = count("commit_failures", "Such transactions that failed.")
        self.lag = spread("event_loop_lag_seconds", "How late a timer fires.", _SHORT)

        self.sockets = gauge("sockets", "Open websockets.", "door")
        self.in_progress = gauge("http_requests_in_progress", "Event streams included.", "door")
        self.requests = count("http_requests", "Requests answered.", "door", "method", "status")
        self.request_seconds = spread("http_response_seconds", "Until a response begins.", _SHORT, "door")

        # `increase` misses the first event of a series that did not exist before it.
        for status, error in ("completed", ""), ("cancelled", ""), ("failed", "crashed"):
            self.runs.labels(status, error)
        for cause in "crash", "handover", "decision":
            self.resumed.labels(cause)

    async def measure_lag(self) -> None:
        while True:
            due = time.monotonic() + LAG_SECONDS
            await asyncio.sleep(LAG_SECONDS)
            self.lag.observe(max(time.monotonic() - due, 0))

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(name, meaning, labels, namespace="chatapp", registry=self.registry)

    def _gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(name, meaning, labels, namespace="chatapp", registry=self.registry)

    def _histogram(self, name: str, meaning: str, buckets: Sequence[float], *labels: str) -> Histogram:
        return Histogram(name, meaning, labels, namespace="chatapp", registry=self.registry, buckets=buckets)
