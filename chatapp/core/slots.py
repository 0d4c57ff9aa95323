"""A limit on how much of one kind of work goes on at once."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakKeyDictionary

from chatapp.core.errors import RateLimited

WAIT_SECONDS = 20


class Slots:
    def __init__(self, count: int, busy: str) -> None:
        """`busy` is what a caller is told who has waited in vain."""
        self._count = count
        self._busy = busy
        self._by_loop: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()

    @asynccontextmanager
    async def take(self) -> AsyncIterator[None]:
        free = self._by_loop.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(self._count))
        try:
            async with asyncio.timeout(WAIT_SECONDS):
                await free.acquire()
        except TimeoutError:
            raise RateLimited(self._busy) from None
        try:
            yield
        finally:
            free.release()
