"""One round: many signed-in pages ask at the same instant, and every process's meters are read."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, replace
from itertools import count, cycle

import aiohttp
import psutil

from benchmarks.answers import Answer
from benchmarks.clustered import Holdings
from benchmarks.failure import Failure
from benchmarks.peers.of_chatapp import PageTab
from launcher.process import family

SETTLE_SECONDS = 1.0
"""Waited before a round, so that connecting does not count, and after it, so that finishing does."""
PATIENCE_SECONDS = 300
_SAMPLE_SECONDS = 0.5
_OPENING_AT_ONCE = 10
_REST_SECONDS = 10
_seeds = count(1)


@dataclass(frozen=True)
class Deployment:
    urls: Sequence[str]
    cookies: Sequence[str]
    pids: Mapping[str, Sequence[int]]
    """By role."""
    sampled: Sequence[str] = ()
    """The roles whose holdings are read during a round."""
    database_port: int = 0


@dataclass(frozen=True)
class Round:
    cpu: Mapping[str, float]
    """Milliseconds per 1,000 tokens, by role."""
    together_seconds: float
    """From the last page's first text to the first page's last: all were streaming."""
    together: Sequence[Mapping[int, Holdings]]
    """The samples of that time, by pid."""
    throughout: Sequence[Mapping[int, Holdings]]
    before: Mapping[int, Holdings]
    updates_an_answer: float


def run(deployment: Deployment, answer: Answer, streams: int) -> Round:
    answers = [replace(answer, seed=next(_seeds)) for _ in range(streams)]
    try:
        return asyncio.run(asyncio.wait_for(_measure(deployment, answers), answer.seconds + PATIENCE_SECONDS))
    except (aiohttp.ClientError, OSError) as error:
        raise Failure(f"Not all of {streams} answers came: {error!r}") from None


def at_rest(deployment: Deployment) -> dict[str, float]:
    """CPU milliseconds a second, by role. A round's figures include this."""
    start = _cpu_seconds(deployment)
    time.sleep(_REST_SECONDS)
    return {
        role: 1000 * (end - start[role]) / _REST_SECONDS for role, end in _cpu_seconds(deployment).items()
    }


async def _measure(deployment: Deployment, answers: Sequence[Answer]) -> Round:
    before, samples = _holdings(deployment), dict[float, Mapping[int, Holdings]]()
    async with AsyncExitStack() as stack:
        tabs = []
        for url, cookie in zip(cycle(deployment.urls), deployment.cookies[: len(answers)]):
            http = aiohttp.ClientSession(url, cookie_jar=aiohttp.DummyCookieJar(), raise_for_status=True)
            tabs.append(PageTab(await stack.enter_async_context(http), cookie))
        for index in range(0, len(tabs), _OPENING_AT_ONCE):
            await asyncio.gather(*(tab.open() for tab in tabs[index : index + _OPENING_AT_ONCE]))
        await asyncio.sleep(SETTLE_SECONDS)
        start, sampling = _cpu_seconds(deployment), asyncio.create_task(_sample(deployment, samples))
        await asyncio.gather(*(tab.ask(answer.prompt) for tab, answer in zip(tabs, answers, strict=True)))
        sampling.cancel()
        await asyncio.sleep(SETTLE_SECONDS)
        end = _cpu_seconds(deployment)
        await asyncio.gather(*(tab.close() for tab in tabs))

    for tab, answer in zip(tabs, answers, strict=True):
        if not tab.shows(answer.text()):
            raise Failure(f"The answer to {answer.prompt!r} did not arrive whole.")
    first, last = max(tab.first_text_at for tab in tabs), min(tab.last_text_at for tab in tabs)
    tokens = sum(answer.length for answer in answers)
    return Round(
        cpu={role: 1e6 * (end[role] - start[role]) / tokens for role in end},
        together_seconds=max(0.0, last - first),
        together=[held for taken_at, held in samples.items() if first <= taken_at <= last],
        throughout=[*samples.values()],
        before=before,
        updates_an_answer=sum(tab.updates for tab in tabs) / len(tabs),
    )


async def _sample(deployment: Deployment, samples: dict[float, Mapping[int, Holdings]]) -> None:
    while True:
        samples[time.monotonic()] = await asyncio.to_thread(_holdings, deployment)
        await asyncio.sleep(_SAMPLE_SECONDS)


def _holdings(deployment: Deployment) -> dict[int, Holdings]:
    pids = [pid for role in deployment.sampled for pid in deployment.pids[role]]
    return {pid: Holdings.of(pid, deployment.database_port) for pid in pids}


def _cpu_seconds(deployment: Deployment) -> dict[str, float]:
    """With children, living or ended: PostgreSQL has one for each connection."""
    seconds: defaultdict[str, float] = defaultdict(float)
    for role, pids in deployment.pids.items():
        for pid in (each for root in pids for each in family(root)):
            with suppress(psutil.NoSuchProcess):
                times = psutil.Process(pid).cpu_times()
                seconds[role] += times.user + times.system + times.children_user + times.children_system
    return seconds
