"""Making a collection hold the files of some paths on this machine, and telling how far their reading is."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from django.db.models import QuerySet

from chatapp.core.errors import Invalid, TooLarge
from chatapp.extraction import kinds
from chatapp.knowledge import documents, embedding, files, paths, vectors
from chatapp.knowledge.ingest import leftovers, sources
from chatapp.knowledge.ingest.sources import Source, Unreadable
from chatapp.models import Collection, Document

Change = Literal["new", "changed", "unchanged"]
_AT_ONCE = 500


@dataclass(frozen=True)
class Problem:
    file: Path | str
    cause: str
    skipped: bool = False
    """It is no document, so nothing has failed."""

    def __str__(self) -> str:
        return f"{paths.shown(str(self.file))}: {self.cause}"


class Sync:
    """It keeps the files' names, and nothing else that grows with their number or size."""

    def __init__(self, collection: Collection) -> None:
        self.collection = collection
        self._saw_everything = True
        self._files: dict[str, str] = {}
        self._entered: dict[str, Change] = {}

    def add(self, source: Source | Unreadable) -> Problem | None:
        if source.path is None:
            self._saw_everything = False
        try:
            if source.path is not None:
                path = paths.normalise(source.path)
                if first := self._files.get(path):
                    if os.path.realpath(first) == os.path.realpath(source.file):
                        return None
                    raise Invalid(f"Its path in the collection, {path}, is taken by {paths.shown(first)}.")
                self._files[path] = str(source.file)
            if isinstance(source, Unreadable):
                return Problem(source.file, source.cause)
            self._entered[path] = self._enter(source.file, path)
        except (Invalid, TooLarge) as error:
            skipped = isinstance(source, Source) and not source.named and kinds.is_media(source.file.name)
            return Problem(source.file, error.message, skipped)
        except OSError as error:
            return Problem(source.file, sources.cause(error))
        return None

    def why_not_prune(self) -> str | None:
        if not self._saw_everything:
            return "a path could not be read, so there is no telling what is gone"
        if not self._entered:
            return "no document was found, so the path may be wrong"
        return None

    def prune(self) -> int:
        held = self.collection.documents.values_list("pk", "path")
        gone = [pk for pk, path in held.iterator() if path not in self._files]
        return sum(
            documents.remove_all(Document.objects.filter(pk__in=gone[start : start + _AT_ONCE]))
            for start in range(0, len(gone), _AT_ONCE)
        )

    def count_in(self, *states: str) -> int:
        """How many of its files are in these states. Others' uploads to the collection do not count."""
        found = self._in(*states).values_list("path", flat=True)
        return sum(path in self._entered for path in found.iterator())

    def chunks_to_embed(self) -> int:
        if not vectors.pending(self.collection.pk):
            return 0
        try:
            choice = embedding.choose(self.collection.tenant_id)
        except embedding.Lacking:
            return 0
        current = Collection.objects.filter(pk=self.collection.pk).first()
        return vectors.missing(current, choice).count() if current else 0

    def is_unsettled(self) -> bool:
        return vectors.pending(self.collection.pk) or leftovers.exist()

    def counts(self) -> dict[str, int]:
        """Of the files that have not failed."""
        failed = set(self._in(Document.State.FAILED).values_list("path", flat=True))
        found = Counter(change for path, change in self._entered.items() if path not in failed)
        return {change: found[change] for change in get_args(Change)}

    def failures(self) -> Iterator[Problem]:
        failed = self._in(Document.State.FAILED).order_by("path").values_list("path", "error", "lines")
        for path, error, lines in failed.iterator():
            if path in self._entered:
                yield Problem(self._files[path], f"{error} Its earlier text is kept." if lines else error)

    def _in(self, *states: str) -> QuerySet[Document]:
        return self.collection.documents.filter(state__in=states)

    def _enter(self, file: Path, path: str) -> Change:
        kinds.check_name(path)
        files.check_size(file.stat().st_size)
        old = self.collection.documents.filter(path=path).values_list("sha256", "state").first()
        with file.open("rb") as stream:
            if old and old[1] != Document.State.FAILED:  # Compared before it is copied.
                if hashlib.file_digest(stream, "sha256").hexdigest() == old[0]:
                    return "unchanged"
                stream.seek(0)
            documents.add(self.collection, path, stream, bulk=True)
        return "changed" if old else "new"
