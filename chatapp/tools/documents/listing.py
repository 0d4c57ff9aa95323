"""The tool `ls`."""

from collections import Counter

from django.db.models import Count

from chatapp.core.text import counted
from chatapp.engine import RunContext, tool
from chatapp.models import Document
from chatapp.models.transactions import borrow
from chatapp.tools.documents import places
from chatapp.tools.documents.places import Place

ENTRIES = 300


@tool(repeatable=True)
async def ls(context: RunContext, path: str = "") -> str:
    """List the collections of documents or, with a path such as "handbook/policies", what is in there."""
    return await borrow(_list, context, path)


def _list(context: RunContext, path: str) -> str:
    place = places.find(context, path)
    lines, total = _inside(place) if places.parts_of(path) else _collections(place)
    if total > ENTRIES:
        lines[ENTRIES:] = [f"… and {total - ENTRIES:,} more. Use search or grep to find a document."]
    return "\n".join(lines) or "The collection is empty."


def _collections(place: Place) -> tuple[list[str], int]:
    counts = dict(place.documents().values_list("collection").annotate(Count("pk")))
    lines = [
        f"{each}/ ({counted(counts.get(each.pk, 0), 'document')}) {each.description}".strip()
        for each in place.collections
    ]
    return lines, len(lines)


def _inside(place: Place) -> tuple[list[str], int]:
    [collection] = place.collections
    start = len(place.inside) + 1 if place.inside else 0
    folders: Counter[str] = Counter()
    files: list[str] = []
    for path in place.documents().values_list("path", flat=True):
        if (end := path.find("/", start)) < 0:
            files.append(path)
        else:
            folders[path[:end]] += 1
    lines = [f"{collection}/{name}/ ({counted(n, 'document')})" for name, n in sorted(folders.items())]
    shown = collection.documents.filter(path__in=sorted(files)[:ENTRIES])
    lines += sorted(f"{collection}/{document.path} ({_size(document)})" for document in shown)
    return lines, len(folders) + len(files)


def _size(document: Document) -> str:
    if not document.lines:
        return places.why_unread(document)
    lines = counted(document.lines, "line")
    return f"{counted(document.pages, 'page')}, {lines}" if document.pages else lines
