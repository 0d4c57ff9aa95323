"""What a socket costs: in memory while it is idle, and in CPU while it watches a run."""

import asyncio
import resource
from collections.abc import Iterator, Sequence

from benchmarks import doors, load, long_logs
from benchmarks.answers import Answer
from benchmarks.doors import Door
from benchmarks.failure import Failure
from benchmarks.installation import Installation
from benchmarks.report import Line, Row, compared, spread

IDLE = 1_000
KILOBYTES = 100
WATCHERS = 100
TIMES_ONE = 25
IDLE_SECONDS = 5
_WARMING = 10


def measure(installation: Installation, rounds: int) -> Iterator[Line]:
    yield (
        f"Sockets: {IDLE:,} idle ones, each subscribed to a conversation of its own; {WATCHERS} watchers of "
        f"a run against one; median (range) of {rounds} round(s)"
    )
    _allow_files(2 * IDLE)
    conversations = long_logs.write(installation, [0] * (IDLE + 2 * rounds))
    with installation.serve() as server:
        door = doors.api(server, installation)
        # First, since memory that answers had used and freed would be used again, and not be counted.
        kilobytes, cpu_ms = asyncio.run(_idle(door, conversations[:IDLE]))
        yield Row("KB an idle socket", f"{kilobytes:.0f}", target=str(KILOBYTES), met=kilobytes <= KILOBYTES)
        yield Row(f"CPU ms a second, with {IDLE:,} idle", f"{cpu_ms:.0f}")
    with installation.serve() as server:
        door = doors.api(server, installation)
        load.warm_up(door, 2)
        one, many = [], []
        for number in range(1, rounds + 1):
            one.append(asyncio.run(_watched(door, conversations.pop(), Answer(seed=number), 1)))
            many.append(asyncio.run(_watched(door, conversations.pop(), Answer(seed=number), WATCHERS)))
    yield Row("CPU ms for a run with 1 watcher", spread(one))
    yield compared(f"CPU ms with {WATCHERS} watchers", spread(many), many, one, TIMES_ONE)


async def _idle(door: Door, conversations: Sequence[str]) -> tuple[float, float]:
    """Kilobytes a socket, and milliseconds of CPU a second for them all."""
    async with load.connected(door, _WARMING, load.PATIENCE_SECONDS) as sockets:
        await asyncio.gather(*map(load.subscribe, sockets, conversations))
    await asyncio.sleep(IDLE_SECONDS)
    before = door.server.resident_megabytes()
    async with load.connected(door, len(conversations), load.PATIENCE_SECONDS) as sockets:
        await asyncio.gather(*map(load.subscribe, sockets, conversations))
        await asyncio.sleep(IDLE_SECONDS)
        start = door.server.cpu_seconds()
        await asyncio.sleep(IDLE_SECONDS)
        cpu_ms = 1000 * (door.server.cpu_seconds() - start) / IDLE_SECONDS
        grown = door.server.resident_megabytes() - before
        await asyncio.gather(*(load.request(socket, type="ping") for socket in sockets))  # None was dropped.
    return 1000 * grown / len(conversations), cpu_ms


async def _watched(door: Door, conversation: str, answer: Answer, watchers: int) -> float:
    """Milliseconds of CPU from the prompt until all have the whole answer."""
    async with load.connected(door, watchers, answer.seconds + load.PATIENCE_SECONDS) as sockets:
        await asyncio.gather(*(load.subscribe(socket, conversation) for socket in sockets))
        await asyncio.sleep(load.SETTLE_SECONDS)
        start = door.server.cpu_seconds()
        await load.request(sockets[0], type="send", conversation_id=conversation, content=answer.prompt)
        seen = await asyncio.gather(*(_watch(door, socket) for socket in sockets))
        await asyncio.sleep(load.SETTLE_SECONDS)
        spent = door.server.cpu_seconds() - start
    if not all(door.shows(frames, [answer.text()]) for frames in seen):
        raise Failure(f"The answer to {answer.prompt!r} did not reach every watcher whole.")
    return 1000 * spent


async def _watch(door: Door, socket: load.Socket) -> list[str]:
    frames = [await load.frame(socket)]
    while not door.outcome(frames):
        frames.append(await load.frame(socket))
    return frames


def _allow_files(count: int) -> None:
    """For this process and the servers that it starts. Many systems begin with 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < count:
        try:
            resource.setrlimit(resource.RLIMIT_NOFILE, (count, hard))
        except ValueError:
            raise Failure(f"This needs {count:,} open files, and the system allows {hard:,}.") from None
