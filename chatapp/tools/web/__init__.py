"""The `fetch_url` and `web_search` tools."""

from typing import Annotated

from pydantic import Field

from chatapp.core.errors import ChatError
from chatapp.engine.context import RunContext
from chatapp.engine.tool import ToolError, tool
from chatapp.tools.web import fetch, search


# Long enough for every step to reach its own limit, and to say so.
@tool(repeatable=True, timeout=100)
async def fetch_url(url: str, context: RunContext, start: Annotated[int, Field(ge=0)] = 0) -> str:
    """Read the text of a web page or PDF. A long one comes in parts, each of which gives the next `start`."""
    try:
        return await fetch.read(url, start, context.tenant_id)
    except ChatError as error:
        raise ToolError(error.message) from None


@tool(repeatable=True)
async def web_search(query: str, context: RunContext) -> str:
    """Search the web. Returns titles, addresses and excerpts."""
    try:
        return await search.search(query, context.tenant_id)
    except ChatError as error:
        raise ToolError(error.message) from None
