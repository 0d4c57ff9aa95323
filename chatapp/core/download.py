"""One GET through the guarded client, bounded in size, with failures put into words."""

import asyncio
import os
from collections.abc import Mapping
from dataclasses import dataclass

import aiohttp
from aiohttp.http_exceptions import ContentEncodingError
from yarl import URL

from chatapp.core import http
from chatapp.core.errors import Forbidden, TooLarge, Unavailable
from chatapp.core.text import shorten

# Some sites' security policies and cookies exceed aiohttp's 8 KiB.
HEADER_BYTES = 32 * 2**10
_REDIRECTS = (301, 302, 303, 307, 308)


@dataclass(frozen=True)
class Download:
    status: int
    content_type: str = ""
    body: bytes = b""
    redirect: str | None = None
    """Where the server points to. Following is up to the caller, who must judge that address anew."""


async def get(url: URL, *, headers: Mapping[str, str], allow_private: bool, most_bytes: int) -> Download:
    """`most_bytes` counts the body once it is decompressed. The caller sets the time limit."""
    session = http.shared_session(allow_private=allow_private, keep_alive=False)
    try:
        async with session.get(
            url, headers=headers, allow_redirects=False, max_field_size=HEADER_BYTES
        ) as response:
            if response.status in _REDIRECTS and "Location" in response.headers:
                return Download(response.status, redirect=response.headers["Location"])
            body = await read_body(response, most_bytes)
            return Download(response.status, response.headers.get("Content-Type", ""), body)
    except (aiohttp.ClientError, ContentEncodingError) as error:
        raise failure(url, error) from None


def failure(url: URL, error: Exception) -> Forbidden | Unavailable:
    host = shorten(url.host or "", 100)
    cause = error.os_error if isinstance(error, aiohttp.ClientConnectorError) else error
    if isinstance(cause, http.PrivateAddress):
        return Forbidden(f"{host} is a private or local address. Only a superuser may allow those.")
    return Unavailable(f"{host} {_fault(error)}.")


async def read_body(response: aiohttp.ClientResponse, most_bytes: int) -> bytes:
    too_large = TooLarge(f"The response is larger than {most_bytes / 2**20:g} MiB.")
    if (response.content_length or 0) > most_bytes:
        raise too_large
    body = bytearray()
    async for chunk in response.content.iter_chunked(2**16):
        body += chunk
        if len(body) > most_bytes:
            raise too_large
        await asyncio.sleep(0)  # A compressed body unfolds without ever waiting for the network.
    return bytes(body)


def _fault(error: Exception) -> str:
    """In our own words: aiohttp's repeat the whole address, and the server's bytes."""
    match error:
        case aiohttp.ClientConnectorDNSError():
            return "was not found: its name does not resolve"
        case aiohttp.ClientConnectorCertificateError():
            return "has a certificate that cannot be trusted"
        case aiohttp.ClientSSLError():
            return "could not set up a secure connection"
        case aiohttp.ConnectionTimeoutError():
            return f"took no connection within {http.CONNECT_SECONDS} seconds"
        case aiohttp.ClientConnectorError():
            return "could not be reached" + (f": {os.strerror(error.errno)}" if error.errno else "")
        case aiohttp.InvalidURL():
            return "is not a valid host"
        case aiohttp.ClientConnectionError():
            return "closed the connection before it had answered"
    return "sent a response that is incomplete or malformed"
