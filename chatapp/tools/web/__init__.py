"""The `fetch_url` and `web_search` tools."""

from chatapp.engine.context import RunContext
from chatapp.engine.tool import tool


@tool(repeatable=True)
async def fetch_url(url: str, context: RunContext) -> str:
    """Read the text of a web page or PDF."""
    from chatapp.tools.web.fetch import fetch

    return await fetch(url, context.tenant_id)


@tool(repeatable=True)
async def web_search(query: str, context: RunContext) -> str:
    """Search the web. Returns titles, addresses and excerpts."""
    from chatapp.tools.web.search import search

    return await search(query, context.tenant_id)
