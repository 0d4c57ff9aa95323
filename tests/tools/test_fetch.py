"""`fetch_url`. Every address here is that of a server which the test has started on loopback."""

import gzip
import socket
import zlib
from contextlib import closing

import pytest
from yarl import URL

from chatapp.core import http
from chatapp.core.errors import Invalid
from chatapp.engine.context import RunContext
from chatapp.engine.tool import ToolError
from chatapp.models import AllowedHost
from chatapp.models.transactions import borrow
from chatapp.tools.web import fetch, fetch_url, hosts
from tests.support.pdfs import pdf
from tests.support.site import Site


@pytest.fixture(autouse=True)
def _names(monkeypatch):
    """Stands in for DNS: wiki.test is this machine, and no other name exists."""
    resolve = socket.getaddrinfo

    def getaddrinfo(host, port, family=0, type=0, proto=0, flags=0):
        host = "127.0.0.1" if host == "wiki.test" else host
        return resolve(host, port, 0, type, proto, socket.AI_NUMERICHOST)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)


@pytest.fixture
def get(transactional_db, owner, site):
    """Fetches as the owner, whose tenant may read `site`."""
    AllowedHost.objects.create(tenant=owner.tenant, host=site.host)

    async def call(url, user=owner, **more):
        return await fetch_url.call({"url": url, **more}, RunContext(tenant_id=user.tenant_id))

    return call


@pytest.fixture
def forbidden():
    with closing(Site()) as other:
        other.serve("/", "hush")
        yield other


async def test_a_page_is_read_at_the_end_of_its_redirects(get, site):
    site.serve("/old", "", status=301, headers={"Location": "new/a b", "Set-Cookie": "a=1"})
    page = "<h1>Größe</h1><a href=c>C</a>".encode("cp1252")
    site.serve("/new/a b", page, "text/html; charset=latin1", headers={"Policy": "x" * 20_000})
    assert await get(f" <{site.url}/old#part> ") == (
        f"Address: {site.url}/new/a%20b\n\n# Größe\n\n[C]({site.url}/new/c)"
    )
    assert "Cookie" not in site.requests[1][1]


async def test_a_pdf_is_read(get, site):
    assert (await get(site.serve("/a b", pdf("Hello"), "application/pdf"))).endswith("[Page 1]\nHello")


