"""Reading one claimed document into chunks, which take the place of its old text only when all are there."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import InterfaceError, OperationalError
from django.db.models import F, Max

from chatapp.core.errors import ChatError, Invalid
from chatapp.core.text import clean
from chatapp.extraction.chunks import Piece
from chatapp.extraction.reader import Reader
from chatapp.knowledge import files, fulltext
from chatapp.knowledge.ingest import queue
from chatapp.knowledge.ingest.pacing import paced
from chatapp.models import Chunk, Collection, Document, Leftover

logger = logging.getLogger(__name__)

MOST_CRASHES = 3
INSERTED_AT_ONCE = 100
SWAPPED_AT_ONCE = 2_000


class _Lost(Exception):
    """The document has been deleted, replaced, or claimed by another worker."""


def read(document: Document, reader: Reader) -> None:
    """Leaves it published or failed, unless it is no longer this claim's or the database is out of reach."""
    reading = _Reading(document)
    with suppress(_Lost):
        try:
            if document.crashes >= MOST_CRASHES:
                raise Invalid(f"The worker crashed {MOST_CRASHES} times while reading it.")
            with files.local_path(document.file, patient=True) as path:
                reading.take(reader.pieces(path, document.path))
        except ChatError as error:
            reading.fail(error.message)
        except (_Lost, OperationalError, InterfaceError):
            raise
        except Exception:
            logger.exception("Document %s could not be read", document.pk)
            reading.fail("Something went wrong while reading it. The server's log has the details.")


class _Reading:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._row = Document.objects.filter(pk=document.pk, claim=document.claim)
        self._chunks = Chunk.objects.filter(document=document.pk)
        # IDs only grow, so those above this one are this reading's.
        self._last_old = self._last_chunk()
        self._batch: list[Chunk] = []
        self._entries: list[str] = []
        self._count = 0
        self._pages: int | None = None

    def take(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            if len(self._batch) == INSERTED_AT_ONCE:
                with self._writing():
                    self._insert()
            self._batch.append(chunk := self._chunk(piece))
            self._entries.append(fulltext.entry_of(chunk))
        if not self._batch:
            raise Invalid("The file holds no text.")
        self._publish()

    def fail(self, cause: str) -> None:
        with self._writing():
            self._finish(self._last_chunk(), state=Document.State.FAILED, error=clean(cause))

    def _chunk(self, piece: Piece) -> Chunk:
        self._count += 1
        self._pages = piece.page or self._pages
        return Chunk(
            document_id=self._document.pk,
            position=self._count - 1,
            title=self._document.path,
            heading=clean(piece.heading),
            page=piece.page,
            first_line=piece.first_line,
            last_line=piece.last_line,
            text=clean(piece.text),
        )

    def _insert(self) -> None:
        fulltext.add(Chunk.objects.bulk_create(self._batch), self._entries)
        self._batch, self._entries = [], []

    def _publish(self) -> None:
        """One transaction, or for a very long text several: the old goes from its end and the new comes from
        its start, so that what is published is always the beginning of one of them."""
        lines = self._batch[-1].last_line
        old = self._chunks.filter(pk__lte=self._last_old).exclude(collection=None)
        new = self._chunks.filter(pk__gt=self._last_old)
        old_end = old.aggregate(end=Max("position", default=0))["end"] if self._last_old else 0
        while old_end > SWAPPED_AT_ONCE:
            old_end -= SWAPPED_AT_ONCE
            with self._writing(publishing=True):
                old.filter(position__range=(old_end, old_end + SWAPPED_AT_ONCE)).update(collection=None)
        for start in range(0, self._count, SWAPPED_AT_ONCE):
            end = start + SWAPPED_AT_ONCE
            with self._writing(publishing=True):
                if start == 0:
                    self._insert()
                    old.filter(position__lte=old_end).update(collection=None)
                stretch = new.filter(position__gte=start, position__lt=end)
                stretch.update(collection=self._document.collection_id)
                if end >= self._count:
                    state = Document.State.EMBEDDING
                    self._finish(self._last_old, state=state, lines=lines, pages=self._pages)

    def _finish(self, last_unwanted: int, **fields: Any) -> None:
        if last_unwanted:
            Leftover.objects.create(document_id=self._document.pk, last_chunk=last_unwanted)
        self._row.update(**queue.UNCLAIMED, **fields)

    def _last_chunk(self) -> int:
        return int(self._chunks.aggregate(last=Max("pk", default=0))["last"])

    @contextmanager
    def _writing(self, *, publishing: bool = False) -> Iterator[None]:
        with paced():
            if publishing:
                Collection.objects.filter(pk=self._document.collection_id).update(version=F("version") + 1)
            if not self._row.select_for_update().values_list("pk"):
                raise _Lost
            yield
