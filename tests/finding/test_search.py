from urllib.parse import urlencode

import pytest
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from chatapp.conversations.search import hits, snippets, words
from chatapp.core.text import clean
from chatapp.models import Message
from tests.support.api import Api


def shown(parts):
    return "".join(f"[{part.text}]" if part.match else part.text for part in parts)


def found(user, search):
    return [shown(hit.snippet) for hit in hits.find(user, search).items]


def get(api, route="search", **query):
    return api.call("GET", f"{route}?{urlencode(query)}")


@pytest.mark.parametrize(
    ("search", "snippet"),
    [
        ("runs", "She was [running] late"),
        ("late runni", "She was [running] [late]"),
        ("CREME brulee", "[Crème] [brûlée]"),
        ("strasse", "Die [Straße]"),
        ("привет", "[Привет], мир"),
        ("東京", "明日は[東京]に行きます。京都も"),
        ("한국", "[한국]어를 배워요"),
        ("ภาษา", "เรียน[ภาษา]ไทย"),
        ("path.join", "Call os.[path].[join]()"),
        ("🎉", "Done [🎉]"),
        ('"cats" OR dogs*', "[cats] [or] [dogs], NEAR(a b)"),
        ("NEAR(a", "cats or dogs, [NEAR]([a] b)"),
        ("-cats & !dogs:*", "[cats] or [dogs], NEAR(a b)"),
    ],
)
def test_a_message_is_found_with_its_words_marked(owner, chat, search, snippet):
    chat(snippet.replace("[", "").replace("]", ""), "Only cats", "京の東")
    assert found(owner, search) == [snippet]


def test_only_the_last_word_may_be_half_typed(owner, chat):
    chat("marmalade sandwich")
    assert found(owner, "marmalade sand")
    assert found(owner, "marm sandwich") == found(owner, '"sand"') == found(owner, "?!") == []


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(max_size=30) | st.text("\"'\\*:&|!()^-+{}_% \0aé東ﬁ™", max_size=12))
def test_any_text_with_a_word_finds_itself(owner, chat, text):
    conversation = chat(clean(text))
    ids = [hit.conversation_id for hit in hits.find(owner, text).items]
    assert ids == [conversation.id] * bool(words.of(clean(text)))
    conversation.delete()


def test_a_snippet_shows_where_the_words_meet():
    text = "The start. " + "filler of the text " * 9000 + "## \nthe **happy** `otter` swims " + "on " * 200
    snippet = shown(snippets.of(text, words.wanted_by("the happy otter")))
    assert "[the] [happy] [otter] swims" in snippet[:80]
    assert snippet[0] == snippet[-1] == "…"
    assert len(snippet) < snippets.CHARS + 20


def test_a_snippet_reads_without_the_marks_of_tables_lists_and_quotes():
    text = "| otter | 2 |\n|---|--:|\n\n- [x] fed\n  * dry\n> so\n\nls | wc - 1"
    assert shown(snippets.of(text, words.wanted_by("otter"))) == "[otter] · 2 fed dry so ls | wc - 1"


def test_titles_come_first_then_the_newest_and_pages_lose_nothing(api, chat):
    titled = [chat(title=f"Otters {number}", archived=True) for number in range(3)]
    said = list(chat(*["otter"] * 5).messages.order_by("-seq"))
    now = timezone.now()
    twins = Message.objects.bulk_create(
        Message(conversation=titled[0], seq=1, role="assistant", content="otter", created_at=now)
        for _ in "abc"
    )
    items, cursor = [], ""
    while cursor is not None:
        page = get(api, q="otter", limit=2, cursor=cursor).json()
        items, cursor = items + page["items"], page["next"]
    expected = [*titled[::-1], *sorted(twins, key=lambda twin: twin.id, reverse=True), *said]
    assert [item["message_id"] or item["conversation_id"] for item in items] == [str(e.id) for e in expected]
    assert items[0]["snippet"] == [{"text": "Otters", "match": True}, {"text": " 2", "match": False}]
    assert (items[3]["title"], items[3]["archived"], items[3]["role"]) == ("Otters 0", True, "assistant")


def test_the_list_of_conversations_searches_the_same_index(api, chat):
    chat("We were running", title="Sport")
    chat(title="Café crème")
    for search, title in ("runs", "Sport"), ("creme cafe", "Café crème"), ("por", "Sport"):
        assert [item["title"] for item in get(api, "conversations", q=search).json()["items"]] == [title]


def test_nobody_finds_anothers_messages(api, chat, client, teammate, outsider):
    chat("A secret otter", title="Otter")
    assert len(get(api, q="otter").json()["items"]) == 2
    assert client.get("/partials/search/?q=otter").status_code == 302
    assert client.get("/api/v1/search?q=otter").status_code == 401
    for other in teammate, outsider:
        client.force_login(other)
        for search in "otter", f"{api.user.pk}_otter", "":
            assert get(Api(other), q=search).json()["items"] == []
            assert 'href="/c/' not in client.get("/partials/search/", {"q": search}).text


@pytest.mark.parametrize(
    ("query", "status", "cause"),
    [
        ({}, 422, "q:"),
        ({"q": "x" * 1001}, 413, "1,000 characters"),
        ({"q": "x", "cursor": "t1.2"}, 422, "cursor:"),
        ({"q": "x", "limit": 101}, 422, "limit:"),
    ],
)
def test_a_bad_search_is_told_why(api, query, status, cause):
    response = get(api, **query)
    assert response.status_code == status
    assert cause in response.json()["error"]["message"]


def test_the_page_escapes_what_it_shows_and_leaves_evaluations_out(owner, chat, client):
    message = chat("<img src=x> otter", title="<b>").messages.get()
    chat("An evaluated otter", is_eval=True)
    client.force_login(owner)
    page = client.get("/partials/search/", {"q": "img otter"}).text
    assert "&lt;<mark>img</mark> src=x&gt; <mark>otter</mark>" in page
    assert f'href="/c/{message.conversation_id}/show/?message={message.id}"' in page
    assert "<b>" not in page + client.get("/partials/search/", {"q": "<b>none"}).text
    assert "evaluated" not in client.get("/partials/search/", {"q": "otter"}).text
