import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.utils import timezone

from chatapp.knowledge import embedding, search, vectors
from chatapp.models import Chunk, Collection, Document, EmbeddingFault, EmbeddingModel, Provider, Vector
from tests.knowledge.search.conftest import fill, find, paths, relevant
from tests.support.indexed import meaning, publish, withdraw


@pytest.fixture
def topics(handbook):
    publish(handbook, "time-off", "You have thirty days of holiday.")
    publish(handbook, "money", "The salary comes monthly.")
    publish(handbook, "errors", "ERR_4711 means a full disk.")
    return handbook


def states():
    return set(Document.objects.values_list("state", flat=True))


def add_model(tenant, url, name, allow_private=True, api_key=""):
    provider = Provider.objects.create(
        tenant=tenant, name="Vendor", base_url=url, allow_private=allow_private, api_key=api_key
    )
    return EmbeddingModel.objects.create(provider=provider, name=name)


def test_words_serve_at_once_and_meaning_follows(topics, embeddings, settings):
    settings.EMBEDDING_API_KEY = "the-key"
    assert find(topics, "holiday").note == search.VECTORS_MISSING
    assert (paths(topics, "holiday"), paths(topics, "vacation"), embeddings.requests) == (
        ["time-off"],
        [],
        [],
    )
    assert vectors.pending()

    fill()

    assert (states(), vectors.pending(), embedding.lack(topics.tenant_id)) == ({"ready"}, False, None)
    assert embeddings.headers[0]["Authorization"] == "Bearer the-key"
    assert relevant(topics, "vacation") == ["time-off"]
    assert relevant(topics, "ERR_4711?") == ["errors"]
    unrelated = find(topics, "Who won the cup?")
    assert (len(unrelated.hits), unrelated.note) == (3, None)
    assert not any(hit.relevant for hit in unrelated.hits)


def test_without_a_model_documents_are_ready_and_vectors_follow_once_there_is_one(topics, request):
    fill()
    assert (states(), vectors.pending()) == ({"ready"}, False)
    assert "embeddings are off" in find(topics, "holiday").note == embedding.lack(topics.tenant_id)
    request.getfixturevalue("embeddings")
    assert vectors.pending()
    fill()
    assert relevant(topics, "vacation") == ["time-off"]


def test_a_failing_model_is_named_left_alone_for_a_while_and_tried_again(topics, embeddings, settings):
    settings.EMBEDDING_API_KEY = "sk-very-secret"
    embeddings.respond = lambda body: (401, {"error": {"message": "sk-very-secret is wrong"}})
    fill()
    lack = embedding.lack(topics.tenant_id)
    assert "meanings is not available" in lack
    assert "refused the API key" in lack
    assert "very-secret" not in lack
    assert (states(), vectors.pending(), find(topics, "holiday").note) == ({"ready"}, False, lack)

    EmbeddingFault.objects.update(retry_at=timezone.now())
    fill()
    assert EmbeddingFault.objects.get().pause_seconds == 2 * embedding.RETRY_SECONDS

    embeddings.respond = lambda body: None
    EmbeddingFault.objects.update(retry_at=timezone.now())
    fill()
    assert (embedding.lack(topics.tenant_id), relevant(topics, "wage")) == (None, ["money"])


def test_a_busy_endpoint_is_asked_again(topics, embeddings):
    embeddings.respond = lambda body: (429, {}) if len(embeddings.requests) == 1 else None
    fill()
    assert Vector.objects.count() == 3


def test_a_text_that_is_too_long_for_the_model_holds_up_no_other(topics, embeddings):
    publish(topics, "long", "A laptop. " * 200)
    embeddings.respond = lambda body: (413, {}) if len("".join(body["input"])) > 600 else None
    fill()
    assert (Vector.objects.count(), relevant(topics, "computer")) == (4, ["long"])


@pytest.mark.parametrize("change", ["name", "address"])
def test_another_model_indexes_anew_and_its_vectors_meet_none_of_the_old(
    topics, embeddings, settings, monkeypatch, change
):
    fill()
    if change == "name":
        settings.EMBEDDING_MODEL = "shifted"
    else:
        settings.EMBEDDING_BASE_URL += "/embeddings"
    # What it means by "vacation" is what the old one meant by "salary".
    embeddings.embed = lambda text: meaning(text)[-1:] + meaning(text)[:-1]
    assert find(topics, "vacation") == search.Results([], search.VECTORS_MISSING)

    monkeypatch.setattr(vectors, "BATCH", 1)
    vectors.fill(lambda: Vector.objects.values("space").distinct().count() == 2)
    assert (paths(topics, "vacation"), find(topics, "wage").note) == (["time-off"], search.VECTORS_MISSING)

    fill()
    assert Vector.objects.values("space").distinct().count() == 1
    assert relevant(topics, "wage") == ["money"]


