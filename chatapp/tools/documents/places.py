"""What a path, as a model writes it, stands for."""

import re
import unicodedata
from dataclasses import dataclass

from django.db.models import Q, QuerySet
from django.db.models.functions import Left

from chatapp.core import limits
from chatapp.core.text import shorten
from chatapp.engine import RunContext, ToolError
from chatapp.knowledge import reach
from chatapp.models import Collection, Document

NO_DOCUMENTS = "There are no documents that both you and the user may read."
_LINES = re.compile(r".+:([0-9]{1,9})(?:-[0-9]+)?")


@dataclass(frozen=True)
class Place:
    collections: list[Collection]
    inside: str = ""
    """A folder or a document in the one collection, or "" for all."""

    def documents(self) -> QuerySet[Document]:
        rows = Document.objects.filter(collection__in=self.collections)
        if not self.inside:
            return rows
        # Not `startswith`, which ignores case on SQLite.
        rows = rows.alias(start=Left("path", len(self.inside) + 1))
        return rows.filter(Q(path=self.inside) | Q(start=f"{self.inside}/"))


def parts_of(path: str) -> list[str]:
    spelled = unicodedata.normalize("NFC", path[: 2 * limits.PATH_CHARS].strip()).replace("\\", "/")
    parts = [part for part in spelled.split("/") if part not in ("", ".")]
    while parts and parts[-1] in ("*", "**"):
        parts.pop()
    return parts


def find(context: RunContext, path: str) -> Place:
    """What may not be read gets the same error as what does not exist."""
    if not (collections := reach.of(context)):
        raise ToolError(NO_DOCUMENTS)
    if not (parts := parts_of(path)):
        return Place(collections)
    place = Place([each for each in collections if each.folder == parts[0]], "/".join(parts[1:]))
    if place.collections and (not place.inside or place.documents().exists()):
        return place
    raise ToolError(f'There is no "{shorten(path, 200)}". {_hint(collections, parts[-1])}')


def whole_path(document: Document) -> str:
    return f"{document.collection}/{document.path}"


def why_unread(document: Document) -> str:
    if document.state == Document.State.FAILED:
        return f"could not be read: {document.error}"
    return "is still being read"


def _hint(collections: list[Collection], name: str) -> str:
    if "*" in name:
        return "A path takes no pattern: give a collection, a folder or a document."
    if found := _LINES.fullmatch(name):  # As a passage's place is shown.
        return f"Leave the lines out of the path, and read with start={found[1]}."
    namesakes = Place(collections).documents().filter(Q(path__iexact=name) | Q(path__iendswith=f"/{name}"))
    if meant := [whole_path(each) for each in namesakes.select_related("collection").order_by("path")[:3]]:
        return f"Did you mean {' or '.join(meant)}?"
    return f"A path begins with a collection: {shorten(', '.join(map(str, collections)), 1000)}. Use ls."
