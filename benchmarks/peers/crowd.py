"""One round: many tabs send a prompt at the same instant."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import aiohttp

from benchmarks import first_token
from benchmarks.answers import Answer
from benchmarks.failure import Failure
from benchmarks.load import PATIENCE_SECONDS
from benchmarks.peers.product import Product
from benchmarks.peers.tab import Tab
from benchmarks.processes import Server
from benchmarks.profile import recording

BEHIND_SECONDS = 1.0
SETTLE_SECONDS = 1.0
"""Waited before a round, so that connecting does not count, and after it, so that finishing does."""
_seeds = count(1)


@dataclass(frozen=True)
class Round:
    streams: int
    faults: Counter[str]
    """Why answers were not whole."""
    cpu_ms_per_1000_tokens: float
    added_ms: float
    """To the first token, at the 95th percentile."""
    behind_seconds: float
    """From when its last token was due at the model until the tab had it, for the latest whole answer."""
    longest_pause_seconds: float
    updates: float

    @property
    def held(self) -> bool:
        return not self.faults and self.behind_seconds < BEHIND_SECONDS

    def __str__(self) -> str:
        return (
            f"{self.streams:>4} streams: {self.streams - self.faults.total()} whole, "
            f"{self.cpu_ms_per_1000_tokens:,.0f} CPU ms per 1,000 tokens, first token +{self.added_ms:,.0f} "
            f"ms, {1000 * self.behind_seconds:,.0f} ms behind, {self.updates:.0f} updates an answer, "
            f"longest pause {1000 * self.longest_pause_seconds:,.0f} ms"
            + "".join(f"; {number} x {fault}" for fault, number in self.faults.items())
        )


def run(
    product: Product,
    server: Server,
    model_url: str,
    streams: int,
    rate: int = Answer.rate,
    record: Path | None = None,
) -> Round:
    answers = [Answer(rate=rate, seed=next(_seeds)) for _ in range(streams)]
    direct = first_token.direct_waits(model_url, streams)
    try:
        return asyncio.run(_measure(product, server, model_url, answers, direct, record))
    except (aiohttp.ClientError, OSError) as error:
        raise Failure(f"{product.name}: a tab did not open: {error!r}") from None


async def _measure(
    product: Product,
    server: Server,
    model_url: str,
    answers: Sequence[Answer],
    direct: Sequence[float],
    record: Path | None,
) -> Round:
    async with AsyncExitStack() as stack:
        tabs = product.tabs([await stack.enter_async_context(_browser(server.url)) for _ in answers])
        for tab in tabs:
            await asyncio.wait_for(tab.open(), PATIENCE_SECONDS)
            stack.push_async_callback(_close, tab)
        if record:
            stack.enter_context(recording(server.pid, record))
        await asyncio.sleep(SETTLE_SECONDS)
        cpu = server.cpu_seconds()
        asked = await asyncio.gather(*map(_ask, tabs, answers))
        await asyncio.sleep(SETTLE_SECONDS)
        cpu = server.cpu_seconds() - cpu
    async with aiohttp.ClientSession() as http, http.delete(f"{model_url}/written") as response:
        written = await response.json()

    faults: Counter[str] = Counter()
    waits, lags = [], []
    for tab, answer, (asked_at, fault) in zip(tabs, answers, asked, strict=True):
        if tab.updates:
            waits.append(tab.first_text_at - asked_at)
        if fault or not tab.shows(answer.text()):
            faults[fault or "another text"] += 1
        else:
            lags.append(tab.last_text_at - written[answer.prompt]["due"])
    if not waits:
        raise Failure(f"{product.name}: no answer began: {', '.join(faults)}")
    tokens = sum(written[answer.prompt]["tokens"] for answer in answers if answer.prompt in written)
    return Round(
        streams=len(tabs),
        faults=faults,
        cpu_ms_per_1000_tokens=1e6 * cpu / tokens,
        added_ms=first_token.later_by_ms(waits, direct, 95),
        behind_seconds=max(lags, default=math.inf),
        longest_pause_seconds=max(tab.longest_pause for tab in tabs),
        updates=sum(tab.updates for tab in tabs) / len(tabs),
    )


def _browser(url: str) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(url, cookie_jar=aiohttp.DummyCookieJar(), raise_for_status=True)


async def _ask(tab: Tab, answer: Answer) -> tuple[float, str]:
    """When it asked, and what went wrong, if anything."""
    asked_at = time.monotonic()
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            await tab.ask(answer.prompt)
    except (aiohttp.ClientError, OSError) as error:
        return asked_at, f"{type(error).__name__}: {error}"[:120]
    return asked_at, ""


async def _close(tab: Tab) -> None:
    with suppress(aiohttp.ClientError, OSError):
        await asyncio.wait_for(tab.close(), 5)
