"""One round: many new conversations at once through one door, and what they cost its server."""

import asyncio
import time
import uuid
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace

import aiohttp
import orjson

from benchmarks.answers import LEADER_SAYS, OPENING, Answer
from benchmarks.doors import Door
from benchmarks.failure import Failure
from benchmarks.installation import TEAM

SETTLE_SECONDS = 0.25
"""Waited before a round, so that connecting does not count, and after it, so that finishing does."""
PATIENCE_SECONDS = 90

Socket = aiohttp.ClientWebSocketResponse


@dataclass(frozen=True)
class Reply:
    frames: Sequence[str]
    first_token_seconds: float | None
    longest_gap_seconds: float
    """Between two frames, from the first token on."""
    seconds: float


@dataclass(frozen=True)
class Round:
    answer: Answer
    streams: int
    replies: Sequence[Reply]
    cpu_seconds: float
    cpu_by_tenth: Sequence[float]
    """The seconds spent in each tenth of the time that the model takes over an answer."""

    @property
    def cpu_ms_per_answer(self) -> float:
        return 1000 * self.cpu_seconds / self.streams

    @property
    def cpu_ms_per_1000_tokens(self) -> float:
        return 1000 * self.cpu_ms_per_answer / self.answer.length

    @property
    def longest_gap_seconds(self) -> float:
        return max(reply.longest_gap_seconds for reply in self.replies)

    @property
    def bytes_per_answer(self) -> float:
        return sum(len(frame.encode()) for reply in self.replies for frame in reply.frames) / len(
            self.replies
        )

    @property
    def frames_per_answer(self) -> float:
        return sum(len(reply.frames) for reply in self.replies) / len(self.replies)


def run(door: Door, answer: Answer, streams: int, members: int = 0) -> Round:
    """Each stream gets a text of its own. They are checked afterwards, to leave the CPU to the server.

    With `members`, the streams are those of teams' members, that many to a conversation.
    """
    answers = [replace(answer, seed=answer.seed * streams + stream) for stream in range(streams)]
    size = members or 1
    groups = [answers[start : start + size] for start in range(0, streams, size)]
    prompts = ["\n".join(each.prompt for each in group) for group in groups]
    result = asyncio.run(_measure(door, prompts, TEAM if members else None, answer, streams))
    for group, reply in zip(groups, result.replies, strict=True):
        texts = [each.text() for each in group]
        if not door.shows(reply.frames, [*texts, LEADER_SAYS] if members else texts):
            raise Failure(f"{door.name}: the answer to {group[0].prompt!r} did not arrive whole.")
    return result


def warm_up(door: Door, streams: int) -> None:
    """Have the server import, compile and connect all that an answer needs."""
    run(door, Answer(rate=400), streams)


def ask_once(door: Door, prompt: str) -> Reply:
    """For a real model, whose text cannot be known."""

    async def converse() -> Reply:
        async with connected(door, 1, PATIENCE_SECONDS) as [socket]:
            return await _ask(door, socket, prompt)

    return asyncio.run(converse())


async def _measure(
    door: Door, prompts: Sequence[str], agent: str | None, answer: Answer, streams: int
) -> Round:
    seconds = answer.seconds
    async with connected(door, len(prompts), seconds + PATIENCE_SECONDS) as sockets:
        await asyncio.sleep(SETTLE_SECONDS)
        start = door.server.cpu_seconds()
        tenths, replies = await asyncio.gather(
            _cpu_by_tenth(door, seconds),
            asyncio.gather(*(_ask(door, s, p, agent) for s, p in zip(sockets, prompts, strict=True))),
        )
        await asyncio.sleep(SETTLE_SECONDS)
        return Round(answer, streams, replies, door.server.cpu_seconds() - start, tenths)


async def _cpu_by_tenth(door: Door, seconds: float) -> list[float]:
    tenths = []
    for _ in range(10):
        before = door.server.cpu_seconds()
        await asyncio.sleep(seconds / 10)
        tenths.append(door.server.cpu_seconds() - before)
    return tenths


@asynccontextmanager
async def session(door: Door, timeout: float) -> AsyncIterator[aiohttp.ClientSession]:
    try:
        connector = aiohttp.TCPConnector(limit=0)
        async with (
            aiohttp.ClientSession(door.server.url, connector=connector) as http,
            asyncio.timeout(timeout),
        ):
            yield http
    except TimeoutError:
        raise Failure(f"{door.name}: the answers had not ended after {timeout:.0f} seconds.") from None
    except (aiohttp.ClientError, OSError) as error:
        raise Failure(f"{door.name}: {error}") from None


@asynccontextmanager
async def connected(door: Door, count: int, timeout: float) -> AsyncIterator[list[Socket]]:
    async with session(door, timeout) as http, AsyncExitStack() as stack:
        yield [
            await stack.enter_async_context(http.ws_connect(door.path, headers=door.headers))
            for _ in range(count)
        ]


async def frame(socket: Socket) -> str:
    message = await socket.receive()
    if message.type is not aiohttp.WSMsgType.TEXT:
        raise Failure(f"A socket closed too soon, with code {socket.close_code}.")
    return str(message.data)


async def request(socket: Socket, **fields: object) -> None:
    await socket.send_json(fields)
    if orjson.loads(reply := await frame(socket))["type"] != "ok":
        raise Failure(f"{fields['type']} was answered with {reply[:1000]}")


async def subscribe(socket: Socket, conversation_id: str) -> None:
    """Returns once the snapshot has come."""
    await request(socket, type="subscribe", conversation_id=conversation_id)
    await frame(socket)


async def _ask(door: Door, socket: Socket, prompt: str, agent: str | None = None) -> Reply:
    frames: list[str] = []
    first_token_seconds = None
    longest_gap = 0.0
    asked_at = heard_at = time.monotonic()
    await socket.send_json(
        {"type": "send", "id": 1, "content": prompt, "agent": agent, "client_id": uuid.uuid4().hex}
    )
    while not (outcome := frames and door.outcome(frames)):
        frames.append(await frame(socket))
        before, heard_at = heard_at, time.monotonic()
        if first_token_seconds is not None:
            longest_gap = max(longest_gap, heard_at - before)
        if first_token_seconds is None and OPENING in frames[-1]:
            first_token_seconds = time.monotonic() - asked_at
    if outcome != "completed":
        raise Failure(f"{door.name}: the answer to {prompt!r} ended with {frames[-1][-1000:]}")
    return Reply(frames, first_token_seconds, longest_gap, time.monotonic() - asked_at)
