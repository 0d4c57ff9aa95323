"""How much later the first token comes through a server than straight from the model."""

import asyncio
import math
import time
from collections.abc import Sequence

import aiohttp

from benchmarks.answers import OPENING, Answer
from benchmarks.load import Round


def direct_waits(model_url: str, streams: int) -> list[float]:
    body = {"messages": [{"role": "user", "content": Answer(length=1).prompt}]}

    async def wait(http: aiohttp.ClientSession) -> float:
        asked_at = time.monotonic()
        async with http.post(f"{model_url}/chat/completions", json=body) as response:
            arrivals = [time.monotonic() async for line in response.content if OPENING.encode() in line]
        return arrivals[0] - asked_at

    async def burst() -> list[float]:
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
            await asyncio.gather(*(wait(http) for _ in range(streams)))  # Connects, as a warm server has.
            return await asyncio.gather(*(wait(http) for _ in range(streams)))

    return asyncio.run(burst())


def added_ms(rounds: Sequence[Round], direct: Sequence[float], percentile: int) -> float:
    waits = [wait for each in rounds for reply in each.replies if (wait := reply.first_token_seconds)]
    return later_by_ms(waits, direct, percentile)


def later_by_ms(waits: Sequence[float], direct: Sequence[float], percentile: int) -> float:
    return 1000 * (_nearest_rank(waits, percentile) - _nearest_rank(direct, percentile))


def _nearest_rank(values: Sequence[float], percentile: int) -> float:
    return sorted(values)[math.ceil(percentile * len(values) / 100) - 1]
