"""Finding passages by their words and by their meaning. See `docs/search.md`."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from time import monotonic
from uuid import UUID

from asgiref.sync import async_to_sync
from django.db import connection
from django.db.models import F

from chatapp.core import limits
from chatapp.core.slots import Slots
from chatapp.core.text import clean
from chatapp.knowledge import embedding, fulltext, nearest, ranking, vectors, wording
from chatapp.knowledge.embedding import Choice, Lacking
from chatapp.models import Chunk, Collection
from chatapp.models.transactions import borrow, writing
from chatapp.providers.embeddings import CannotEmbed, Embedding, sources

HITS = 50
WAIT_SECONDS = 5.0
PAUSE_SECONDS = 15.0
"""After a model has failed one search, the next do not wait for it."""
VECTORS_MISSING = "Some passages have no vectors yet, and are found only by their words."

# Half of the database's threads stay free for answers.
_slots = Slots(3, "Too many searches are going on. Try again in a moment.")
_paused: dict[str, tuple[float, str]] = {}


@dataclass(frozen=True)
class Hit:
    chunk: Chunk
    relevant: bool
    coverage: float = 0
    similarity: float | None = None


@dataclass(frozen=True)
class Results:
    hits: list[Hit]
    note: str | None = None


@dataclass(frozen=True)
class _Plan:
    collections: list[Collection]
    matches: fulltext.Matches
    choice: Choice | None
    """The model to embed the query with, if there are vectors to compare it to."""
    note: str | None


async def find(tenant_id: int, collection_ids: Iterable[UUID], query: str, limit: int = 8) -> Results:
    """The best passages, relevant or not. Who may read the collections is for the caller to decide."""
    query, keys = bounded(query), list(collection_ids)
    if not (query and keys):
        return Results([])
    async with _slots.take():
        plan = await borrow(_plan, tenant_id, keys, query)
    vector, note = None, plan.note
    if plan.choice:
        try:
            vector = await _embed(plan.choice, query)
        except CannotEmbed as error:
            note = embedding.unavailable(plan.choice.name, error)
    async with _slots.take():
        return await borrow(_results, query, plan, vector, max(0, min(limit, HITS)), note)


def find_for_view(collection: Collection, query: str, limit: int) -> Results:
    """From a request's thread, which first gives its connection back, since an embedding is awaited."""
    if connection.vendor != "sqlite" and not connection.in_atomic_block:
        connection.close()
    return async_to_sync(find)(collection.tenant_id, [collection.pk], query, limit)


def bounded(query: str) -> str:
    """A long one keeps its start and its end, where a question stands beside what was pasted."""
    half = limits.SEARCH_CHARS // 2
    if len(query) > limits.SEARCH_CHARS:
        query = f"{query[: half - 1]} {query[-half:]}"
    return clean(query).strip()


def _plan(tenant_id: int, keys: list[UUID], query: str) -> _Plan:
    collections = list(Collection.objects.filter(tenant=tenant_id, pk__in=keys))
    matches = fulltext.match([collection.pk for collection in collections], query, ranking.CANDIDATES)
    try:
        choice = embedding.choose(tenant_id)
    except Lacking as lacking:
        return _Plan(collections, matches, None, str(lacking))
    note = VECTORS_MISSING if any(_lacks_vectors(collection, choice) for collection in collections) else None
    if any(_has_vectors(collection, choice) for collection in collections):
        return _Plan(collections, matches, choice, note)
    fault = embedding.fault_of(choice) if note else None
    return _Plan(collections, matches, None, fault.reason if fault else note)


def _has_vectors(collection: Collection, choice: Choice) -> bool:
    return collection.vector_space.startswith(choice.family) and collection.vector_space != choice.family


def _lacks_vectors(collection: Collection, choice: Choice) -> bool:
    complete = _has_vectors(collection, choice) and collection.embedded_version == collection.version
    return not complete and vectors.missing(collection, choice).exists()


async def _embed(choice: Choice, query: str) -> Embedding:
    until, reason = _paused.get(choice.key, (0, ""))
    if monotonic() < until:
        raise CannotEmbed(reason)
    try:
        async with asyncio.timeout(WAIT_SECONDS):
            return (await choice.embedder.embed([query]))[0]
    except TimeoutError:
        reason = f"It did not answer within {WAIT_SECONDS:g} seconds."
    except CannotEmbed as error:
        if error.maybe_too_long and not error.may_pass:  # The next query may fare better.
            raise
        reason = str(error)
    _paused[choice.key] = monotonic() + PAUSE_SECONDS, reason
    raise CannotEmbed(reason)


def _results(query: str, plan: _Plan, vector: Embedding | None, limit: int, note: str | None) -> Results:
    best, similarities = [*plan.matches.coverages][:limit], {}
    if plan.choice and vector:
        space = plan.choice.space_of(vector)
        with_vectors = [
            collection for collection in plan.collections if _has_vectors(collection, plan.choice)
        ]
        if resized := [collection.pk for collection in with_vectors if collection.vector_space != space]:
            note = VECTORS_MISSING
            with writing():  # Now they lack vectors, which `vectors.fill` will see.
                Collection.objects.filter(pk__in=resized).update(vector_space=space, version=F("version") + 1)
        by_meaning = nearest.find(with_vectors, space, vector, ranking.CANDIDATES)
        best = ranking.fuse(plan.matches.coverages, by_meaning)[:limit]
        similarities = nearest.similarities(best, space, vector)
    # A chunk may have been withdrawn since it was ranked.
    chunks = Chunk.objects.select_related("document", "collection").in_bulk(best)
    threshold = plan.choice.threshold if plan.choice else None
    unread = wording.other_scripts(query) if plan.choice and plan.choice.name == sources.DEFAULT else 0
    # Some passage has all the words of "How are you?", and that shows nothing.
    weights = plan.matches.weights if wording.names_a_subject(query) else {}
    hits = []
    for chunk in (chunks[key] for key in best if key in chunks and chunks[key].collection):
        coverage = ranking.coverage(fulltext.terms_of(chunk), weights)
        similarity = similarities.get(chunk.pk)
        relevant = ranking.is_relevant(coverage, similarity, threshold, unread)
        hits.append(Hit(chunk, relevant, coverage, similarity))
    return Results(hits, note)
