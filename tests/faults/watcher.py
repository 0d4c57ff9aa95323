"""A client that follows one run, and comes back with its cursor whenever it is cut off."""

import asyncio
from contextlib import suppress
from itertools import cycle

import aiohttp

from tests.support import sockets

PATIENCE = 60


async def eventually(condition, what):
    """`condition` may block. Returns what it gives, once that is true."""
    deadline = asyncio.get_running_loop().time() + PATIENCE
    while not (result := await asyncio.to_thread(condition)):
        assert asyncio.get_running_loop().time() < deadline, f"Waited in vain for {what}."
        await asyncio.sleep(0.05)
    return result


class Watcher:
    """It drops nothing that it is sent, so an event that comes twice shows."""

    def __init__(self, urls, token, receipt):
        self.receipt = receipt
        self.events = []
        self.connections = 0
        self.task = asyncio.create_task(self._follow(urls, token))

    def of_type(self, type):
        return [event for event in self.events if event["type"] == type]

    async def goes_on(self):
        """Wait for more text than there is now."""
        seen = len(self.of_type("message_chunk"))
        await eventually(lambda: len(self.of_type("message_chunk")) > seen + 1, "more text")

    async def _follow(self, urls, token):
        for url in cycle(urls):
            with suppress(sockets.Closed, aiohttp.ClientError, ConnectionError, TimeoutError):
                async with sockets.over_tcp(url, token) as socket:
                    return await self._read(socket)
            await asyncio.sleep(0.1)
        return None

    async def _read(self, socket):
        self.connections += 1
        socket.events = self.events
        after = self.events[-1]["seq"] if self.events else 0
        reply = await socket.request(
            "subscribe", conversation_id=self.receipt["conversation_id"], after=after
        )
        if reply["type"] == "error":
            assert reply["code"] == "unavailable", reply
            raise sockets.Closed(None)
        return await socket.finished(self.receipt)
