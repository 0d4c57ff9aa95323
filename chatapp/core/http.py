"""The one way out to HTTP servers whose address a user chose.

The guard judges each socket's own address just before it connects, so neither an odd spelling, a redirect
nor a name that changes its answer can lead past it.
"""

import asyncio
import socket
from contextlib import suppress

import aiohttp
from yarl import URL

from chatapp.core.addresses import is_public
from chatapp.core.errors import Forbidden, Invalid
from chatapp.core.proxy import proxy_for

CONNECT_SECONDS = 15
URL_CHARS = 2_000

_sessions: dict[asyncio.AbstractEventLoop, dict[tuple[bool, bool], aiohttp.ClientSession]] = {}


class PrivateAddress(OSError):
    """The guard's refusal. From a session it arrives as the `os_error` of a `ClientConnectorError`."""


def shared_session(*, allow_private: bool, keep_alive: bool = True) -> aiohttp.ClientSession:
    """This event loop's session. Only connecting has a time limit: the rest is the caller's to bound."""
    # Guarded requests have a pool of their own, or they could borrow a connection to a private address.
    sessions = _sessions.setdefault(asyncio.get_running_loop(), {})
    kind = (allow_private, keep_alive)
    if kind not in sessions:
        sessions[kind] = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0,
                force_close=not keep_alive,
                socket_factory=None if allow_private else _public_socket,
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": "chatapp"},
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
        )
    return sessions[kind]


async def route(
    url: URL, *, allow_private: bool, keep_alive: bool = True
) -> tuple[aiohttp.ClientSession, URL | None]:
    """The session and the environment's proxy for a request that follows no redirect. May raise `OSError`."""
    if (proxy := proxy_for(url)) and not allow_private:
        # The socket will lead to the proxy, so the name is all there is to judge. Behind some proxies no
        # outside name resolves, and then only its certificate vouches for a host.
        addresses = await asyncio.to_thread(_resolve, url.raw_host or "")
        if not all(map(is_public, addresses)):
            raise PrivateAddress("The address is private or local.")
        if not addresses and url.scheme != "https":
            raise socket.gaierror("The name does not resolve.")
    return shared_session(allow_private=allow_private or proxy is not None, keep_alive=keep_alive), proxy


async def close_sessions() -> None:
    """Close this event loop's sessions. A later request opens new ones."""
    for session in _sessions.pop(asyncio.get_running_loop(), {}).values():
        await session.close()


def parse_url(text: str) -> URL:
    """Read an HTTP address, or raise `Invalid`. No message repeats it, as it may hold a secret."""
    if len(text) > URL_CHARS:
        raise Invalid(f"The address is longer than {URL_CHARS:,} characters.")
    text = text.strip()
    if " " in text or not text.isprintable():
        raise Invalid("The address holds a space or a control character.")
    try:
        url = URL(text)
        host = (url.raw_host or "").encode("idna")
    except (ValueError, IndexError):
        raise Invalid("The address has a malformed host or port.") from None
    if url.scheme not in ("http", "https"):
        raise Invalid("The address must start with http:// or https://.")
    if not host:
        raise Invalid("The address names no host.")
    if url.raw_user or url.raw_password:
        raise Invalid("The address must not hold a user name or password.")
    return url


def check_url(url: str, *, allow_private: bool) -> None:
    """Tell a form early what a request would be told. Blocks while the host is resolved.

    A host that does not resolve passes: every connection is judged again.
    """
    host = parse_url(url).raw_host or ""
    if not allow_private and not all(map(is_public, _resolve(host))):
        raise Forbidden(f"{host} is a private or local address. Only a superuser may allow those.")


def _resolve(host: str) -> list[str]:
    if ":" in host:
        return [host]
    with suppress(OSError):
        # Numeric spellings such as 0x7f.1 resolve here too.
        return [str(info[4][0]) for info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    return []


def _public_socket(target: aiohttp.AddrInfoType) -> socket.socket:
    family, kind, protocol, _, address = target
    if not is_public(str(address[0])):
        # One wording for all: unlike errors from a host's several addresses are merged into a plain OSError.
        raise PrivateAddress("The address is private or local.")
    return socket.socket(family, kind, protocol)
