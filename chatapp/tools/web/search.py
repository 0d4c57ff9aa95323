"""A search with the tenant's service, and its results as a model reads them."""

import asyncio
from collections.abc import Iterable

from chatapp.core import http
from chatapp.core.errors import ChatError, Invalid, Unavailable
from chatapp.core.text import clean, shorten
from chatapp.models import SearchService
from chatapp.models.transactions import borrow
from chatapp.tools.setup import NO_SEARCH_SERVICE
from chatapp.tools.web import brave, searxng
from chatapp.tools.web.hits import HITS, Hit

# Brave's limits. They hold for both services, so that an agent works alike with either.
QUERY_CHARS = 400
QUERY_WORDS = 50
SECONDS = 20
TITLE_CHARS = 200
EXCERPT_CHARS = 500
TRIAL_QUERY = "wikipedia"


async def search(query: str, tenant_id: int | None) -> str:
    words = clean(query).split()
    query = " ".join(words)
    if not query:
        raise Invalid("The query is empty.")
    if len(query) > QUERY_CHARS or len(words) > QUERY_WORDS:
        raise Invalid(f"A query holds up to {QUERY_CHARS} characters and {QUERY_WORDS} words.")
    service = await borrow(SearchService.objects.offered_to(tenant_id).first)
    if service is None:
        raise Unavailable(NO_SEARCH_SERVICE)
    hits = await _ask(service, query)
    return (
        "\n\n".join(_entry(n, hit) for n, hit in enumerate(hits, 1)) or "Nothing was found. Try other words."
    )


def try_out(service: SearchService) -> list[Hit]:
    """Make one real search, or raise `Unavailable`. Blocks: not for a transaction."""

    async def once() -> list[Hit]:
        try:
            return await _ask(service, TRIAL_QUERY)
        finally:
            await http.close_sessions()

    return asyncio.run(once())


async def _ask(service: SearchService, query: str) -> list[Hit]:
    try:
        async with asyncio.timeout(SECONDS):
            if service.kind == SearchService.Kind.BRAVE:
                return _usable(await brave.search(query, service.api_key))
            return _usable(await searxng.search(query, service.base_url, service.allow_private))
    except TimeoutError:
        raise Unavailable(f"{service.name} did not answer within {SECONDS} seconds.") from None
    except ChatError as error:
        raise Unavailable(f"{service.name} failed. {error}") from None


def _usable(hits: Iterable[Hit]) -> list[Hit]:
    """The first few that `fetch_url` could read, each once."""
    kept: dict[str, Hit] = {}
    for hit in hits:
        try:
            http.parse_url(hit.url)
        except Invalid:
            continue
        kept.setdefault(hit.url, hit)
        if len(kept) == HITS:
            break
    return list(kept.values())


def _entry(number: int, hit: Hit) -> str:
    title = shorten(hit.title, TITLE_CHARS) or "Untitled"
    date = f" ({shorten(hit.date[:10], 10)})" if hit.date else ""
    return f"{number}. {title}{date}\n{hit.url.strip()}\n{shorten(hit.excerpt, EXCERPT_CHARS)}".rstrip()