@pytest.mark.parametrize(("encoding", "compress"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
async def test_compressed_json_is_read(get, site, encoding, compress):
    url = site.serve("/", compress(b'{"a": 1}'), "application/json", headers={"Content-Encoding": encoding})
    assert (await get(url)).endswith('{"a": 1}')


async def test_a_long_text_comes_in_parts(get, site):
    url = site.serve("/", "a" * 20_000 + "b" * 20_000)
    assert (
        await get(url) == f"Address: {url}\n\n{'a' * 20_000}\n\n[There is more: call again with start=20000.]"
    )
    assert await get(url, start=20_000) == f"Address: {url}\n\n{'b' * 20_000}"
    for start, cause in [(40_000, "it has 40,000 characters"), (10**30, "Only the first"), (-1, "start")]:
        with pytest.raises(ToolError, match=cause):
            await get(url, start=start)


@pytest.mark.parametrize("host", ["127.0.0.1", "wiki.test", "[::ffff:127.0.0.1]", "127.1", "2130706433"])
async def test_a_private_host_is_refused_directly_and_after_a_redirect(get, site, forbidden, host):
    target = f"http://{host}:{forbidden.port}/"
    with pytest.raises(ToolError, match=r"private or local|not a valid host"):
        await get(target)
    with pytest.raises(ToolError, match=r"redirects, but .* private or local|not a valid host"):
        await get(site.serve("/", "", status=302, headers={"Location": target}))
    assert forbidden.requests == []


async def test_a_host_is_allowed_by_its_name_and_for_its_tenant(get, site, outsider):
    url = site.serve("/", "Hello")
    named = f"http://WIKI.test:{site.port}/"
    for refused in [get(url, outsider), get(named)]:
        with pytest.raises(ToolError, match="private or local"):
            await refused
    assert site.requests == []
    await borrow(AllowedHost.objects.create, host=f"wiki.test:{site.port}")
    assert (await get(named, outsider)).endswith("Hello")


async def test_a_public_host_needs_no_leave(get, site, outsider, monkeypatch):
    monkeypatch.setattr(http, "is_public", lambda address: address == "127.0.0.1")
    assert (await get(site.serve("/", "Hello"), outsider)).endswith("Hello")


@pytest.mark.parametrize(
    ("typed", "address", "covered"),
    [
        ("wiki.test", "http://wiki.test/a", True),
        ("Wiki.Test.", "https://wiki.test:443/", True),
        ("wiki.test", "https://wiki.test./", True),
        ("https://wiki.test/", "http://wiki.test/", True),
        ("wiki.test:443", "https://wiki.test/", True),
        ("bücher.test:81", "http://BÜCHER.test:81/", True),
        ("[0::1]:81", "http://[::1]:81/", True),
        ("wiki.test", "http://wiki.test:81/", False),
        ("wiki.test", "http://wiki.test:443/", False),
        ("wiki.test:80", "https://wiki.test/", False),
        ("wiki.test:81", "http://wiki.test/", False),
        ("wiki.test", "http://a.wiki.test/", False),
        ("wiki.test", "http://wiki.test.other.test/", False),
    ],
)
def test_an_allowed_host_covers_exactly_itself(typed, address, covered):
    assert hosts.covers({hosts.normalise(typed)}, URL(address)) is covered


@pytest.mark.parametrize(
    "typed", ["*.test", "a.test,b.test", "10.0.0.0/8", "a.test/wiki", "me:pw@a.test", "a:x"]
)
def test_what_is_not_one_host_cannot_be_allowed(typed):
    with pytest.raises(Invalid):
        hosts.normalise(typed)


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        ({"status": 404}, "answered 404 Not Found"),
        ({"status": 599}, r"answered 599\.$"),
        ({"status": 302}, "answered 302 Found"),
        ({"status": 302, "headers": {"Location": "/"}}, "more than 10 times"),
        ({"status": 302, "headers": {"Location": "file:///absent"}}, "redirects.*must start with http"),
        ({"status": 302, "headers": {"Location": "http://["}}, "redirects to a malformed"),
        ({"headers": {"Content-Length": str(2**40)}}, "larger than 16 MiB"),
        ({"headers": {"Content-Length": "100"}}, "incomplete or malformed"),
        ({"headers": {"Content-Encoding": "gzip"}}, "incomplete or malformed"),
        ({"headers": {"Policy": "x" * 40_000}}, "incomplete or malformed"),
        ({"content_type": "text/html"}, "may need JavaScript"),
    ],
)
async def test_a_bad_response_is_named(get, site, page, cause):
    with pytest.raises(ToolError, match=cause):
        await get(site.serve("/", "<script>draw()</script>", **page))


async def test_a_compressed_body_is_measured_as_it_unfolds(get, site):
    url = site.serve("/", gzip.compress(bytes(2**20)) * 500, headers={"Content-Encoding": "gzip"})
    with pytest.raises(ToolError, match="larger than 16 MiB"):
        await get(url)


async def test_a_page_that_never_ends_is_given_up(get, site, monkeypatch):
    monkeypatch.setattr(fetch, "SECONDS", 0.2)
    with pytest.raises(ToolError, match="did not arrive within"):
        await get(site.stall("/"))


async def test_a_bad_address_or_connection_is_named(get, site):
    site.pages["/"] = lambda handler: None
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{deaf.getsockname()[1]}"
        await borrow(AllowedHost.objects.create, host=host)
        for url, cause in [
            ("", "must start with http"),
            ("what is a bolt", "must start with http"),
            ("file:///absent", "must start with http"),
            (f"http://me:pw@{site.host}/", "user name or password"),
            (f"{site.url}/\ud800", "control character"),
            ("unknown.test/a", "unknown.test was not found"),
            (f"http://{host}/", "could not be reached: Connection refused"),
            (f"https://{site.host}/", "secure connection"),
            (site.url, "closed the connection"),
        ]:
            with pytest.raises(ToolError, match=cause):
                await get(url)
