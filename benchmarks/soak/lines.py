"""Talking to a cluster as if through a balancer: each connection goes to any server, and may break."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from random import Random
from typing import Any

import aiohttp
import orjson

from benchmarks.failure import Failure

Frame = dict[str, Any]

_BROKEN = (aiohttp.ClientError, ConnectionError)
_RETRY_SECONDS = 0.1


class Lines:
    def __init__(self, http: aiohttp.ClientSession, urls: Sequence[str], seed: int) -> None:
        self._http = http
        self._urls = urls
        self._random = Random(seed)
        self.broken_watches = 0

    async def request(self, type: str, **fields: object) -> Frame:
        """Repeated until a server acknowledges it."""
        while True:
            with suppress(*_BROKEN):
                async with aclosing(self._socket({"type": type, **fields})) as frames:
                    async for reply in frames:
                        if reply["type"] == "ok":
                            return reply
                        if reply.get("code") != "unavailable":
                            raise Failure(f"{type} was answered with {reply}")
                        break
            await asyncio.sleep(_RETRY_SECONDS)

    async def watch(self, conversation_id: str, *, by_sse: bool) -> AsyncGenerator[Frame]:
        """Every frame as it arrives, with nothing dropped or put in order."""
        seq = 0
        while True:
            heard = False
            subscribe = {"type": "subscribe", "conversation_id": conversation_id, "after": seq}
            source = self._stream(conversation_id, seq) if by_sse else self._socket(subscribe)
            with suppress(*_BROKEN):
                async with aclosing(source) as frames:
                    async for frame in frames:
                        if frame["type"] == "error":
                            break
                        if frame["type"] != "ok":
                            seq, heard = frame.get("seq", seq), True
                            yield frame
            self.broken_watches += heard
            await asyncio.sleep(_RETRY_SECONDS)

    async def stored(self, conversation_id: str) -> Frame | None:
        """From the first server, which is never killed."""
        async with self._http.get(f"{self._urls[0]}/api/v1/conversations/{conversation_id}") as response:
            if response.status not in (200, 404):
                raise Failure(f"A conversation could not be read: {await response.text()}")
            return await response.json() if response.ok else None

    async def _socket(self, request: Frame) -> AsyncGenerator[Frame]:
        async with self._http.ws_connect(f"{self._random.choice(self._urls)}/ws/v1/") as socket:
            await socket.send_json(request)
            async for message in socket:
                if message.type is aiohttp.WSMsgType.TEXT:
                    yield orjson.loads(message.data)

    async def _stream(self, conversation_id: str, after: int) -> AsyncGenerator[Frame]:
        url = f"{self._random.choice(self._urls)}/api/v1/conversations/{conversation_id}/events"
        async with self._http.get(url, headers={"Last-Event-ID": str(after)}) as response:
            async for line in response.content:
                if line.startswith(b"data: ") and line.endswith(b"\n"):
                    yield orjson.loads(line[6:])
