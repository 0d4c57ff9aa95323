"""From chunks to the passages that a model reads and cites."""

from collections.abc import Sequence

from chatapp.engine import Found, Passage, RunContext
from chatapp.knowledge import reach, relevance
from chatapp.models import Chunk
from chatapp.models.transactions import borrow


def of(chunk: Chunk) -> Passage:
    """Its document and collection must be loaded."""
    return Passage(
        path=f"{chunk.collection}/{chunk.document.path}",
        text=chunk.text,
        first_line=chunk.first_line,
        last_line=chunk.last_line,
        page=chunk.page,
        heading=chunk.heading,
        document_id=chunk.document_id,
        collection_id=chunk.collection_id,
    )


async def for_questions(questions: Sequence[str], context: RunContext) -> Found:
    """The engine's `Retriever`."""
    if not (collections := await borrow(reach.of, context)):
        return Found(note="There are no documents that both you and this agent may read.")
    results = await relevance.ground(collections[0].tenant_id, [each.pk for each in collections], questions)
    return Found(
        passages=[of(hit.chunk) for hit in results.hits if hit.relevant],
        topics=[hit.chunk.heading or hit.chunk.document.path for hit in results.hits],
        note=results.note,
    )
