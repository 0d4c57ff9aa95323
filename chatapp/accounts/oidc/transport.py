"""allauth's requests, sent through the guarded client like all others."""

import asyncio
import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

import aiohttp
import orjson
import requests
from aiohttp.http_exceptions import HttpProcessingError
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from requests.adapters import BaseAdapter
from yarl import URL

from chatapp.core import download, http
from chatapp.core.errors import Invalid, Unavailable
from chatapp.core.proxy import UnusableProxy
from chatapp.core.text import shorten
from chatapp.models.transactions import disconnected

SECONDS = 10
MOST_BYTES = 2**20
_SENT_HEADERS = ("Authorization", "Content-Type")

_allow_private: ContextVar[bool] = ContextVar("allow_private", default=False)


class Refused(Unavailable):
    def __init__(self, url: URL, status: int, body: bytes) -> None:
        self.status, self.reason = status, ""
        # Only OAuth's code: the rest of a body may repeat the secret.
        with suppress(ValueError, LookupError, TypeError):
            self.reason = oauth_code(orjson.loads(body)["error"])
        said = f" ({self.reason})" if self.reason else ""
        super().__init__(f"{shorten(url.host or '', 100)} answered with status {status}{said}.")


def oauth_code(given: object) -> str:
    is_one = (
        isinstance(given, str) and len(given) <= 40 and given.isascii() and given.replace("_", "").isalpha()
    )
    return str(given) if is_one else ""


@contextmanager
def allowing(*, private: bool) -> Iterator[None]:
    """allauth asks for a session without saying for which provider."""
    before = _allow_private.set(private)
    try:
        yield
    finally:
        _allow_private.reset(before)


def checked(address: str, *, allow_private: bool) -> URL:
    """TLS is what vouches for a provider's answers."""
    url = http.parse_url(address)
    if url.scheme != "https" and not allow_private:
        raise Invalid("The provider's addresses must start with https://.")
    return url


def session() -> requests.Session:
    made = requests.Session()
    made.trust_env = False
    made.adapters.clear()
    made.mount("", _Guarded())
    return made


class GuardedAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def get_requests_session(self) -> requests.Session:
        return session()


class _Guarded(BaseAdapter):
    def send(self, request: requests.PreparedRequest, *args: Any, **options: Any) -> requests.Response:
        allow_private = _allow_private.get()
        url = checked(request.url or "", allow_private=allow_private)
        with disconnected():
            status, body = asyncio.run(_exchange(request, url, allow_private))
        if not 200 <= status < 300:  # A redirect too, which would take the secret elsewhere.
            raise Refused(url, status, body)
        response = requests.Response()
        response.status_code, response.raw, response.encoding = status, io.BytesIO(body), "utf-8"
        response.headers["Content-Type"] = "application/json"
        return response

    def close(self) -> None:
        """Nothing outlives a request."""


async def _exchange(request: requests.PreparedRequest, url: URL, allow_private: bool) -> tuple[int, bytes]:
    headers = {name: str(request.headers[name]) for name in _SENT_HEADERS if name in request.headers}
    try:
        async with asyncio.timeout(SECONDS):
            client, proxy = await http.route(url, allow_private=allow_private, keep_alive=False)
            async with client.request(
                request.method or "GET",
                url,
                data=request.body,
                headers=headers | {"Accept": "application/json"},
                proxy=proxy,
                allow_redirects=False,
                max_field_size=download.HEADER_BYTES,
            ) as response:
                return response.status, await download.read_body(response, MOST_BYTES)
    except TimeoutError:
        raise Unavailable(
            f"{shorten(url.host or '', 100)} did not answer within {SECONDS} seconds."
        ) from None
    except UnusableProxy as error:
        raise Unavailable(str(error)) from None
    except (aiohttp.ClientError, HttpProcessingError, OSError) as error:
        raise download.failure(url, error) from None
    finally:
        await http.close_sessions()
