"""One user's conversation, and all that they were told and shown in it."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, field

from benchmarks.soak.lines import Frame, Lines
from benchmarks.soak.plan import Turn

PATIENCE_SECONDS = 75
"""After so long a silence the user leaves, and the run counts as unfinished."""


@dataclass
class Chat:
    turns: Sequence[Turn]
    receipts: list[Frame] = field(default_factory=list)
    events: list[Frame] = field(default_factory=list)
    longest_silence: float = 0.0

    @property
    def id(self) -> str:
        return str(self.receipts[0]["conversation_id"])

    async def hold(self, lines: Lines, on_sent: Callable[[], None]) -> None:
        first, *later = self.turns
        with suppress(TimeoutError):
            await self._send(lines, first, on_sent)
            async with aclosing(lines.watch(self.id, by_sse=first.script.number % 2 == 1)) as events:
                await self._follow(lines, first, events)
                for turn in later:
                    await self._send(lines, turn, on_sent)
                    await self._follow(lines, turn, events)

    async def _send(self, lines: Lines, turn: Turn, on_sent: Callable[[], None]) -> None:
        where = {"conversation_id": self.id} if self.receipts else {}
        message = {"content": turn.script.prompt, "agent": turn.agent, "client_id": str(turn.script.number)}
        async with asyncio.timeout(PATIENCE_SECONDS):
            self.receipts.append(await lines.request("send", **message, **where))
        on_sent()

    async def _follow(self, lines: Lines, turn: Turn, events: AsyncIterator[Frame]) -> None:
        run_id, since_start = self.receipts[-1]["run_id"], 0
        while True:
            async with asyncio.timeout(PATIENCE_SECONDS):
                event = await self._next(events)
                ours = event.get("run_id") == run_id
                if ours and event["type"] == "run_finished":
                    return
                since_start += bool(since_start or (ours and event["type"] == "run_started"))
                if since_start == turn.stops_after:
                    await lines.request("cancel", run_id=run_id)
                if event["type"] == "approval_requested":
                    call = event["tool_execution_id"]
                    await asyncio.sleep(0.5)  # For the run to be put aside, so that any worker may go on.
                    await lines.request("approve", tool_execution_id=call, approved=turn.approves)

    async def _next(self, events: AsyncIterator[Frame]) -> Frame:
        began = time.monotonic()
        try:
            self.events.append(await anext(events))
        finally:
            self.longest_silence = max(self.longest_silence, time.monotonic() - began)
        return self.events[-1]
