"""The tool `read`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Annotated

from django.db.models import QuerySet
from pydantic import Field

from chatapp.engine import Passage, RunContext, ToolError, ToolResult, tool
from chatapp.knowledge import passages
from chatapp.models import Chunk, Document
from chatapp.models.transactions import borrow, reading
from chatapp.tools.documents import places

LINES = 200
CHARS = 20_000
_Number = Annotated[int, Field(ge=1, le=10**9)]


@tool(repeatable=True)
async def read(
    context: RunContext, path: str, start: _Number = 1, lines: _Number = LINES, column: _Number = 1
) -> ToolResult:
    """Read a document from the line `start`. Cite a passage by its number in brackets."""
    return await borrow(_read, context, path, start, start + lines - 1, column)


def _read(context: RunContext, path: str, first: int, last: int, column: int) -> ToolResult:
    with reading():
        document = _document(context, path)
        if first > document.lines:
            raise ToolError(f"The document ends at line {document.lines}.")
        last = min(last, document.lines)
        chunks = Chunk.objects.filter(
            document=document, collection__isnull=False, last_line__gte=first, first_line__lte=last
        )
        shown: list[Passage] = []
        room, rest = CHARS, None
        for passage, at in _clipped(_loaded(chunks.order_by("position"), document), first, last, column):
            room -= len(passage.for_model())
            if shown and room < 0:
                rest = (passage.first_line, at)
                break
            shown.append(passage)
    if not shown:
        return ToolResult(f"There is no text there. The document has {document.lines} lines.")
    line, at = rest or (last + 1, 1)
    said = f"That was lines {first}-{min(shown[-1].last_line, last)} of {document.lines}."
    if line > document.lines:
        return ToolResult(f"{said} The document ends here.", passages=shown)
    onward = f"start={line}" + (f", column={at}" if at > 1 else "")
    return ToolResult(f"{said} {document.lines - line + 1} remain: read on with {onward}.", passages=shown)


def _document(context: RunContext, path: str) -> Document:
    place = places.find(context, path)
    document = place.documents().filter(path=place.inside).select_related("collection").first()
    if document is None:
        raise ToolError("That is a folder. Use ls to see its documents.")
    if not document.lines:
        raise ToolError(f"{places.whole_path(document)} {places.why_unread(document)}")
    return document


def _loaded(chunks: QuerySet[Chunk], document: Document) -> Iterator[Passage]:
    """A page at a time, since one line may be a whole file of 50 MB."""
    after = -1
    while page := list(chunks.filter(position__gt=after)[:50]):
        for chunk in page:
            chunk.document, chunk.collection = document, document.collection
            yield passages.of(chunk)
        after = page[-1].position


def _clipped(whole: Iterable[Passage], first: int, last: int, column: int) -> Iterator[tuple[Passage, int]]:
    """Each passage's part of the range, with the column at which that begins."""
    at, skip = 1, column - 1
    for passage in whole:
        start = max(first, passage.first_line)
        text = passage.text.split("\n", start - passage.first_line)[-1]
        *kept, beyond = text.split("\n", last - start + 1)
        if len(kept) > last - start:
            text = text[: len(text) - len(beyond)]
        if start == first and skip:
            skipped = min(skip, len(text.partition("\n")[0]))
            text, skip, at = text[skipped:], skip - skipped, at + skipped
        if text.strip():
            yield replace(passage, text=text, first_line=start, last_line=min(last, passage.last_line)), at
        at = len(text) - text.rfind("\n") if "\n" in text else at + len(text)
