"""A run's first and last moment. Each is told once, by the process that commits it."""

import logging
import time
from uuid import UUID

from django.db import transaction

from chatapp.engine.model import Usage
from chatapp.telemetry import attempts, ids, metrics, tracing

logger = logging.getLogger("chatapp.runs")


def accepted(conversation_id: UUID, run_id: UUID) -> None:
    """This line ties the request's id to the run's."""
    if logger.isEnabledFor(logging.INFO):
        fields = {**ids.current(), "conversation_id": conversation_id, "run_id": run_id}
        transaction.on_commit(lambda: logger.info("Run accepted", extra={"fields": fields}), robust=True)


def finished(
    conversation_id: UUID, run_id: UUID, status: str, error: str, usage: Usage, *, is_member: bool
) -> None:
    def tell() -> None:
        if instruments and not is_member:
            instruments.runs.labels(status, error).inc()
        fields: dict[str, object] = {"conversation_id": conversation_id, "run_id": run_id, "status": status}
        fields |= {"error": error or None, "member": is_member}
        fields |= {"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens}
        if watch := attempts.of(run_id):
            fields |= {"agent": watch.about.agent, "model": watch.about.model, "attempt": watch.about.attempt}
            fields["duration_ms"] = round((time.monotonic() - watch.began) * 1000)
        if tracing.current() and not is_member:
            fields["trace_id"] = tracing.trace_id(run_id)
        logger.info("Run finished", extra={"fields": fields})

    if (instruments := metrics.current()) or logger.isEnabledFor(logging.INFO):
        transaction.on_commit(tell, robust=True)
