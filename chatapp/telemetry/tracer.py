"""OpenTelemetry's SDK. Its provider is not made global, or libraries would add spans with text in them."""

import asyncio
import os
import threading
from collections.abc import Mapping
from importlib.metadata import version
from uuid import UUID

from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.id_generator import RandomIdGenerator
from opentelemetry.trace import Span, SpanKind, StatusCode, set_span_in_context

from chatapp.telemetry import tracing

FLUSH_SECONDS = 3.0

Attributes = Mapping[str, str | int | float | bool | list[str] | None]


class _RunIds(RandomIdGenerator):
    run_id: UUID | None = None

    def generate_trace_id(self) -> int:
        return int(tracing.trace_id(self.run_id), 16) if self.run_id else super().generate_trace_id()


class Tracer:
    """To be used on the event loop only. Spans leave in a thread, and are dropped when its queue is full."""

    def __init__(self) -> None:
        ours = Resource.create({"service.name": "chatapp", "service.version": version("chatapp")})
        resource = ours.merge(Resource({"process.pid": os.getpid()})).merge(OTELResourceDetector().detect())
        self._ids = _RunIds()
        self._provider = TracerProvider(resource=resource, id_generator=self._ids, shutdown_on_exit=False)
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        self._tracer = self._provider.get_tracer("chatapp", version("chatapp"))

    def begin(
        self, operation: str, subject: str, within: Span | UUID | None, at: float, attributes: Attributes
    ) -> Span:
        """A span within another or, given a run's id, at the top of that run's trace."""
        self._ids.run_id = within if isinstance(within, UUID) else None
        return self._tracer.start_span(
            f"{operation} {subject}",
            context=set_span_in_context(within, Context()) if isinstance(within, Span) else Context(),
            kind=SpanKind.CLIENT if operation == "chat" else SpanKind.INTERNAL,
            attributes={"gen_ai.operation.name": operation, **_given(attributes)},
            start_time=int(at * 1e9),
        )

    def end(self, span: Span, outcome: str, error: str = "", attributes: Attributes | None = None) -> None:
        span.set_attributes({"chatapp.outcome": outcome, **_given(attributes or {})})
        if error:
            span.set_attribute("error.type", error)
            span.set_status(StatusCode.ERROR)
        span.end()

    async def flush(self) -> None:
        """The SDK's own time limit does not hold while it retries, and the loop's threads delay the exit."""
        thread = threading.Thread(target=self._provider.force_flush, name="spans", daemon=True)
        thread.start()
        await asyncio.to_thread(thread.join, FLUSH_SECONDS)


def _given(attributes: Attributes) -> dict[str, str | int | float | bool | list[str]]:
    return {name: value for name, value in attributes.items() if value is not None}
