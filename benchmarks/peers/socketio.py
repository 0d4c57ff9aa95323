"""The little of socket.io that the peers' pages use: Engine.IO 4 on a websocket, in the default namespace."""

import asyncio
from typing import Any, Self

import aiohttp
import orjson

from benchmarks.peers.tab import DEFLATE

_PING, _PONG, _CONNECT, _REFUSED, _EVENT = "2", "3", "40", "44", "42"


class SocketIO:
    def __init__(self, socket: aiohttp.ClientWebSocketResponse, sid: str) -> None:
        self.sid = sid
        self._socket = socket
        self._events: asyncio.Queue[list[Any] | None] = asyncio.Queue()
        self._reader = asyncio.create_task(self._read())

    @classmethod
    async def connect(cls, http: aiohttp.ClientSession, auth: object) -> Self:
        socket = await http.ws_connect("/ws/socket.io/?EIO=4&transport=websocket", compress=DEFLATE)
        await socket.receive_str()  # Engine.IO's greeting.
        await socket.send_str(_CONNECT + orjson.dumps(auth).decode())
        while not (packet := await socket.receive_str()).startswith(_CONNECT):
            if packet.startswith(_REFUSED):
                raise ConnectionError(f"socket.io refused the connection: {packet}")
        return cls(socket, orjson.loads(packet.removeprefix(_CONNECT))["sid"])

    async def emit(self, event: str, *arguments: object) -> None:
        await self._socket.send_str(_EVENT + orjson.dumps([event, *arguments]).decode())

    async def receive(self) -> tuple[str, Any]:
        """The next event's name and first argument."""
        if (event := await self._events.get()) is None:
            raise ConnectionError("the socket closed")
        return event[0], event[1] if len(event) > 1 else None

    async def close(self) -> None:
        await self._socket.close()
        await self._reader

    async def _read(self) -> None:
        try:
            async for frame in self._socket:
                if frame.type is not aiohttp.WSMsgType.TEXT:
                    continue
                if frame.data == _PING:
                    await self._socket.send_str(_PONG)
                elif frame.data.startswith(_EVENT):
                    self._events.put_nowait(orjson.loads(frame.data.lstrip("0123456789")))
        finally:
            self._events.put_nowait(None)
