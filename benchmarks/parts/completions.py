"""CPU per token of the OpenAI-compatible endpoint, against the websocket API with the same answers."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace

import aiohttp
import orjson

from benchmarks import doors, load
from benchmarks.answers import Answer
from benchmarks.doors import Door
from benchmarks.failure import Failure
from benchmarks.installation import Installation
from benchmarks.report import Line, Row, compared, spread

LIMIT = 1.2


def measure(installation: Installation, streams: int, rounds: int) -> Iterator[Line]:
    yield (
        f"OpenAI endpoint: {streams} streams at once, {Answer.length} tokens at {Answer.rate} a second; "
        f"median (range) of {rounds} round(s)"
    )
    with installation.serve() as server:
        door = doors.api(server, installation)
        load.warm_up(door, streams)
        run(door, Answer(rate=400), streams)
        sockets, endpoint = [], []
        for number in range(1, rounds + 1):
            answer = Answer(seed=number)
            sockets.append(load.run(door, answer, streams).cpu_ms_per_1000_tokens)
            endpoint.append(run(door, answer, streams))
    yield Row("API: CPU ms per 1,000 tokens", spread(sockets))
    yield compared("endpoint: CPU ms per 1,000 tokens", spread(endpoint), endpoint, sockets, LIMIT)


def run(door: Door, answer: Answer, streams: int) -> float:
    """Returns milliseconds of CPU per 1,000 tokens. Unlike a socket's, the connecting counts."""
    answers = [replace(answer, seed=answer.seed * streams + stream) for stream in range(streams)]

    async def together() -> tuple[list[bytes], float]:
        async with load.session(door, answer.seconds + load.PATIENCE_SECONDS) as http:
            await asyncio.sleep(load.SETTLE_SECONDS)
            start = door.server.cpu_seconds()
            bodies = await asyncio.gather(*(_ask(door, http, each.prompt) for each in answers))
            await asyncio.sleep(load.SETTLE_SECONDS)
            return bodies, door.server.cpu_seconds() - start

    bodies, cpu_seconds = asyncio.run(together())
    for each, body in zip(answers, bodies, strict=True):
        if _text_of(body) != each.text():
            raise Failure(f"endpoint: the answer to {each.prompt!r} ended with {body[-1000:]!r}")
    return 1e6 * cpu_seconds / (streams * answer.length)


async def _ask(door: Door, http: aiohttp.ClientSession, prompt: str) -> bytes:
    body = {"model": "assistant", "stream": True, "messages": [{"role": "user", "content": prompt}]}
    async with http.post("/v1/chat/completions", json=body, headers=door.headers) as response:
        return await response.read()


def _text_of(body: bytes) -> str | None:
    data = [line.removeprefix(b"data: ") for line in body.splitlines() if line.startswith(b"data: ")]
    if data[-1:] != [b"[DONE]"]:
        return None
    choices = (choice for chunk in data[:-1] for choice in orjson.loads(chunk).get("choices", ()))
    return "".join(choice["delta"].get("content") or "" for choice in choices)
