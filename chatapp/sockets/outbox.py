"""One socket's way out, which its replies and all its subscriptions share.

Daphne makes a sender wait for a slow client. If each subscription waited with what it had read, a client
could make the server hold a page of the log for each of them. So only a few wait, and not for long. The rest
keep nothing but their cursor, and read the log again one at a time.
"""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, aclosing
from typing import NamedTuple

WAITING_CHARS = 2_000_000
WAITING_SECONDS = 1.0


class Batch(NamedTuple):
    frames: Sequence[str]
    seq: int
    """The cursor of a client that has them."""


Feed = Callable[[int | None], AsyncGenerator[Batch, None]]
"""From a cursor on. Opened at the cursor that came before one of its batches, it has a batch at once."""


class Outbox:
    def __init__(self, write: Callable[[str], Awaitable[None]]) -> None:
        self.turn = asyncio.Lock()
        """Held while a request is served, so that its reply goes out before the events that it causes."""
        self._write = write
        self._waiting_chars = 0
        self._catching_up = asyncio.Lock()

    async def relay(self, feed: Feed, after: int | None) -> None:
        """Send all that the feed has, until it ends."""
        patient = False
        async with AsyncExitStack() as place:
            while True:
                async with aclosing(feed(after)) as batches:
                    async for batch in batches:
                        sent, seq = await self.send(batch.frames, patient=patient), batch.seq
                        del batch  # An idle subscription would hold its last one.
                        if not sent:
                            break
                        after = seq
                        if patient:
                            patient = False
                            await place.aclose()
                    else:
                        return
                await place.enter_async_context(self._catching_up)
                patient = True

    async def send(self, frames: Sequence[str], *, patient: bool = True) -> bool:
        """Returns whether they went. Unless `patient`, they do not if too much waits, or for too long."""
        size = sum(map(len, frames))
        may_give_up = not patient and (self._waiting_chars > 0 or self.turn.locked())
        if may_give_up and self._waiting_chars + size > WAITING_CHARS:
            return False
        self._waiting_chars += size
        try:
            if not await self._take_turn(WAITING_SECONDS if may_give_up else None):
                return False
            try:
                for frame in frames:
                    await self._write(frame)
            finally:
                self.turn.release()
        finally:
            self._waiting_chars -= size
        return True

    async def _take_turn(self, seconds: float | None) -> bool:
        if seconds is None:
            return await self.turn.acquire()
        try:
            async with asyncio.timeout(seconds):
                return await self.turn.acquire()
        except TimeoutError:
            return False
