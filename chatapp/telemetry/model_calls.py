"""What is measured of a request to a model, once it has ended."""

import time
from dataclasses import dataclass
from urllib.parse import urlsplit
from uuid import UUID

from chatapp.engine.model import Purpose, Request, Usage
from chatapp.telemetry import attempts, metrics, tracing
from chatapp.telemetry.spans import usage_attributes

# Where the conventions' name for a vendor is not ours.
_PROVIDERS = {
    "": "openai_compatible",
    "openai_responses": "openai",
    "azure": "azure.ai.openai",
    "azure_responses": "azure.ai.openai",
    "gemini": "gcp.gemini",
    "mistral": "mistral_ai",
    "xai": "x_ai",
}


@dataclass(frozen=True, kw_only=True)
class Ended:
    model: str
    vendor: str
    address: str
    purpose: Purpose
    request: Request
    conversation_id: UUID | None
    run_id: UUID | None
    usage: Usage
    seconds: float
    first_token_seconds: float | None
    finish_reason: str | None
    error: str
    """A code, `cancelled`, or empty."""


def are_measured() -> bool:
    return bool(metrics.current() or tracing.current())


def record(call: Ended) -> None:
    if instruments := metrics.current():
        model = instruments.model_name(call.model)
        instruments.calls.labels(model, call.purpose, call.error or "completed").inc()
        instruments.call_seconds.labels(model).observe(call.seconds)
        if call.first_token_seconds is not None:
            instruments.call_first.labels(model).observe(call.first_token_seconds)
        instruments.tokens.labels(model, "input").inc(call.usage.input_tokens)
        instruments.tokens.labels(model, "output").inc(call.usage.output_tokens)
    if tracer := tracing.current():
        watch, address = attempts.current(), urlsplit(call.address)
        parent = watch.spans.of(call.run_id) if watch and watch.spans else None
        attributes = {
            "gen_ai.provider.name": _PROVIDERS.get(call.vendor, call.vendor),
            "gen_ai.request.model": call.model,
            "gen_ai.request.temperature": call.request.parameters.temperature,
            "gen_ai.request.max_tokens": call.request.parameters.max_tokens,
            "gen_ai.request.stream": True,
            "gen_ai.output.type": None if call.request.schema is None else "json",
            "gen_ai.conversation.id": str(call.conversation_id) if call.conversation_id else None,
            "gen_ai.response.finish_reasons": [call.finish_reason[:40]] if call.finish_reason else None,
            "gen_ai.response.time_to_first_chunk": call.first_token_seconds,
            "server.address": address.hostname,
            "server.port": address.port or {"http": 80, "https": 443}.get(address.scheme),
            "chatapp.purpose": call.purpose,
            **usage_attributes(call.usage),
        }
        span = tracer.begin("chat", call.model, parent or call.run_id, time.time() - call.seconds, attributes)
        if call.error == "cancelled":
            tracer.end(span, "interrupted")
        else:
            tracer.end(span, "failed" if call.error else "completed", call.error)
