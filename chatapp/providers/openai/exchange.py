"""One HTTP request and its response's bytes, within the time limits."""

import asyncio
import io
import math
from collections.abc import Mapping
from contextlib import suppress
from time import monotonic
from typing import Self

import aiohttp
from yarl import URL

from chatapp.core import beat, http
from chatapp.engine.model import ModelError
from chatapp.providers.openai import errors
from chatapp.providers.openai.endpoint import Endpoint

_REPORT_SECONDS = 5
_DRAIN_SECONDS = 0.25


class Exchange:
    """Entering sends the request. Leaving before the response's end hangs up, which stops the model.

    One timer watches the whole body and looks at the clock when it fires. A timeout around each read would
    cost about as much as parsing the token.
    """

    _response: aiohttp.ClientResponse
    _timer: asyncio.TimerHandle

    def __init__(
        self,
        endpoint: Endpoint,
        url: URL,
        body: bytes | None,
        timeout: float | None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        """With no body it is a GET."""
        self._endpoint = endpoint
        self._url = url
        self._headers = {**endpoint.headers(), **(headers or {})}
        self._body = body
        self._timeout = math.inf if timeout is None else timeout
        self._deadline = monotonic() + self._timeout
        self._waiting_since: float | None = None  # A slow reader is not the server's silence.
        self._rests_until = 0.0

    async def __aenter__(self) -> Self:
        self._response = response = await self._send()
        if not 200 <= response.status < 300:
            try:
                raise errors.refused(self._endpoint, response.status, response.headers, await self._report())
            finally:
                response.close()
        self._timer = asyncio.get_running_loop().call_later(self._patience(), self._watch)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._timer.cancel()
        self._response.close()  # If it was read to its end, its connection is back in the pool already.

    async def read(self) -> bytes:
        """The next bytes, or none at the end. Raises `ConnectionError`, or `ModelError` if time is up."""
        content = self._response.content
        self._waiting_since = max(monotonic(), self._rests_until)
        try:
            return await content.readany()
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, RuntimeError):
            # aiohttp reports a lost connection ahead of the bytes that came before it, and has no public way
            # to get at them.
            if unread := b"".join(content._buffer):
                content._buffer.clear()
                return unread
            raise ConnectionError from None
        finally:
            self._waiting_since = None

    def rest(self) -> None:
        """Leave what arrives in the kernel's buffer until the next beat."""
        connection = self._response.connection
        transport = connection.transport if connection else None
        if transport and transport.is_reading():  # If not, aiohttp has paused it and has a backlog.
            transport.pause_reading()
            self._rests_until = beat.shared.join()
            asyncio.get_running_loop().call_later(self._rests_until - monotonic(), _resume, transport)

    async def drain(self) -> None:
        """Give the body's last bytes a moment to arrive, so that the connection can be used again."""
        if self._endpoint.keep_alive:
            with suppress(TimeoutError, ConnectionError, ModelError):
                async with asyncio.timeout(_DRAIN_SECONDS):
                    while await self.read():
                        pass

    async def _send(self) -> aiohttp.ClientResponse:
        endpoint = self._endpoint
        # aiohttp warns of large plain bytes, and writes a file in pieces.
        method, body = ("GET", None) if self._body is None else ("POST", io.BytesIO(self._body))
        try:
            async with asyncio.timeout(self._patience()) as limit:
                session, proxy = await http.route(
                    self._url, allow_private=endpoint.allow_private, keep_alive=endpoint.keep_alive
                )
                return await session.request(
                    method, self._url, data=body, headers=self._headers, proxy=proxy, allow_redirects=False
                )
        except (aiohttp.ClientError, OSError) as error:
            if limit.expired():
                raise self._timed_out(silent=endpoint.silence_seconds < self._timeout) from None
            raise errors.unreachable(endpoint, error) from None

    async def _report(self) -> bytes:
        """As much of an error's body as comes soon: the status alone says most of it."""
        body = bytearray()
        with suppress(TimeoutError, ConnectionError):
            async with asyncio.timeout(min(_REPORT_SECONDS, self._patience())):
                while len(body) < errors.REPORT_BYTES and (block := await self.read()):
                    body += block
        return bytes(body[: errors.REPORT_BYTES])

    def _patience(self) -> float:
        """Seconds until the nearer of the two limits."""
        now = monotonic()
        return min(self._deadline, (self._waiting_since or now) + self._endpoint.silence_seconds) - now

    def _watch(self) -> None:
        content = self._response.content
        if content.is_eof() or content.exception():
            return
        if (seconds := self._patience()) > 0:
            self._timer = asyncio.get_running_loop().call_later(seconds, self._watch)
            return
        error = self._timed_out(silent=monotonic() < self._deadline)
        content.set_exception(error)
        self._response.close()

    def _timed_out(self, *, silent: bool) -> ModelError:
        if silent:
            return ModelError(
                f"The model sent nothing for {self._endpoint.silence_seconds:g} seconds.", "timeout"
            )
        return ModelError("The model did not finish its answer within the time limit.", "timeout")


def _resume(transport: asyncio.Transport) -> None:
    if not transport.is_closing():
        transport.resume_reading()
