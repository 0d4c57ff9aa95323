import pytest
from django.core.management import call_command
from django.db import connection
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from chatapp.knowledge import fulltext, search, terms
from chatapp.models import Chunk, Collection
from tests.knowledge.search.conftest import find, paths, relevant, run
from tests.support.indexed import publish, withdraw

TEXTS = {
    "leave": "Employees are entitled to thirty days of paid leave.",
    "join": "Call os.path.join(a, b) for that.",
    "loose": "The path to join the os team: join, path, os. Max rounds. Err on the safe side, 4711 times.",
    "error": "It fails with ERR_4711.",
    "other-error": "It fails with ERR_4712.",
    "limit": "Set max_rounds to 0.",
    "accents": "Le café de la Straße, à Łódź.",
    "plain": "A naive resume.",
    "chinese": "我们公司的年假政策很好，办公室里有猫。",
    "japanese": "東京のデータベースはＡＰＩで使えます。",
    "korean": "휴가는 매년 주어집니다.",
    "hindi": "छुट्टी की नीति",
    "hamlet": "To be or not to be.",
    "desk": "Ask IT.",
}
FIRST = {
    "How many days is an employee entitled to?": "leave",
    "entitlement of zebras": "leave",
    "os.path.join": "join",
    "what does path.join() do?": "join",
    "err_4711": "error",
    "max_rounds": "limit",
    "cafe": "accents",
    "CAFE\u0301": "accents",
    "strasse lodz": "accents",
    "naïve résumé": "plain",
    "年假": "chinese",
    "猫": "chinese",
    "谁养猫？": "chinese",
    "ﾃﾞｰﾀ": "japanese",
    "api": "japanese",
    "휴가": "korean",
    "छुट्टी": "hindi",
    "to be or not to be": "hamlet",
    "whom to ask in IT": "desk",
}


def entries():
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM chatapp_fulltext")
        return cursor.fetchone()[0]


def test_questions_identifiers_accents_and_unspaced_scripts_find_their_passage(handbook):
    for path, text in TEXTS.items():
        publish(handbook, path, text)
    assert {query: paths(handbook, query, limit=1) for query in FIRST} == {q: [p] for q, p in FIRST.items()}
    assert paths(handbook, "What is the zebra for?") == []


def test_the_path_and_the_heading_are_searched_with_the_text(handbook):
    publish(handbook, "finance/travel.md", "Keep the receipts.", heading="Expenses > Trains")
    assert relevant(handbook, "travel receipts") == relevant(handbook, "train") == ["finance/travel.md"]


def test_a_rare_word_outweighs_common_ones(handbook):
    publish(handbook, "common", *["The company policy on company policy."] * 80)
    publish(handbook, "rare", "Sabbaticals last a year.")
    assert paths(handbook, "company policy sabbatical")[0] == "rare"


def test_better_matches_elsewhere_neither_appear_nor_crowd_out(handbook, outsider):
    sibling = Collection.objects.create(tenant=handbook.tenant, name="sibling")
    foreign = Collection.objects.create(tenant=outsider.tenant, name="handbook")
    for other in (sibling, foreign):
        publish(other, "better", *["Parking parking permit."] * 80)
    publish(handbook, "own", "Much is said here, and a little about parking.")
    found = run(search.find(handbook.tenant_id, [handbook.pk, foreign.pk], "parking permit"))
    assert [(hit.chunk.collection, hit.chunk.title) for hit in found.hits] == [(handbook, "own")]


def test_any_query_is_only_text(handbook):
    publish(handbook, "a", "Parking is free.")
    for noise in [
        '"',
        "' OR 1=1 --",
        "NEAR(a b) NOT",
        "terms:* ^",
        "!x & (y <-> \\",
        "\0\ud800",
        "%s %(x)s {}",
    ]:
        assert paths(handbook, f"{noise} parking {noise}") == ["a"], noise
    assert paths(handbook, " ".join(f"w{n}" for n in range(200_000)) + " parking") == ["a"]
    assert paths(handbook, "x" * 2**20) == paths(handbook, " ") == paths(handbook, "?*") == []


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(text=st.text(st.characters(exclude_categories=["Cs", "Cn", "Co"], exclude_characters="\0")))
def test_any_text_with_a_term_finds_itself(handbook, text):
    Chunk.objects.all().delete()
    handbook.documents.all().delete()
    publish(handbook, "-", text)
    assert paths(handbook, text) == (["-"] if terms.of_text(text) else [])


@given(st.text("aZ09 ._-/:'"))
def test_ascii_gives_the_same_terms_beside_other_text(text):
    assert [*terms.of_text(text), "猫"] == terms.of_text(f"{text} 猫")


def test_a_long_word_and_a_much_repeated_one_are_indexed(handbook):
    publish(handbook, "a", "é" * 5_000 + " again" * 20_000)
    assert paths(handbook, "é" * 900) == paths(handbook, "again") == ["a"]


def test_a_withdrawn_chunk_is_not_found(handbook):
    withdraw(publish(handbook, "a", "Parking is free."))
    publish(handbook, "b", "Lunch is not.")
    assert paths(handbook, "parking") == []


def test_plain_sql_and_a_flush_take_entries_with_their_chunks(handbook):
    publish(handbook, "a", "one", "two")
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM chatapp_chunk WHERE position = 0")
    assert entries() == 1
    call_command("flush", interactive=False)
    assert entries() == 0


def test_compacting_leaves_no_trace_of_deleted_words(handbook):
    for n in range(3):
        publish(handbook, f"kept{n}", *(f"parking {n}x{m} " * 5 for m in range(300)))
    secret = publish(handbook, "secret", "zzyzxq")
    fulltext.compact()
    Chunk.objects.filter(document=secret).delete()
    fulltext.compact()
    table = (
        "block FROM chatapp_fulltext_data" if connection.vendor == "sqlite" else "terms FROM chatapp_fulltext"
    )
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {table}")
        stored = repr(cursor.fetchall())
    assert "park" in stored
    assert "zyzxq" not in stored


@pytest.mark.parametrize(("limit", "count"), [(-1, 0), (3, 3), (10**9, search.HITS)])
def test_the_number_of_hits_is_bounded(handbook, limit, count):
    publish(handbook, "a", *["parking"] * 60)
    assert len(find(handbook, "parking", limit=limit).hits) == count


def test_the_colours_of_a_log_are_no_part_of_its_words():
    assert terms.of_text("\x1b[1;31mERROR\x1b[0m disk") == terms.of_text("ERROR disk")
