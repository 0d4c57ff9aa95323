"""Comparing a query with every vector, in NumPy, from a bounded cache.

A collection is cached in blocks that never change, so a change to it loads only the new vectors, and copies
only the blocks that lost some.
"""

import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from uuid import UUID

import numpy as np
from django.conf import settings
from django.db import connection
from numpy.typing import NDArray

from chatapp.models import Collection
from chatapp.providers.embeddings import Embedding

BLOCK_ROWS = 2_048
COLLECTIONS = 1_000
IDLE_SECONDS = 600.0

_Ids = NDArray[np.int64]


@dataclass(frozen=True)
class _Block:
    ids: _Ids
    matrix: NDArray[np.float32]


@dataclass(frozen=True)
class _Entry:
    space: str
    version: int
    room: int
    """The bytes that it was allowed."""
    blocks: list[_Block]
    overflow: _Ids
    """The chunks that found no room, and are read for each search."""

    @property
    def size(self) -> int:
        return sum(block.matrix.nbytes for block in self.blocks)


_cache: OrderedDict[UUID, _Entry] = OrderedDict()
_lock = threading.Lock()
_loading = threading.Lock()
_expiry: threading.Timer | None = None


def nearest(collections: Sequence[Collection], space: str, query: Embedding, limit: int) -> list[int]:
    vector = np.array(query, np.float32)
    ids, scores = [np.empty(0, np.int64)], [np.empty(0, np.float32)]
    for block in _blocks(collections, space, len(query)):
        ids.append(block.ids)
        # Not `@`, whose threads spin while they wait, and are ten times as slow on a busy machine.
        scores.append(np.vecdot(block.matrix, vector))
    every, distances = np.concatenate(ids), -np.concatenate(scores)
    best = np.argpartition(distances, limit)[:limit] if len(every) > limit else np.arange(len(every))
    return [int(every[row]) for row in sorted(best, key=lambda row: (distances[row], every[row]))]


def cached_bytes() -> int:
    with _lock:
        return sum(entry.size for entry in _cache.values())


def forget() -> None:
    with _lock:
        _cache.clear()


def _blocks(collections: Sequence[Collection], space: str, dimensions: int) -> Iterator[_Block]:
    # They share the room, or each would push out the one before it at every search.
    room = settings.VECTOR_CACHE_BYTES
    for collection in collections:
        if (entry := _current(collection, space, room)) is None:
            with _loading:  # Searches that arrive together load it once.
                entry = _current(collection, space, room) or _refresh(collection, space, dimensions, room)
        room -= entry.size
        yield from entry.blocks
        yield from _load(entry.overflow, space, dimensions)
    _forget_when_idle()


def _current(collection: Collection, space: str, room: int) -> _Entry | None:
    with _lock:
        entry = _cache.get(collection.pk)
        if entry is None or (entry.space, entry.version) != (space, collection.version):
            return None
        if len(entry.overflow) and room > entry.room:
            return None
        _cache.move_to_end(collection.pk)
        return entry


def _refresh(collection: Collection, space: str, dimensions: int, room: int) -> _Entry:
    wanted = _ids(collection, space)
    with _lock:
        old = _cache.pop(collection.pk, None)
    blocks = _still_wanted(old.blocks, wanted) if old and old.space == space else []
    del old
    new = np.setdiff1d(wanted, np.concatenate([wanted[:0], *(block.ids for block in blocks)]), True)
    fitting = max(0, room // (4 * dimensions) - (len(wanted) - len(new)))
    _make_room(4 * dimensions * (len(wanted) - len(new[fitting:])))
    for block in _load(new[:fitting], space, dimensions):
        _append(blocks, block)
    entry = _Entry(space, collection.version, room, blocks, new[fitting:].copy())
    with _lock:
        _cache[collection.pk] = entry
    return entry


def _still_wanted(blocks: list[_Block], wanted: _Ids) -> list[_Block]:
    kept: list[_Block] = []
    stays = np.isin(np.concatenate([wanted[:0], *(block.ids for block in blocks)]), wanted)
    for block in blocks:
        rows, stays = stays[: len(block.ids)], stays[len(block.ids) :]
        if rows.any():
            _append(kept, block if rows.all() else _Block(block.ids[rows], block.matrix[rows]))
    return kept


def _append(blocks: list[_Block], block: _Block) -> None:
    if blocks and len(blocks[-1].ids) + len(block.ids) <= BLOCK_ROWS:
        last = blocks.pop()
        block = _Block(np.concatenate([last.ids, block.ids]), np.concatenate([last.matrix, block.matrix]))
    blocks.append(block)


def _make_room(size: int) -> None:
    with _lock:
        size += sum(entry.size for entry in _cache.values())
        while _cache and (size > settings.VECTOR_CACHE_BYTES or len(_cache) >= COLLECTIONS):
            size -= _cache.popitem(last=False)[1].size


def _forget_when_idle() -> None:
    global _expiry
    with _lock:
        if _expiry:
            _expiry.cancel()
        _expiry = threading.Timer(IDLE_SECONDS, forget)
        _expiry.daemon = True
        _expiry.start()


def _ids(collection: Collection, space: str) -> _Ids:
    """As one string: a row for each would hold the interpreter's lock for ten times as long."""
    joined = "group_concat(chunk.id)" if connection.vendor == "sqlite" else "string_agg(chunk.id::text, ',')"
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT {joined} FROM chatapp_chunk AS chunk CROSS JOIN chatapp_vector"
            " WHERE chunk_id = chunk.id AND collection_id = %s AND space = %s",
            [collection.pk.hex, space],
        )
        return np.sort(np.fromstring(cursor.fetchone()[0] or "", np.int64, sep=","))


def _load(ids: _Ids, space: str, dimensions: int) -> Iterator[_Block]:
    on_sqlite = connection.vendor == "sqlite"
    numbers = "numbers" if on_sqlite else "array_send(numbers::real[])"
    for start in range(0, len(ids), BLOCK_ROWS):
        listed = ",".join(map(str, ids[start : start + BLOCK_ROWS].tolist()))
        with connection.cursor() as cursor:
            cursor.execute(
                f"SELECT chunk_id, {numbers} FROM chatapp_vector WHERE space = %s AND chunk_id IN ({listed})",
                [space],
            )
            rows = cursor.fetchall()
        data = b"".join(row[1] for row in rows)
        if on_sqlite:
            matrix = np.frombuffer(data, np.float32).reshape(-1, dimensions)
        else:  # PostgreSQL sends a head of five words, and a word for its length before each number.
            matrix = np.frombuffer(data, ">f4").reshape(-1, 5 + 2 * dimensions)[:, 6::2].astype(np.float32)
        yield _Block(np.array([row[0] for row in rows], np.int64), matrix)
