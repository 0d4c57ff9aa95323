"""With TEST_PGVECTOR set, a PostgreSQL without pgvector is a failure."""

import os
import random

import psycopg
import pytest
from django.db import connection

from chatapp.knowledge import nearest, scan
from chatapp.models import Chunk, Collection
from chatapp.providers.embeddings.embedder import normalised
from tests.knowledge.search.conftest import fill, paths
from tests.support.indexed import publish, withdraw

ROW_BYTES = 8 * 4


def scattered(text):
    numbers = random.Random(text)
    return [numbers.gauss() for _ in range(8)]


@pytest.fixture
def loaded(embeddings, monkeypatch):
    """The chunks whose vectors the scan has read from the database."""
    ids, load = [], scan._load
    embeddings.embed = scattered
    scan.forget()
    monkeypatch.setattr(scan, "BLOCK_ROWS", 8)
    monkeypatch.setattr(scan, "_load", lambda some, *more: ids.extend(some) or load(some, *more))
    return ids


@pytest.fixture
def pgvector(transactional_db):
    if not (nearest.has_pgvector() or os.environ.get("TEST_PGVECTOR")):
        pytest.skip("The database is not a PostgreSQL with pgvector")
    assert nearest.has_pgvector()


def add(collection, name, count):
    document = publish(collection, name, *(f"{name} {n}" for n in range(count)))
    fill()
    return document


def check(*collections, by=scan.nearest):
    """It finds what comparing the query with each published chunk would."""
    collections = list(Collection.objects.filter(pk__in=[each.pk for each in collections]))
    space, [query] = collections[0].vector_space, normalised([scattered("query")], 1)
    cosines = nearest.similarities(Chunk.objects.filter(collection__in=collections), space, query)
    assert by(collections, space, query, 15) == sorted(cosines, key=cosines.get, reverse=True)[:15]


def test_a_change_loads_only_what_is_new(handbook, loaded):
    first = add(handbook, "first", 20)
    add(handbook, "second", 20)
    check(handbook)
    check(handbook)
    assert len(loaded) == 40
    add(handbook, "third", 3)
    withdraw(first)
    check(handbook)
    assert (len(loaded), scan.cached_bytes()) == (43, 23 * ROW_BYTES)


def test_the_cache_keeps_to_its_size_and_the_rest_is_read_each_time(handbook, loaded, settings):
    settings.VECTOR_CACHE_BYTES = 30 * ROW_BYTES
    other = Collection.objects.create(tenant=handbook.tenant, name="other")
    add(handbook, "small", 20)
    add(other, "large", 50)
    for searched in [[handbook, other], [other], [handbook], [handbook, other]]:
        check(*searched)
        assert 20 * ROW_BYTES <= scan.cached_bytes() <= 30 * ROW_BYTES
    loaded.clear()
    check(handbook, other)
    assert len(loaded) == 40


def test_nearer_vectors_elsewhere_neither_appear_nor_crowd_out(handbook, embeddings):
    publish(Collection.objects.create(tenant=handbook.tenant, name="other"), "better", *["holiday"] * 80)
    publish(handbook, "own", "holiday, salary and laptop")
    fill()
    assert paths(handbook, "vacation") == ["own"]


def test_pgvector_finds_the_same_and_loads_nothing(pgvector, handbook, loaded):
    add(handbook, "kept", 30)
    withdraw(add(handbook, "gone", 10))
    check(handbook, by=nearest.find)
    assert loaded == []


def test_pgvector_can_go_and_come_without_indexing_anew(pgvector, handbook, loaded):
    with connection.cursor() as cursor:
        cursor.execute("ALTER TABLE chatapp_vector ALTER numbers TYPE real[]; DROP EXTENSION vector")
        try:
            add(handbook, "a", 20)
            check(handbook, by=nearest.find)
        finally:
            cursor.execute("CREATE EXTENSION vector")
        scan.forget()
        check(handbook, by=nearest.find)
        cursor.execute("ALTER TABLE chatapp_vector ALTER numbers TYPE vector")
    check(handbook, by=nearest.find)
    assert len(loaded) == 20


def test_a_role_that_may_not_create_extensions_can_install(postgres_server, install):
    if not postgres_server:
        pytest.skip("Only PostgreSQL has extensions")
    with psycopg.connect(postgres_server.url("postgres"), autocommit=True) as superuser:
        superuser.execute(f"CREATE ROLE humble LOGIN PASSWORD '{postgres_server.server.password}'")
        superuser.execute("CREATE DATABASE humble OWNER humble")
    url = postgres_server.url("humble").replace("//chatapp:", "//humble:")
    assert install(CHATAPP_DATABASE_URL=url).add_user("someone")
    with psycopg.connect(url) as humble:
        found = humble.execute("SELECT to_regtype('vector'), to_regclass('chatapp_fulltext')::text")
        assert found.fetchone() == (None, "chatapp_fulltext")
