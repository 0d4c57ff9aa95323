"""The soak itself: users hold their conversations while processes are killed and started again."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence

import aiohttp

from benchmarks.clustered import Holdings
from benchmarks.failure import Failure
from benchmarks.soak.chats import Chat
from benchmarks.soak.lines import Frame, Lines
from benchmarks.soak.plan import Kill
from launcher.cluster import Cluster

_SAMPLE_SECONDS = 0.5


class Trial:
    def __init__(self, cluster: Cluster, chats: Sequence[Chat], kills: Sequence[Kill]) -> None:
        self.chats = chats
        self.kills = kills
        self.samples: defaultdict[str, list[Holdings]] = defaultdict(list)
        self.stored: list[Frame | None] = []
        self.broken_watches = 0
        self._cluster = cluster
        self._sent = self._killed = 0
        self._due = [asyncio.Event() for _ in kills]

    async def run(self, token: str, users: int, seed: int) -> None:
        async with aiohttp.ClientSession(
            headers={"Authorization": f"Bearer {token}"},
            connector=aiohttp.TCPConnector(limit=0, force_close=True),
            timeout=aiohttp.ClientTimeout(),
        ) as http:
            lines, waiting = Lines(http, self._cluster.urls, seed), iter(self.chats)
            sampling = asyncio.create_task(self._sample())
            await asyncio.gather(self._kill(), *(self._converse(lines, waiting) for _ in range(users)))
            sampling.cancel()
            if ended := [process.name for process in self._cluster.processes if not process.running]:
                raise Failure(f"{', '.join(ended)} ended without being killed.")
            self.stored = [await lines.stored(chat.id) if chat.receipts else None for chat in self.chats]
            self.broken_watches = lines.broken_watches

    async def _converse(self, lines: Lines, waiting: Iterator[Chat]) -> None:
        for chat in waiting:
            await self._kills_keep_up()
            await chat.hold(lines, self._count)
            for _ in chat.turns[len(chat.receipts) :]:  # Or the last kills would never be due.
                self._count()

    def _count(self) -> None:
        self._sent += 1
        for kill, due in zip(self.kills, self._due, strict=True):
            if kill.after_runs < self._sent:
                due.set()

    async def _kills_keep_up(self) -> None:
        """Where processes start slowly, the last kills would otherwise find no runs left."""
        while sum(due.is_set() for due in self._due) > self._killed + 2:  # noqa: ASYNC110
            await asyncio.sleep(0.1)

    async def _kill(self) -> None:
        for kill, due in zip(self.kills, self._due, strict=True):
            victim = self._cluster[f"{kill.role}{kill.index + 1}"]
            await asyncio.gather(due.wait(), asyncio.to_thread(victim.wait_until_ready))
            await asyncio.sleep(kill.delay_seconds)
            victim.kill()
            victim.start(wait=False)
            self._killed += 1

    async def _sample(self) -> None:
        """Until the last message is sent, since the load falls off from there."""
        while self._sent < sum(len(chat.turns) for chat in self.chats):
            for process in self._cluster.servers[0], self._cluster.workers[0]:
                held = await asyncio.to_thread(Holdings.of, process.pid, self._cluster.postgres.port)
                self.samples[process.name].append(held)
            await asyncio.sleep(_SAMPLE_SECONDS)
