"""Streamable HTTP. The SDK's requests travel through the guarded session, so it opens no socket itself."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from socket import gaierror
from typing import Any

import aiohttp
import httpx2
from mcp import types
from mcp.client.streamable_http import LAST_EVENT_ID, streamable_http_client
from yarl import URL

from chatapp.core import http
from chatapp.tools.mcp.endpoint import MESSAGE_BYTES, Endpoint

REDIRECTS = 5


class OverHttp:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._transport = _Guarded(endpoint.allow_private)

    @property
    def spent(self) -> bool:
        """Many servers answer a session that they have forgotten with 400, not with the protocol's 404."""
        return self._transport.last_status == 400

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        # The SDK follows a redirect only within the origin, so the headers reach no other.
        async with (
            httpx2.AsyncClient(
                transport=self._transport,
                headers={"user-agent": "chatapp", **self._endpoint.secrets},
                max_redirects=REDIRECTS,
                trust_env=False,
            ) as client,
            streamable_http_client(
                self._endpoint.url,
                http_client=client,
                max_sse_event_size=None,  # `_Body` bounds the whole response.
                keep_open_on_network_error=True,
            ) as streams,
        ):
            yield streams

    def why_closed(self) -> tuple[str, str]:
        return "It closed the connection before it had answered.", ""


class _Guarded(httpx2.AsyncBaseTransport):
    def __init__(self, allow_private: bool) -> None:
        self._allow_private = allow_private
        self.last_status = 0

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if request.method == "GET" and LAST_EVENT_ID not in request.headers:
            return httpx2.Response(405)  # Nothing here listens for a server's unasked messages.
        # A call is never sent twice, so it must not be lost to a kept socket that the server has just closed.
        session = http.shared_session(allow_private=self._allow_private, keep_alive=False)
        try:
            response = await session.request(
                request.method,
                URL(str(request.url), encoded=True),
                headers=[
                    (k, v) for k, v in request.headers.items() if k not in ("accept-encoding", "connection")
                ],
                data=await request.aread() or None,
                allow_redirects=False,
            )
        except (aiohttp.ClientError, OSError) as error:
            raise httpx2.TransportError(_explain(error)) from None
        self.last_status = response.status
        if response.status > 400 and response.status != 404:
            response.close()
            return _refusal(response.status)
        # aiohttp has already unpacked the body.
        headers = [(k, v) for k, v in response.raw_headers if k.lower() != b"content-encoding"]
        return httpx2.Response(response.status, headers=headers, stream=_Body(response))


class _Body(httpx2.AsyncByteStream):
    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        try:
            async for chunk in self._response.content.iter_any():
                if (size := size + len(chunk)) > MESSAGE_BYTES:
                    raise httpx2.ReadError(f"Its answer is over {MESSAGE_BYTES:,} bytes.")
                yield chunk
        except (aiohttp.ClientError, OSError) as error:
            raise httpx2.ReadError(_explain(error)) from None

    async def aclose(self) -> None:
        self._response.close()


def _refusal(status: int) -> httpx2.Response:
    """The SDK would drop the status, which is the cause. It does pass on an error in the body."""
    advice = " Check the credentials in its headers." if status in (401, 403) else ""
    message = f"HTTP {status} {httpx2.codes.get_reason_phrase(status)}".rstrip() + f".{advice}"
    error = {"code": types.INTERNAL_ERROR, "message": message}
    return httpx2.Response(status, json={"jsonrpc": "2.0", "id": None, "error": error})


def _explain(error: Exception) -> str:
    """Never in aiohttp's words, which may quote the address or the response."""
    match error:
        case aiohttp.ClientSSLError():
            return "Its TLS certificate or handshake was not accepted."
        case aiohttp.ClientConnectorError(os_error=http.PrivateAddress()):
            return "Its address is private or local. Only a superuser may allow those."
        case aiohttp.ClientConnectorError(os_error=gaierror()):
            return "Its host name was not found."
        case aiohttp.ClientConnectorError(errno=int(number)):
            return f"It cannot be reached: {os.strerror(number)}."
        case aiohttp.ClientConnectorError() | TimeoutError():
            return "It cannot be reached."
        case aiohttp.InvalidURL():
            return "Its address is malformed."
        case aiohttp.ClientResponseError():
            return "Its answer is not valid HTTP."
    return "It closed the connection before it had answered."
