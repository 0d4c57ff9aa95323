"""Each question is put to the bare scan, the bare query and the search in turn, so all meet the same load."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable
from statistics import mean
from time import perf_counter

import psutil
from django.db import connection

from benchmarks.failure import Failure
from benchmarks.mock_embeddings import DIMENSIONS, vector_of
from benchmarks.searching import corpus
from chatapp.core.http import close_sessions
from chatapp.knowledge import nearest, search
from chatapp.knowledge.ranking import CANDIDATES
from chatapp.models import Chunk, Collection
from chatapp.models.transactions import borrow

QUESTIONS = 12
_BARE = {
    "sqlite": "SELECT rowid FROM chatapp_fulltext WHERE chatapp_fulltext MATCH %s ORDER BY rank LIMIT %s",
    "postgresql": "SELECT chunk_id FROM chatapp_fulltext, CAST(%s AS tsquery) AS query WHERE terms @@ query"
    " ORDER BY ts_rank(terms, query) DESC LIMIT %s",
}


async def measure(rounds: int) -> dict[str, object]:
    collection = await borrow(Collection.objects.get)
    try:
        before = psutil.Process().memory_info().rss
        cold = await _ms(_search(collection, corpus.question(-1)))
        megabytes = (psutil.Process().memory_info().rss - before) / 1e6
        return {
            **await _rounds(collection, rounds),
            "cold": cold,
            "megabytes": megabytes,
            "by": "pgvector" if await borrow(nearest.has_pgvector) else "NumPy",
        }
    finally:
        await close_sessions()


async def _rounds(collection: Collection, rounds: int) -> dict[str, list[float]]:
    import numpy as np

    shape = await borrow(Chunk.objects.count), DIMENSIONS
    matrix = np.random.default_rng(0).random(shape, np.float32)

    def scan() -> None:
        np.argpartition(np.vecdot(matrix, matrix[0]), -CANDIDATES)

    figures: defaultdict[str, list[float]] = defaultdict(list)
    for number in range(rounds):
        times: defaultdict[str, list[float]] = defaultdict(list)
        for words in map(corpus.question, range(QUESTIONS)):
            times["scan"].append(await _ms(asyncio.to_thread(scan)))
            times["fulltext"].append(await _ms(borrow(_bare_query, words)))
            times["search"].append(await _ms(_search(collection, words)))
        await borrow(corpus.add, collection, f"new-{number}.txt", [vector_of(str(number))])
        times["changed"].append(await _ms(_search(collection, corpus.question(number))))
        for name, values in times.items():
            figures[name].append(mean(values))
    return figures


async def _search(collection: Collection, words: list[str]) -> None:
    found = await search.find(collection.tenant_id, [collection.pk], " ".join(words))
    if found.note or not found.hits or any(hit.similarity is None for hit in found.hits):
        raise Failure(f"A search did not use words and vectors both: {found.note}")


def _bare_query(words: list[str]) -> None:
    with connection.cursor() as cursor:
        query = (" OR " if connection.vendor == "sqlite" else " | ").join(words)
        cursor.execute(_BARE[connection.vendor], [query, CANDIDATES])
        if not cursor.fetchall():
            raise Failure("The bare query found nothing.")


async def _ms(work: Awaitable[None]) -> float:
    started = perf_counter()
    await work
    return 1000 * (perf_counter() - started)
