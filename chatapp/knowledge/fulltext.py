"""The full-text index: FTS5 on SQLite, a tsvector with GIN on PostgreSQL.

The database puts candidates forward. Their order is decided in `ranking`, alike for both, and from the counts
of the searched collections alone.
"""

import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import connection

from chatapp.knowledge import ranking, terms
from chatapp.knowledge.ingest.pacing import paced
from chatapp.models import Chunk

MERGE_PAGES = 200
_REPEATS = 255  # As many as a tsvector can count.

# CROSS JOIN keeps the order: SQLite might otherwise run the match anew for every chunk of the collection.
# The index spares it reading each matching chunk's row, with all its text.
_SQLITE_MATCHES = """
    FROM chatapp_fulltext CROSS JOIN chatapp_chunk AS chunk INDEXED BY chunks_of_collection
    ON chunk.id = chatapp_fulltext.rowid
    WHERE chatapp_fulltext MATCH %s AND chunk.collection_id IN ({})
"""
# ts_rank does not know which terms are rare, so each is ranked alone and weighed.
_POSTGRESQL_SEARCH = """
    WITH hit AS MATERIALIZED (
        SELECT term, entry.* FROM unnest(%(terms)s::text[]) AS term, LATERAL (
            SELECT chunk_id, ts_rank(terms, quote_literal(term)::tsquery, 1) AS rank
            FROM chatapp_fulltext JOIN chatapp_chunk AS chunk ON chunk.id = chunk_id
            WHERE terms @@ quote_literal(term)::tsquery AND collection_id = ANY(%(collections)s) OFFSET 0
        ) AS entry
    ), counted AS (
        SELECT term, count(*), ln(1 + %(chunks)s::float / count(*)) AS weight FROM hit GROUP BY term
    ), best AS (
        SELECT chunk_id FROM hit JOIN counted USING (term)
        GROUP BY chunk_id ORDER BY sum(rank * weight) DESC, chunk_id LIMIT %(limit)s
    )
    SELECT true, chunk_id, terms::text FROM best JOIN chatapp_fulltext USING (chunk_id)
    UNION ALL SELECT false, count, term FROM counted
"""

_Found = tuple[dict[int, Counter[str]], dict[str, int]]
"""The terms of each candidate, and how many chunks have each term of the query."""


@dataclass(frozen=True)
class Matches:
    coverages: dict[int, float]
    """Of each chunk, best first."""
    weights: dict[str, float]
    """Of the query's terms."""


def text_of(chunk: Chunk) -> str:
    """All that it can be found by."""
    return f"{chunk.title}\n{chunk.heading}\n{chunk.text}"


def terms_of(chunk: Chunk) -> Counter[str]:
    counts = Counter(terms.of_text(text_of(chunk)))
    return Counter({term: min(count, _REPEATS) for term, count in counts.items()})


def entry_of(chunk: Chunk) -> str:
    """Its terms as the index takes them. This is most of the work, and needs no transaction."""
    counts = terms_of(chunk)
    return " ".join(counts.elements()) if connection.vendor == "sqlite" else tsvector(counts)


def add(chunks: Sequence[Chunk], entries: Sequence[str] | None = None) -> None:
    """In the transaction that inserted them. A trigger removes an entry with its chunk."""
    if connection.vendor == "sqlite":
        statement = "INSERT INTO chatapp_fulltext (rowid, terms) VALUES (%s, %s)"
    else:
        statement = "INSERT INTO chatapp_fulltext (chunk_id, terms) VALUES (%s, %s::tsvector)"
    rows = [(chunk.pk, entry) for chunk, entry in zip(chunks, entries or map(entry_of, chunks), strict=True)]
    with connection.cursor() as cursor:
        cursor.executemany(statement, rows)


def match(collection_ids: Sequence[UUID], query: str, limit: int) -> Matches:
    """The published chunks that have any term of the query. Terms hold no quotes, so none is syntax."""
    wanted = terms.of_query(query)
    chunks = Chunk.objects.filter(collection__in=collection_ids).count() if wanted else 0
    if not chunks:
        return Matches({}, {})
    if connection.vendor == "sqlite":
        candidates, counts = _on_sqlite(collection_ids, wanted, limit)
    else:
        candidates, counts = _on_postgresql(collection_ids, wanted, limit, chunks)
    weights = {term: ranking.weight(counts.get(term, 0), chunks) for term in wanted}
    best = ranking.by_words(candidates, weights)
    return Matches({chunk: ranking.coverage(candidates[chunk], weights) for chunk in best}, weights)


def compact(table: str = "chatapp_fulltext", seconds: float = math.inf) -> None:
    """FTS5 only masks a deleted entry, until the index is merged. PostgreSQL's autovacuum needs no help."""
    pages = -MERGE_PAGES  # Negative to begin a merge of everything, then positive to go on with it.
    deadline = time.monotonic() + seconds
    while connection.vendor == "sqlite" and time.monotonic() < deadline:
        with paced():
            before = _rows("SELECT total_changes()")[0][0]
            _rows(f"INSERT INTO {table} ({table}, rank) VALUES ('merge', %s)", [pages])
            if _rows("SELECT total_changes()")[0][0] - before < 2:
                return
        pages = MERGE_PAGES


def _on_sqlite(collection_ids: Sequence[UUID], wanted: list[str], limit: int) -> _Found:
    scope = [key.hex for key in collection_ids]
    matches = _SQLITE_MATCHES.format(", ".join(["%s"] * len(scope)))
    counts = {term: _rows(f"SELECT count(*) {matches}", [f'"{term}"', *scope])[0][0] for term in wanted}
    best = f"SELECT chunk.id {matches} ORDER BY bm25(chatapp_fulltext), chunk.id LIMIT %s"
    rows = _rows(
        f"SELECT rowid, terms FROM chatapp_fulltext WHERE rowid IN ({best})",
        [" OR ".join(f'"{term}"' for term in wanted), *scope, limit],
    )
    return {key: Counter(stored.split(" ")) for key, stored in rows}, counts


def _on_postgresql(collection_ids: Sequence[UUID], wanted: list[str], limit: int, chunks: int) -> _Found:
    rows = _rows(
        _POSTGRESQL_SEARCH,
        {"terms": wanted, "collections": list(collection_ids), "chunks": chunks, "limit": limit},
    )
    candidates = {key: counts_in(stored) for is_chunk, key, stored in rows if is_chunk}
    return candidates, {term: count for is_chunk, count, term in rows if not is_chunk}


def tsvector(counts: Counter[str]) -> str:
    """Its positions serve only to count."""
    return " ".join(f"'{term}':{','.join(map(str, range(1, count + 1)))}" for term, count in counts.items())


def counts_in(stored: str) -> Counter[str]:
    entries = (entry[1:].partition("':") for entry in stored.split(" "))
    return Counter({term: positions.count(",") + 1 for term, _, positions in entries})


def _rows(statement: str, parameters: Any = None) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return list(cursor.fetchall())
