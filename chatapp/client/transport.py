"""The way to one server: REST requests and websockets, with every failure as a `ChatError`."""

import asyncio
import io
import os
from collections.abc import Mapping
from typing import Any

import aiohttp

from chatapp.client import errors, reading
from chatapp.client.address import Address
from chatapp.client.backoff import Backoff
from chatapp.client.errors import BadResponse, ChatError, Closed, Invalid, Unavailable, Unreachable
from chatapp.client.line import FRAME_BYTES, Line

CONNECT_SECONDS = 10.0
HEARTBEAT_SECONDS = 15.0
"""After this much silence comes a ping, and the line is dead if half as much again brings no answer."""
FIRST_CONTACT_SECONDS = 2.0
"""A server that has never answered is more likely a wrong address than a restart."""
_GATEWAY_FAILURES = (502, 503, 504)
_FAILURES = (aiohttp.ClientError, OSError, UnicodeError)  # The last is of a name that no host can have.


Fields = Mapping[str, Any]
Files = Mapping[str, tuple[str, bytes]]
"""By field, a file's name and its bytes."""


class Transport:
    def __init__(self, address: Address, *, timeout: float, patience: float) -> None:
        self._address = address
        self._timeout = timeout
        self._patience = patience
        self._session: aiohttp.ClientSession | None = None
        self._lines: set[Line] = set()
        self._reached = False
        self._closed = False

    async def pause(self, backoff: Backoff, error: ChatError) -> None:
        """Wait before another try, or raise."""
        self.check_open()
        patience = self._patience if self._reached else min(self._patience, FIRST_CONTACT_SECONDS)
        await backoff.pause(error, patience)

    async def request(
        self,
        method: str,
        path: str,
        body: Fields | None = None,
        *,
        query: Fields | None = None,
        files: Files | None = None,
        repeatable: bool = False,
    ) -> Any:
        """Unless it is `repeatable`, it is tried again only if it cannot have arrived."""
        backoff = Backoff()
        while True:
            try:
                return await self._request(method, path, _payload(body, files), query or {})
            except Unavailable as error:
                unsent = aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError
                if not (repeatable or method in ("GET", "PUT") or isinstance(error.__cause__, unsent)):
                    raise
                await self.pause(backoff, error)

    async def line(self) -> Line:
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                socket = await self._http().ws_connect(
                    f"{self._address.url}/ws/v1/", heartbeat=HEARTBEAT_SECONDS, max_msg_size=FRAME_BYTES
                )
        except aiohttp.WSServerHandshakeError as error:
            # A server that is stopping refuses a handshake with 403.
            raise self._stranger(error.status, passing=error.status >= 500 or error.status == 403) from None
        except _FAILURES as error:
            raise self._explain(error) from error
        self._reached = True
        self._lines.add(line := Line(socket, self._address.url, self._timeout, self._lines.discard))
        return line

    def check_open(self) -> None:
        if self._closed:
            raise Closed

    async def close(self) -> None:
        self._closed = True
        await asyncio.gather(*(line.close() for line in self._lines))
        if self._session:
            await self._session.close()

    def _http(self) -> aiohttp.ClientSession:
        self.check_open()
        if self._session is None:
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                cookie_jar=aiohttp.DummyCookieJar(),
                headers=self._address.headers,
                proxy=self._address.proxy(),
                timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS, sock_read=self._timeout),
            )
        return self._session

    async def _request(self, method: str, path: str, payload: object, query: Fields) -> Any:
        url = f"{self._address.url}/api/v1/{path.removeprefix('/api/v1/').lstrip('/')}"
        params = {k: str(v).lower() if isinstance(v, bool) else v for k, v in query.items() if v is not None}
        try:
            async with self._http().request(
                method, url, params=params, data=payload, allow_redirects=False
            ) as response:
                content = await response.read()
        except _FAILURES as error:
            raise self._explain(error) from error
        self._reached = True
        is_json = response.content_type == "application/json"
        if response.status == 204:
            return None
        if response.status < 300:
            if "Content-Disposition" in response.headers:
                return content
            if response.content_type != "text/html":  # Many a site answers any path with its page.
                return reading.parse(content) if is_json else content
        match reading.parse(content) if is_json else None:
            case {"error": {"code": code, "message": message}}:
                raise errors.from_server(code, message, response.headers.get("Retry-After"))
        raise self._stranger(response.status, passing=response.status in _GATEWAY_FAILURES)

    def _stranger(self, status: int, *, passing: bool) -> ChatError:
        if passing:
            return Unreachable(f"{self._address.url} answered with HTTP {status}.")
        return BadResponse(f"{self._address.url} answered with HTTP {status}. Is that a chatapp's address?")

    def _explain(self, error: Exception) -> ChatError:
        url = self._address.url
        self.check_open()
        match error:
            case aiohttp.InvalidURL() | UnicodeError():
                return Invalid(f"{url} is not a valid address.")
            case aiohttp.ClientConnectorCertificateError():
                return BadResponse(f"The certificate of {url} is not trusted: {error.certificate_error}")
            case aiohttp.ClientSSLError():
                return BadResponse(f"{url} does not speak TLS: {error.strerror}")
            case TimeoutError():
                return Unreachable(f"{url} gave no answer in time.")
            case aiohttp.ClientConnectorDNSError():
                return Unreachable(f"Cannot reach {url}: no host has that name.")
            case OSError(errno=int(number)):
                return Unreachable(f"Cannot reach {url}: {os.strerror(number)}.")
        return Unreachable(f"The line to {url} was lost.")


def _payload(body: Fields | None, files: Files | None) -> aiohttp.FormData | aiohttp.Payload | None:
    if not files:
        return None if body is None else aiohttp.JsonPayload(body)
    form = aiohttp.FormData({name: str(value) for name, value in (body or {}).items()}, quote_fields=False)
    for name, (filename, data) in files.items():
        filename = "".join(each if each.isprintable() else "_" for each in filename)
        # From a file object aiohttp writes in blocks, where long bytes would hold up the loop.
        form.add_field(name, io.BytesIO(data), filename=filename)
    return form
