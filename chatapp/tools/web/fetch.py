"""From an address that a model gives to a part of the text there."""

import asyncio
import re
from collections.abc import Collection
from http.client import responses
from urllib.parse import quote, urljoin

from yarl import URL

from chatapp import extraction
from chatapp.core import download, http
from chatapp.core.errors import Forbidden, Invalid, Unavailable
from chatapp.core.slots import Slots
from chatapp.models import AllowedHost
from chatapp.models.transactions import borrow
from chatapp.tools.web import hosts

BODY_BYTES = 16 * 2**20
SECONDS = 30
REDIRECTS = 10
PART_CHARS = 20_000
TEXT_CHARS = 2_000_000
AT_ONCE = 16

_HEADERS = {"Accept": "text/html, application/pdf;q=0.9, text/*;q=0.9, application/json;q=0.9, */*;q=0.5"}
_BARE_HOST = re.compile(r"[\w-]+(\.[\w-]+)+(:\d+)?([/?#]|$)")
_slots = Slots(AT_ONCE, "The server is busy fetching other pages. Try again shortly.")


async def read(address: str, start: int, tenant_id: int | None) -> str:
    if start >= TEXT_CHARS:
        raise Invalid(f"Only the first {TEXT_CHARS:,} characters of a document can be read.")
    end = min(start + PART_CHARS, TEXT_CHARS)
    url = _as_meant(address)
    allowed = await borrow(_allowed_hosts, tenant_id)
    async with _slots.take():  # Held for as long as the body is in memory.
        url, page = await _download(url, allowed)
        text = await extraction.read(
            page.body, content_type=page.content_type, url=str(url), most_chars=end + 1
        )
    if not text.strip():
        raise Invalid("The page holds no text. It may need JavaScript, which is not run.")
    if start >= len(text):
        raise Invalid(f"The text ends before `start`: it has {len(text):,} characters.")
    more = f"\n\n[There is more: call again with start={end}.]" if len(text) > end else ""
    return f"Address: {url}\n\n{text[start:end]}{more}"


async def get(address: str, tenant_id: int | None) -> download.Download:
    """The file itself, under the same guard."""
    url = http.parse_url(address).with_fragment(None)
    allowed = await borrow(_allowed_hosts, tenant_id)
    async with _slots.take():
        return (await _download(url, allowed))[1]


def _as_meant(address: str) -> URL:
    """Forgives what a browser's address bar does: a missing scheme, and spaces in the path."""
    address = address.strip().removeprefix("<").removesuffix(">")
    if _BARE_HOST.match(address):
        address = f"https://{address}"
    return http.parse_url(address.replace(" ", "%20")).with_fragment(None)


def _allowed_hosts(tenant_id: int | None) -> set[str]:
    return set(AllowedHost.objects.offered_to(tenant_id).values_list("host", flat=True))


async def _download(url: URL, allowed: Collection[str]) -> tuple[URL, download.Download]:
    try:
        async with asyncio.timeout(SECONDS):
            for hop in range(REDIRECTS + 1):
                try:
                    page = await download.get(
                        url, headers=_HEADERS, allow_private=hosts.covers(allowed, url), most_bytes=BODY_BYTES
                    )
                except Forbidden as refusal:
                    raise Forbidden(f"The page redirects, but {refusal}") if hop else refusal from None
                if page.redirect is None:
                    break
                url = _follow(url, page.redirect)
            else:
                raise Unavailable(f"The page redirects more than {REDIRECTS} times.")
    except TimeoutError:
        raise Unavailable(f"The page did not arrive within {SECONDS} seconds.") from None
    if page.status >= 300:
        raise Unavailable(
            f"{url.host} answered {page.status} {responses.get(page.status, '')}".rstrip() + "."
        )
    return url, page


def _follow(url: URL, location: str) -> URL:
    try:
        # Servers send spaces, and bytes of any charset, unescaped.
        target = urljoin(str(url), re.sub("[ \udc80-\udcff]", _escape, location))
        return http.parse_url(target).with_fragment(None)
    except ValueError:
        raise Invalid("The page redirects to a malformed address.") from None
    except Invalid as error:
        raise Invalid(f"The page redirects to an address that cannot be read. {error}") from None


def _escape(character: re.Match[str]) -> str:
    return quote(character[0], errors="surrogateescape")
