"""`web_search`, against stand-ins on loopback."""

import pytest
from yarl import URL

from chatapp.core import http
from chatapp.engine.context import RunContext
from chatapp.engine.tool import ToolError
from chatapp.models import SearchService
from chatapp.models.transactions import borrow
from chatapp.tools import setup
from chatapp.tools.web import brave, search, web_search
from tests.support.site import response

KEY = "BSA-hush"
BOLT = {"url": "https://a.example/", "title": "Bolts"}


@pytest.fixture
def ask(transactional_db, owner):
    async def call(query="bolts", user=owner):
        return await web_search.call({"query": query}, RunContext(tenant_id=user.tenant_id))

    return call


@pytest.fixture
def searxng(transactional_db, owner, site):
    return SearchService.objects.create(tenant=owner.tenant, base_url=site.url, allow_private=True)


@pytest.fixture
def with_brave(transactional_db, owner, site, monkeypatch):
    monkeypatch.setattr(brave, "ENDPOINT", URL(f"{site.url}/search"))
    monkeypatch.setattr(brave, "RETRY_DELAYS", (0, 0))
    monkeypatch.setattr(http, "is_public", lambda address: address == "127.0.0.1")
    return SearchService.objects.create(tenant=owner.tenant, kind="brave", api_key=KEY)


async def test_searxng_gives_numbered_results(ask, searxng, site):
    results = [
        BOLT | {"content": "All\n about them.", "publishedDate": "2024-05-06T00:00:00", "score": 1.5},
        BOLT | {"content": "The same again"},
        {"url": None, "title": "No address"},
        {"url": "magnet:?xt=1", "title": "No page"},
        {"url": "https://b.example/", "title": None, "content": None, "publishedDate": None},
    ]
    site.serve("/search", {"results": results, "unresponsive_engines": [["bing", "timeout"]]})
    assert await ask(" Größe &\n c++ ") == (
        "1. Bolts (2024-05-06)\nhttps://a.example/\nAll about them.\n\n2. Untitled\nhttps://b.example/"
    )
    assert dict(site.requests[0][0].query) == {"q": "Größe & c++", "format": "json"}


async def test_results_are_few_and_short(ask, searxng, site):
    long = {"title": "t" * 5000, "content": "c" * 5000}
    site.serve("/search", {"results": [{"url": f"https://a.example/{n}", **long} for n in range(30)]})
    entries = (await ask()).split("\n\n")
    assert len(entries) == 8
    assert max(map(len, entries)) < 800


@pytest.mark.parametrize("path", ["/searx", "/searx/", "/searx/search?q=test"])
async def test_any_address_of_the_instance_will_do(ask, searxng, site, path):
    await borrow(SearchService.objects.update, base_url=site.url + path)
    site.serve("/searx/search", {"results": []})
    assert (await ask()).startswith("Nothing was found")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (response("", status=403), "search.formats"),
        (response("", status=429), "limiter"),
        (response("", status=502), "status 502"),
        (response("", status=302, headers={"Location": "/elsewhere"}), "redirects"),
        (response("<html>"), "not SearXNG's JSON"),
        (response({"results": 5}), "not SearXNG's JSON"),
        (response("[" * 100_000), "not SearXNG's JSON"),
        (response(" " * (2 * 2**20 + 1)), "larger than 2 MiB"),
        (response({"results": [], "unresponsive_engines": [["bing", "CAPTCHA"]]}), "bing: CAPTCHA"),
    ],
)
async def test_a_failure_of_searxng_is_named(ask, searxng, site, reply, cause):
    site.pages["/search"] = reply
    with pytest.raises(ToolError, match=f"SearXNG failed.*{cause}"):
        await ask()
    assert len(site.requests) == 1


async def test_a_silent_service_is_given_up(ask, searxng, site, monkeypatch):
    monkeypatch.setattr(search, "SECONDS", 0.2)
    site.stall("/search")
    with pytest.raises(ToolError, match="did not answer within"):
        await ask()


async def test_a_private_service_needs_leave(ask, searxng, site):
    await borrow(SearchService.objects.update, allow_private=False)
    with pytest.raises(ToolError, match="private or local"):
        await ask()
    assert site.requests == []


async def test_a_tenant_uses_its_own_service_then_the_shared_one_and_never_anothers(
    ask, searxng, site, outsider
):
    with pytest.raises(ToolError, match="not set up"):
        await ask(user=outsider)
    await borrow(SearchService.objects.create, base_url=f"{site.url}/shared", allow_private=True)
    site.serve("/search", {"results": [BOLT | {"title": "Own"}]})
    site.serve("/shared/search", {"results": [BOLT | {"title": "Shared"}]})
    assert "Own" in await ask()
    assert "Shared" in await ask(user=outsider)


def test_an_agent_is_told_what_it_lacks(owner, outsider, django_assert_num_queries):
    SearchService.objects.create(tenant=owner.tenant, base_url="https://search.example")
    assert setup.lacking(owner.tenant_id, ["web_search"]) == []
    assert setup.lacking(outsider.tenant_id, ["web_search"]) == [setup.NO_SEARCH_SERVICE]
    with django_assert_num_queries(0):
        assert setup.lacking(outsider.tenant_id, ["fetch_url"]) == []


@pytest.mark.parametrize("query", [" \n", "a" * 401, "a " * 51], ids=["empty", "long", "wordy"])
async def test_a_bad_query_is_not_sent(ask, searxng, site, query):
    with pytest.raises(ToolError, match="query"):
        await ask(query)
    assert site.requests == []


async def test_brave_gets_the_key_in_its_header_and_gives_plain_text(ask, with_brave, site):
    result = BOLT | {"description": "Nuts &amp; bolts", "page_age": "2024-05-06T10:00:00"}
    site.serve("/search", {"type": "search", "web": {"type": "search", "results": [result]}})
    assert await ask() == "1. Bolts (2024-05-06)\nhttps://a.example/\nNuts & bolts"
    url, headers = site.requests[0]
    assert dict(url.query) == {
        "q": "bolts",
        "count": "8",
        "result_filter": "web",
        "text_decorations": "false",
    }
    assert headers["X-Subscription-Token"] == KEY


async def test_brave_is_asked_again_after_its_rate_limit(ask, with_brave, site):
    replies = [response("", status=429), response({"type": "search"})]
    site.pages["/search"] = lambda handler: replies.pop(0)(handler)
    assert (await ask()).startswith("Nothing was found")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (response({"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}, status=422), "refused the API key"),
        (response({"error": {"detail": f"Quota of {KEY} used."}}, status=429), r"429. Quota of \[key\] used"),
        (response("", status=302, headers={"Location": "/elsewhere"}), "status 302"),
        (response({"other": 1}), "not the JSON of a search"),
    ],
)
async def test_a_failure_of_brave_is_named(ask, with_brave, site, reply, cause):
    site.pages["/search"] = reply
    with pytest.raises(ToolError, match=f"Brave Search failed.*{cause}"):
        await ask()
    assert {url.path for url, _ in site.requests} == {"/search"}


async def test_a_key_from_before_a_change_of_secret_is_named(ask, with_brave, settings):
    settings.SECRET_KEY = "another"
    with pytest.raises(ToolError, match="enter the API key again"):
        await ask()
