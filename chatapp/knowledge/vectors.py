"""Giving each published chunk a vector of its tenant's embedding model.

A collection names the one space in which it is searched, and the version at which it last lacked no vector.
"""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from chatapp.core.http import close_sessions
from chatapp.knowledge import batches, embedding, fulltext
from chatapp.knowledge.embedding import Choice, Lacking
from chatapp.models import Chunk, Collection, Document, Vector
from chatapp.models.transactions import writing
from chatapp.providers.embeddings import CannotEmbed, Embedding

BATCH = 16
LOOK_SECONDS = 2
"""How often `fill` looks for other collections that have come to need it."""


def pending(collection_id: UUID | None = None) -> bool:
    """Whether `fill` has something to do now, for any collection or for this one."""
    return collection_id in _due() if collection_id else bool(_due())


def fill(should_stop: Callable[[], bool]) -> None:
    """Collections take turns, so a large one does not keep an attachment waiting."""
    with asyncio.Runner() as runner:
        clock = runner.get_loop().time
        jobs: dict[UUID, Iterator[bool]] = {}
        try:
            while not should_stop() and (due := _due()):
                jobs = {key: jobs.get(key) or _steps(key, runner, should_stop) for key in due}
                until = clock() + LOOK_SECONDS
                while jobs and clock() < until and not should_stop():
                    for key in list(jobs):
                        if should_stop() or not next(jobs[key], False):
                            del jobs[key]
        except batches.Stopped:
            pass
        finally:
            runner.run(close_sessions())


def missing(collection: Collection, choice: Choice) -> QuerySet[Chunk]:
    """The published chunks that have no vector of this model."""
    chunks = Chunk.objects.filter(collection=collection)
    if not collection.vector_space.startswith(choice.family):
        return chunks
    return chunks.filter(~Exists(Vector.objects.filter(chunk=OuterRef("pk"), space=collection.vector_space)))


def _due() -> list[UUID]:
    waiting = Document.objects.filter(state=Document.State.EMBEDDING)
    due = list(waiting.values_list("collection", flat=True).distinct())
    for tenant_id in Collection.objects.order_by().values_list("tenant", flat=True).distinct():
        if choice := _usable(tenant_id):
            behind = ~Q(embedded_version=F("version")) | ~Q(vector_space__startswith=choice.family)
            due += Collection.objects.filter(behind, tenant=tenant_id).values_list("pk", flat=True)
    return list(dict.fromkeys(due))


def _usable(tenant_id: int) -> Choice | None:
    with suppress(Lacking):
        choice = embedding.choose(tenant_id)
        fault = embedding.fault_of(choice)
        if not fault or fault.retry_at <= timezone.now():
            return choice
    return None


def _steps(collection_id: UUID, runner: asyncio.Runner, should_stop: Callable[[], bool]) -> Iterator[bool]:
    """One pass over a collection, a batch a step. What changes behind it is left for the next pass."""
    last: list[Chunk] = []
    while collection := Collection.objects.filter(pk=collection_id).first():
        if (choice := _usable(collection.tenant_id)) is None:
            _make_ready(collection.documents.all())
            return
        ahead = missing(collection, choice).filter(pk__gt=last[0].pk if last else 0)
        if not (chunks := list(ahead.order_by("pk")[:BATCH])):
            _finish(collection, choice)
            return
        try:
            found = batches.embed(runner, choice.embedder, list(map(fulltext.text_of, chunks)), should_stop)
        except CannotEmbed as error:
            embedding.record_fault(choice, error)
            _make_ready(collection.documents.all())
            return
        # The batch's last document may go on, and a long one would be checked again at every step.
        passed = {chunk.document_id for chunk in last + chunks} - {chunks[-1].document_id}
        with writing():
            embedding.clear_fault(choice)
            if _store(collection, choice, chunks, found):
                _make_ready(_complete(collection, choice).filter(pk__in=passed))
        last = chunks[-1:]
        yield True


def _store(
    collection: Collection, choice: Choice, chunks: Sequence[Chunk], found: Sequence[Embedding]
) -> bool:
    """Waits for the collection's lock and for no other, so that it cannot be part of a deadlock."""
    current = _usable(collection.tenant_id)
    if current is None or current.family != choice.family:
        return False
    collection.vector_space = space = choice.space_of(found[0])
    Collection.objects.filter(pk=collection.pk).update(vector_space=space, version=F("version") + 1)
    published = Chunk.objects.filter(pk__in=[chunk.pk for chunk in chunks], collection=collection)
    held = set(published.select_for_update(skip_locked=True).values_list("pk", flat=True))
    Vector.objects.bulk_create(
        [
            Vector(chunk=chunk, space=space, numbers=numbers)
            for chunk, numbers in zip(chunks, found, strict=True)
            if chunk.pk in held
        ],
        update_conflicts=True,
        unique_fields=["chunk"],
        update_fields=["space", "numbers"],
    )
    return True


def _finish(collection: Collection, choice: Choice) -> None:
    _make_ready(_complete(collection, choice))
    if not missing(collection, choice).exists():
        # An empty collection has no size of vector yet.
        space = (
            collection.vector_space if collection.vector_space.startswith(choice.family) else choice.family
        )
        with writing():
            unchanged = Collection.objects.filter(pk=collection.pk, version=collection.version)
            unchanged.update(vector_space=space, embedded_version=collection.version)


def _complete(collection: Collection, choice: Choice) -> QuerySet[Document]:
    return collection.documents.filter(~Exists(missing(collection, choice).filter(document=OuterRef("pk"))))


def _make_ready(documents: QuerySet[Document]) -> None:
    with writing():
        waiting = documents.filter(state=Document.State.EMBEDDING).select_for_update(skip_locked=True)
        Document.objects.filter(pk__in=waiting.values("pk")).update(state=Document.State.READY)
