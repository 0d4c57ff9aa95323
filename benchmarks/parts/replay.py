"""What it costs to read a long log from its start, against one a tenth as long."""

import asyncio
import time
from collections.abc import Iterator
from typing import NamedTuple

import orjson

from benchmarks import doors, load, long_logs
from benchmarks.doors import Door
from benchmarks.failure import Failure
from benchmarks.installation import Installation
from benchmarks.report import Line, Row, compared, spread

SHORT, LONG = 20_000, 200_000
LIMIT = 12
MEGABYTES = 10
"""Bounded: far below the long log's size."""
PAUSE_SECONDS = 5


class _Cost(NamedTuple):
    ms: float
    cpu_ms: float
    peak_megabytes: float
    sent_megabytes: float


def measure(installation: Installation, rounds: int) -> Iterator[Line]:
    yield f"Replay: {LONG:,} events against {SHORT:,}, by websocket; median (range) of {rounds} round(s)"
    short_log, long_log = long_logs.write(installation, [SHORT, LONG])
    with installation.serve() as server:
        door = doors.api(server, installation)
        before = asyncio.run(_replay(door, short_log, SHORT)).peak_megabytes
        short, long = [], []
        for _ in range(rounds):
            short.append(asyncio.run(_replay(door, short_log, SHORT)))
            long.append(asyncio.run(_replay(door, long_log, LONG)))
        paused = asyncio.run(_replay(door, long_log, LONG, PAUSE_SECONDS))
    for label, field in ("ms", "ms"), ("CPU ms", "cpu_ms"):
        values, bases = ([getattr(cost, field) for cost in costs] for costs in (long, short))
        yield compared(f"{label} for the long log", spread(values), values, bases, LIMIT)
    for label, costs in ("MB more at the peak", long), (f"the same, unread for {PAUSE_SECONDS} s", [paused]):
        grown = max(cost.peak_megabytes for cost in costs) - before
        figure = f"{grown:.1f} of {paused.sent_megabytes:.0f} sent"
        yield Row(label, figure, target=str(MEGABYTES), met=grown <= MEGABYTES)


async def _replay(door: Door, conversation: str, length: int, pause_seconds: float = 0) -> _Cost:
    server, peak, sent = door.server, 0.0, 0
    async with load.connected(door, 1, 3 * load.PATIENCE_SECONDS) as [socket]:
        await asyncio.sleep(load.SETTLE_SECONDS)
        began, start = time.monotonic(), server.cpu_seconds()
        await load.request(socket, type="subscribe", conversation_id=conversation, after=0)
        time.sleep(pause_seconds)  # noqa: ASYNC251 - the loop would go on reading into a buffer.
        for seq in range(1, length + 1):
            if seq % 1_000 == 1:
                peak = max(peak, server.resident_megabytes())
            frame = await load.frame(socket)
            sent += len(frame)
            if orjson.loads(frame).get("seq") != seq:
                raise Failure(f"In place of event {seq} came {frame[:1000]}")
        return _Cost(
            1000 * (time.monotonic() - began), 1000 * (server.cpu_seconds() - start), peak, sent / 1e6
        )
