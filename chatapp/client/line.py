"""One websocket. It is read only when its reader asks, so TCP holds back what a slow one has not taken."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

import aiohttp

from chatapp.client import errors, reading
from chatapp.client.errors import BadResponse, TooLarge, Unreachable

FRAME_BYTES = 128 * 2**20
_GOODBYE_SECONDS = 0.5


class Line:
    """Its own context manager: a loop that ends closes generators in any order, so one cannot guard it."""

    def __init__(
        self,
        socket: aiohttp.ClientWebSocketResponse,
        url: str,
        timeout: float,
        left: Callable[["Line"], None],
    ) -> None:
        self._left = left
        self._socket = socket
        self._url = url
        self._timeout = timeout
        self._closing = asyncio.Lock()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            await self.close()
        finally:
            self._left(self)

    async def request(self, frame: dict[str, Any]) -> dict[str, Any]:
        """Returns the `ok`."""
        try:
            async with asyncio.timeout(self._timeout):
                # A server that has refused the token and hung up has still said why.
                with suppress(aiohttp.ClientError, ConnectionError):
                    await self._socket.send_str(json.dumps(frame))
                while (reply := await self.receive()).get("type") != "ok":
                    pass
        except TimeoutError:
            raise Unreachable(f"{self._url} gave no answer in {self._timeout:g} seconds.") from None
        return reply

    async def receive(self) -> dict[str, Any]:
        try:
            message = await self._socket.receive()
        except (aiohttp.ClientError, OSError) as error:  # It answers pings while it reads.
            raise self._lost() from error
        if getattr(message.data, "code", None) == aiohttp.WSCloseCode.MESSAGE_TOO_BIG:
            raise TooLarge(f"The server sent a frame of over {FRAME_BYTES:,} bytes.")
        if message.type not in (aiohttp.WSMsgType.TEXT, aiohttp.WSMsgType.BINARY):
            raise self._lost()
        if not isinstance(frame := reading.parse(message.data), dict):
            raise BadResponse("The server sent a frame that is not a JSON object.")
        if frame.get("type") == "error":
            raise errors.from_server(frame.get("code"), frame.get("message"), frame.get("retry_after"))
        return frame

    async def close(self) -> None:
        """A second caller waits for the first."""
        with suppress(TimeoutError):
            async with self._closing, asyncio.timeout(_GOODBYE_SECONDS):
                await self._socket.close()

    def _lost(self) -> Unreachable:
        return Unreachable(f"The line to {self._url} was lost.")
