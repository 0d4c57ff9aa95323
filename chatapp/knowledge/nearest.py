"""The chunks whose vectors are nearest to a query's: by pgvector if it is there, or else by a scan."""

from collections.abc import Sequence
from operator import mul

from django.db import connection

from chatapp.models import Collection, Vector
from chatapp.providers.embeddings import Embedding

# Exact, with no index: an approximate one loses a small collection's chunks among a large one's.
_PGVECTOR_SEARCH = """
    SELECT chunk_id FROM chatapp_vector JOIN chatapp_chunk AS chunk ON chunk.id = chunk_id
    WHERE collection_id = ANY(%s) AND space = %s ORDER BY numbers::vector <#> %s::vector, chunk_id LIMIT %s
"""


def find(collections: Sequence[Collection], space: str, query: Embedding, limit: int) -> list[int]:
    """Best first."""
    if not has_pgvector():
        from chatapp.knowledge import scan  # A server that never scans is spared NumPy's memory.

        return scan.nearest(collections, space, query, limit)
    with connection.cursor() as cursor:
        keys = [collection.pk for collection in collections]
        cursor.execute(_PGVECTOR_SEARCH, [keys, space, str(list(query)), limit])
        return [key for (key,) in cursor.fetchall()]


def similarities(chunk_ids: Sequence[int], space: str, query: Embedding) -> dict[int, float]:
    """The cosines of those that have a vector."""
    rows = Vector.objects.filter(chunk__in=chunk_ids, space=space).values_list("chunk", "numbers")
    return {key: sum(map(mul, numbers, query)) for key, numbers in rows}


def has_pgvector() -> bool:
    if connection.vendor != "postgresql":
        return False
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT 1 FROM pg_extension WHERE extname = 'vector' AND to_regtype('vector') IS NOT NULL"
        )
        return cursor.fetchone() is not None
