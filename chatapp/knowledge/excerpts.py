"""A range of a document's lines."""

import io
from dataclasses import dataclass

from django.db.models import Min

from chatapp.core.errors import Invalid
from chatapp.models import Chunk, Document

LINES = 200
MOST_LINES = 10_000
MOST_CHARS = 1_000_000


@dataclass(frozen=True)
class Place:
    line: int
    column: int


@dataclass(frozen=True)
class Excerpt:
    text: str
    first_line: int
    last_line: int
    next: Place | None
    """Where the rest begins: within a line, if that was too long."""


def take(document: Document, start: Place, lines: int = LINES) -> Excerpt:
    if not document.lines:
        raise Invalid(f"It has no text. {document.error or 'It has not been read yet.'}")
    if start.line > document.lines:
        raise Invalid(f"line: the document's last is {document.lines:,}.")
    end = start.line + lines
    published = Chunk.objects.filter(document=document.pk).exclude(collection=None).order_by("position")
    wanted = published.filter(last_line__gte=start.line, first_line__lte=end)
    text = io.StringIO()
    last_line, column = start.line, 1
    for first_line, chunk in wanted.values_list("first_line", "text").iterator(100):
        for line, part in enumerate(io.StringIO(chunk, newline="\n"), first_line):
            if line < start.line:
                continue
            if line == end:
                return Excerpt(text.getvalue(), start.line, last_line, Place(line, 1))
            if line != last_line:
                last_line, column = line, 1
            skipped = max(0, start.column - column) if line == start.line else 0
            taken = skipped + text.write(part[skipped : skipped + MOST_CHARS - text.tell()])
            if taken < len(part):
                return Excerpt(text.getvalue(), start.line, line, Place(line, column + taken))
            column += len(part)
    return Excerpt(text.getvalue(), start.line, last_line, None)


def page_starts(document: Document, excerpt: Excerpt) -> dict[int, int]:
    """The page that begins at a line, and the one that the excerpt begins on."""
    published = Chunk.objects.filter(document=document.pk).exclude(collection=None).exclude(page=None)
    within = published.filter(last_line__gte=excerpt.first_line, first_line__lte=excerpt.last_line)
    starts = within.values_list("page").annotate(Min("first_line")).order_by("page")
    return {max(line, excerpt.first_line): page for page, line in starts if page}
