"""A client of either socket: straight into the ASGI application, or over TCP to a real server."""

import asyncio
import json
from collections import deque
from contextlib import asynccontextmanager
from itertools import count

import aiohttp

from tests.support import frames

PATIENCE = 30


class Closed(Exception):
    def __init__(self, code):
        super().__init__(f"closed with {code}")
        self.code = code


class Socket:
    """Keeps every event that it has read in `events`. The API's frames must fit their schema."""

    def __init__(self, send, receive, *, is_api=True):
        self.send_raw = send
        self._is_api = is_api
        self._receive = receive
        self._ids = count(1)
        self._unread = deque()
        self.events = []

    async def frame(self):
        text = await asyncio.wait_for(self._receive(), PATIENCE)
        if self._is_api:
            frame = frames.received(text)
        else:
            frame = json.loads(text) if text.startswith("{") else {"type": "html", "html": text}
        if frame["type"] not in ("ok", "error"):
            self.events.append(frame)
        return frame

    async def request(self, type, **fields):
        request_id = next(self._ids)
        await self.send_raw(text := json.dumps({"type": type, "id": request_id, **fields}))
        while (frame := await self.frame()).get("id") != request_id:
            self._unread.append(frame)
        if self._is_api:
            frames.exchanged(json.loads(text), frame)
        return frame

    async def ok(self, type, **fields):
        reply = await self.request(type, **fields)
        assert reply["type"] == "ok", reply
        return reply

    async def send(self, content, after=None, **fields):
        """Start a conversation, or go on with the one of the receipt `after`."""
        where = {"conversation_id": after["conversation_id"]} if after else {}
        return await self.ok("send", content=content, **where, **fields)

    async def until(self, type, **fields):
        while True:
            frame = self._unread.popleft() if self._unread else await self.frame()
            if frame["type"] == type and all(frame.get(name) == value for name, value in fields.items()):
                return frame

    async def until_text(self, text):
        """Wait until the chunks seen so far hold `text`."""
        while text not in "".join(e["content"] for e in self.events if e["type"] == "message_chunk"):
            self._unread.append(await self.frame())

    async def finished(self, receipt):
        return await self.until("run_finished", run_id=receipt["run_id"])

    async def ask(self, content, after=None, **fields):
        """Returns the receipt, with the fields of the run's `run_finished`."""
        receipt = await self.send(content, after, **fields)
        return receipt | await self.finished(receipt)


@asynccontextmanager
async def in_process(path, headers, *, reading=None):
    """While the event `reading` is not set, the server's writes wait, as for a client that has stopped."""
    from chatapp.asgi import application

    inbound, outbound = asyncio.Queue(), asyncio.Queue()
    pairs = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
    scope = {"type": "websocket", "path": path, "headers": pairs, "query_string": b""}

    async def write(message):
        if reading:
            await reading.wait()
        await outbound.put(message)

    task = asyncio.create_task(application(scope, inbound.get, write))

    async def send(data):
        await inbound.put({"type": "websocket.receive", "text" if isinstance(data, str) else "bytes": data})

    async def receive():
        message = await outbound.get()
        if message["type"] == "websocket.close":
            raise Closed(message.get("code"))
        return message.get("text")

    await inbound.put({"type": "websocket.connect"})
    try:
        await asyncio.wait_for(receive(), PATIENCE)
        yield Socket(send, receive, is_api=path.startswith("/ws/v1"))
    finally:
        if reading:
            reading.set()
        await inbound.put({"type": "websocket.disconnect", "code": 1000})
        await task


@asynccontextmanager
async def over_tcp(url, token):
    async with (
        aiohttp.ClientSession(headers=bearer(token)) as http,
        http.ws_connect(f"{url}/ws/v1/", max_msg_size=0) as socket,
    ):

        async def receive():
            message = await socket.receive()
            if message.type != aiohttp.WSMsgType.TEXT:
                raise Closed(socket.close_code)
            return message.data

        yield Socket(socket.send_str, receive)


def bearer(token):
    return {"Authorization": f"Bearer {token}"}
