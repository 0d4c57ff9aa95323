import asyncio

import pytest

from chatapp.core.http import close_sessions
from chatapp.knowledge import batches, search, vectors
from chatapp.models import Collection
from tests.support.indexed import ScriptedEmbeddings


@pytest.fixture
def handbook(transactional_db, owner):
    return Collection.objects.create(tenant=owner.tenant, name="handbook")


@pytest.fixture
def embeddings(settings, monkeypatch):
    """A scripted endpoint as the environment's embedding model."""
    scripted = ScriptedEmbeddings()
    settings.EMBEDDING_BASE_URL, settings.EMBEDDING_MODEL = scripted.url, "meanings"
    monkeypatch.setattr(batches, "RETRY_DELAYS", [0])
    monkeypatch.setattr(search, "_paused", {})
    yield scripted
    scripted.close()


def run(work):
    with asyncio.Runner() as runner:
        try:
            return runner.run(work)
        finally:
            runner.run(close_sessions())


def find(collection, query, **options):
    return run(search.find(collection.tenant_id, [collection.pk], query, **options))


def paths(collection, query, **options):
    return [hit.chunk.document.path for hit in find(collection, query, **options).hits]


def relevant(collection, query):
    return [hit.chunk.document.path for hit in find(collection, query).hits if hit.relevant]


def fill():
    vectors.fill(lambda: False)