def test_another_size_of_vector_under_the_old_name_indexes_anew(topics, embeddings):
    fill()
    embeddings.embed = lambda text: [0, *meaning(text)]
    assert find(topics, "vacation") == search.Results([], search.VECTORS_MISSING)
    fill()
    assert relevant(topics, "vacation") == ["time-off"]


def test_a_search_gives_up_on_a_silent_model_and_the_next_does_not_wait(topics, embeddings, monkeypatch):
    fill()
    monkeypatch.setattr(search, "WAIT_SECONDS", 0.2)
    released = threading.Event()
    embeddings.respond = lambda body: released.wait() and None
    try:
        first, second = find(topics, "holiday"), find(topics, "salary")
    finally:
        released.set()
    assert [hit.chunk.title for hit in first.hits + second.hits] == ["time-off", "money"]
    assert "did not answer within" in first.note == second.note
    assert "salary" not in embeddings.texts


def test_filling_stops_while_a_request_hangs(topics, embeddings):
    released = threading.Event()
    embeddings.respond = lambda body: released.wait() and None
    try:
        vectors.fill(lambda: bool(embeddings.requests))
    finally:
        released.set()
    assert (states(), embedding.lack(topics.tenant_id)) == ({"embedding"}, None)


def test_no_connection_is_held_while_a_query_is_embedded(topics, embeddings):
    if connection.vendor != "postgresql":
        pytest.skip("Only PostgreSQL has a pool")
    fill()
    pool, lent = connection.pool, []
    connection.close()
    embeddings.respond = lambda body: lent.append(len(pool._pool) - pool.get_stats()["pool_size"])
    find(topics, "vacation")
    assert lent == [0]


def test_a_chunk_that_goes_while_it_is_embedded_leaves_no_vector(topics, embeddings):
    def delete_one(body):
        Chunk.objects.filter(title="money").delete()
        connection.close()

    embeddings.respond = delete_one
    fill()
    assert Vector.objects.count() == 2
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM chatapp_chunk")
    assert not Vector.objects.exists()


def test_a_small_collection_and_a_first_document_do_not_wait_for_a_large_one(handbook, embeddings):
    publish(handbook, "first", "one")
    publish(handbook, "large", *["many"] * 10 * vectors.BATCH)
    publish(Collection.objects.create(tenant=handbook.tenant, name="small"), "small", "few")
    vectors.fill(lambda: len(embeddings.requests) > 3)
    assert dict(Document.objects.values_list("path", "state")) == {
        "first": "ready",
        "large": "embedding",
        "small": "ready",
    }


def test_two_workers_at_once_give_each_chunk_one_vector(handbook, embeddings):
    for n in range(5):
        publish(handbook, f"{n}", *["holiday"] * 20)
    withdraw(publish(handbook, "old", "salary"))

    def work(_):
        fill()
        connection.close()

    with ThreadPoolExecutor(2) as workers:
        list(workers.map(work, range(2)))
    assert (Vector.objects.count(), states(), vectors.pending()) == (100, {"ready"}, False)


def test_a_tenants_own_model_comes_before_the_environments_and_that_before_the_shared(
    topics, outsider, embeddings, settings
):
    add_model(None, embeddings.url, "shared")
    add_model(topics.tenant, embeddings.url, "own", api_key="own-key")
    publish(Collection.objects.create(tenant=outsider.tenant, name="other"), "theirs", "A laptop.")
    fill()
    assert {body["model"]: len(body["input"]) for body in embeddings.requests} == {"own": 3, "meanings": 1}
    settings.EMBEDDING_BASE_URL = ""
    assert embedding.choose(outsider.tenant_id).name == "shared"


def test_a_private_address_needs_leave_and_giving_it_takes_effect_at_once(topics, embeddings):
    model = add_model(topics.tenant, embeddings.url, "own", allow_private=False)
    fill()
    assert "private or local address" in embedding.lack(topics.tenant_id)
    assert embeddings.requests == []
    Provider.objects.filter(pk=model.provider_id).update(allow_private=True)
    assert (embedding.lack(topics.tenant_id), vectors.pending()) == (None, True)


def test_a_models_own_threshold_decides_what_is_relevant(topics, embeddings, settings):
    fill()
    assert len(relevant(topics, "vacation wage")) == 2
    settings.EMBEDDING_THRESHOLD = 80
    assert relevant(topics, "vacation wage") == []
