"""What the database still holds of removed text once the redaction has committed."""

from collections.abc import Collection
from uuid import UUID

from chatapp.conversations.search import index
from chatapp.knowledge import fulltext
from chatapp.knowledge.ingest import leftovers
from chatapp.knowledge.ingest.pacing import paced
from chatapp.models import Chunk, write_ahead_log

MERGE_SECONDS = 2.0
"""For each index. A large one is finished by the hourly merge."""
_CHECKPOINT_MS = 500


def clear(document_ids: Collection[UUID]) -> None:
    """In short transactions. If this process dies first, the ingest worker and the hourly jobs do it."""
    chunks = Chunk.objects.filter(document__in=document_ids)
    while ids := list(chunks.values_list("pk", flat=True)[: leftovers.CHUNKS_AT_ONCE]):
        with paced():
            Chunk.objects.filter(pk__in=ids).only("pk").delete()
    index.compact(MERGE_SECONDS)
    if document_ids:
        fulltext.compact(seconds=MERGE_SECONDS)
    write_ahead_log.empty(_CHECKPOINT_MS)
