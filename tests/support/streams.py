"""A reader of server-sent events: straight from the ASGI application, or from a real server's response."""

import asyncio
import json
from contextlib import asynccontextmanager

from tests.support import frames
from tests.support.sockets import PATIENCE


class Stream:
    """`read` gives the body's next bytes, and none at its end."""

    def __init__(self, read, status=200):
        self.status = status
        self._read = read
        self._unread = b""

    async def block(self):
        """None at the end."""
        while b"\n\n" not in self._unread:
            if not (more := await asyncio.wait_for(self._read(), PATIENCE)):
                return None
            self._unread += more
        block, _, self._unread = self._unread.partition(b"\n\n")
        return block.decode()

    async def frame(self):
        """None at the end."""
        while (block := await self.block()) and block.startswith(":"):
            pass
        if block is None:
            return None
        fields = dict(line.split(": ", 1) for line in block.split("\n"))
        frame = frames.received(fields.pop("data"))
        assert fields == ({"id": str(frame["seq"])} if "seq" in frame else {})
        return frame

    async def until(self, type):
        """All the frames up to the next one of this type."""
        seen = [await self.frame()]
        while seen[-1]["type"] != type:
            seen.append(await self.frame())
        return seen

    async def error(self):
        """That of a request that was refused."""
        return json.loads(await self._read())["error"]


@asynccontextmanager
async def in_process(path, headers, application=None):
    """The server can write only as fast as the test reads."""
    from chatapp import asgi

    inbound, outbound = asyncio.Queue(), asyncio.Queue(1)
    path, _, query = path.partition("?")
    pairs = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
    scope = {"type": "http", "method": "GET", "path": path, "headers": pairs, "query_string": query.encode()}
    task = asyncio.create_task((application or asgi.application)(scope, inbound.get, outbound.put))
    ended = False

    async def read():
        nonlocal ended
        if ended:
            return b""
        message = await outbound.get()
        ended = not message.get("more_body")
        return message.get("body", b"")

    try:
        yield Stream(read, (await asyncio.wait_for(outbound.get(), PATIENCE))["status"])
    finally:
        await inbound.put({"type": "http.disconnect"})
        while not ended:
            await asyncio.wait_for(read(), PATIENCE)
        await task
