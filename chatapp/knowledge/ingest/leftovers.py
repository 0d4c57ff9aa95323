"""Clearing away the chunks and files that deleted or replaced documents have left."""

from time import monotonic

from django.db.models import QuerySet

from chatapp.knowledge import files
from chatapp.knowledge.ingest.pacing import paced
from chatapp.models import Chunk, Leftover
from chatapp.models.prepared import prepared

CHUNKS_AT_ONCE = 200
_LEFTOVERS_AT_ONCE = 20
RETRY_SECONDS = 30
_retry_at = 0.0


def exist() -> bool:
    return bool(_any())


@prepared
def _any() -> QuerySet[Leftover, int]:
    return Leftover.objects.order_by().values_list("pk", flat=True)[:1]


def clear_some() -> bool:
    """One short transaction. Returns whether there was anything to do."""
    room = CHUNKS_AT_ONCE
    chunk_ids: list[int] = []
    cleared = []
    for leftover in Leftover.objects.order_by("pk")[:_LEFTOVERS_AT_ONCE]:
        if leftover.file and not _delete(leftover.file):
            continue
        unwanted = _chunks_of(leftover, room)
        chunk_ids += unwanted
        if not (room := room - len(unwanted)):
            break
        cleared.append(leftover.pk)
    if not (chunk_ids or cleared):
        return False
    with paced():
        Chunk.objects.filter(pk__in=chunk_ids).only("pk").delete()
        Leftover.objects.filter(pk__in=cleared).delete()
    return True


def _delete(name: str) -> bool:
    """Not at every turn while the storage is down."""
    global _retry_at
    if monotonic() < _retry_at:
        return False
    if not (deleted := files.try_to_delete(name)):
        _retry_at = monotonic() + RETRY_SECONDS
    return deleted


def _chunks_of(leftover: Leftover, most: int) -> list[int]:
    chunks = Chunk.objects.filter(document=leftover.document_id, collection=None)
    if leftover.last_chunk is not None:
        chunks = chunks.filter(pk__lte=leftover.last_chunk)
    return list(chunks.values_list("pk", flat=True)[:most])
