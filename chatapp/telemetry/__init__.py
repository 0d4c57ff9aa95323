"""Metrics, traces and logs. Each library is imported only if it is set up, and none is called for a token."""

import asyncio

from chatapp.telemetry import metrics, tracing

_lag: asyncio.Task[None] | None = None


def start() -> None:
    """On a server's or worker's loop, so that no request waits for an import."""
    global _lag
    tracing.current()
    if instruments := metrics.current():
        _lag = asyncio.create_task(instruments.measure_lag())


async def stop() -> None:
    global _lag
    if _lag:
        _lag.cancel()
        _lag = None
    if tracer := tracing.current():
        await tracer.flush()
