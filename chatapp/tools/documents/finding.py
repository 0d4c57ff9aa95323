"""The tool `search`."""

from chatapp.engine import RunContext, ToolError, ToolResult, tool
from chatapp.knowledge import passages
from chatapp.knowledge.search import find
from chatapp.models.transactions import borrow
from chatapp.tools.documents import places

HITS = 6


@tool(repeatable=True)
async def search(context: RunContext, query: str) -> ToolResult:
    """Search the documents by words and by meaning. Cite a passage by its number in brackets."""
    if not query.strip():
        raise ToolError("The query is empty.")
    collections = (await borrow(places.find, context, "")).collections
    results = await find(collections[0].tenant_id, [each.pk for each in collections], query, limit=HITS)
    verdict = ""
    if not any(hit.relevant for hit in results.hits):
        verdict = "These are the nearest, but none seems relevant." if results.hits else "Nothing was found."
    found = [passages.of(hit.chunk) for hit in results.hits]
    return ToolResult(f"{verdict} {results.note or ''}".strip(), passages=found)
