"""Seeded chunks whose words are spread as a language's are, with random vectors."""

from itertools import accumulate
from random import Random

from django.db import connection
from django.db.models import F

from benchmarks.mock_embeddings import DIMENSIONS
from chatapp.knowledge import embedding, fulltext
from chatapp.models import Chunk, Collection, Document, Tenant, Vector
from chatapp.models.transactions import writing
from chatapp.providers.embeddings import Embedding

WORDS_PER_CHUNK = 130
CHUNKS_PER_DOCUMENT = 500
STOP_WORDS = 60
COPIES = 20
"""Making every chunk anew would take minutes, and a copy costs a search as much."""

_RANKS = range(1, 30_001)
_ZIPF = list(accumulate(1 / rank for rank in _RANKS))


def build(chunks: int) -> None:
    import numpy as np  # Not in the timed process, whose first search pays for it.

    collection = Collection.objects.create(tenant=Tenant.objects.get(), name="corpus")
    numbers = np.random.default_rng(0)
    for number in range(chunks // COPIES // CHUNKS_PER_DOCUMENT):
        matrix = numbers.standard_normal((CHUNKS_PER_DOCUMENT, DIMENSIONS)) / DIMENSIONS**0.5
        add(collection, f"{number}.txt", matrix.tolist())
    _multiply(Chunk.objects.count())
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")  # Autovacuum would, in the middle of the timing.


def add(collection: Collection, path: str, vectors: list[Embedding]) -> None:
    random = Random(path)
    space = embedding.choose(collection.tenant_id).space_of(vectors[0])
    with writing():
        document = collection.documents.create(path=path, size=1, state=Document.State.READY)
        chunks = Chunk.objects.bulk_create(
            Chunk(
                document=document,
                collection=collection,
                title=path,
                position=line,
                first_line=line,
                last_line=line,
                text=" ".join(f"word{rank}" for rank in _ranks(random, WORDS_PER_CHUNK)),
            )
            for line in range(1, len(vectors) + 1)
        )
        fulltext.add(chunks)
        Vector.objects.bulk_create(
            Vector(chunk=chunk, space=space, numbers=numbers)
            for chunk, numbers in zip(chunks, vectors, strict=True)
        )
        version = F("version") + 1
        Collection.objects.update(vector_space=space, version=version, embedded_version=version)


def question(seed: int) -> list[str]:
    """Five words, less the commonest, which a question's stop words stand for."""
    return [f"word{rank}" for rank in _ranks(Random(seed), 100) if rank > STOP_WORDS][:5]


def _multiply(count: int) -> None:
    key = "rowid" if connection.vendor == "sqlite" else "chunk_id"
    columns = "document_id, collection_id, position, title, heading, first_line, last_line, text"
    for shift in range(count, COPIES * count, count):
        with writing(), connection.cursor() as cursor:
            cursor.execute(
                f"INSERT INTO chatapp_chunk ({columns})"
                f" SELECT {columns} FROM chatapp_chunk WHERE id <= {count} ORDER BY id"
            )
            for table, owner, rest in ("fulltext", key, "terms"), ("vector", "chunk_id", "space, numbers"):
                cursor.execute(
                    f"INSERT INTO chatapp_{table} ({owner}, {rest})"
                    f" SELECT {owner} + {shift}, {rest} FROM chatapp_{table} WHERE {owner} <= {count}"
                )


def _ranks(random: Random, count: int) -> list[int]:
    return random.choices(_RANKS, cum_weights=_ZIPF, k=count)
