"""The proxy variables and a private authority. No name is really resolved."""

import asyncio
import os
import subprocess
import sys

import pytest
from yarl import URL

from chatapp.core.http import close_sessions
from chatapp.core.proxy import proxy_for
from chatapp.providers import catalogue
from chatapp.providers.embeddings.embedder import CannotEmbed
from chatapp.providers.embeddings.remote import RemoteEmbedder
from tests.providers.proxy import HOST, Proxy, certify
from tests.providers.vendors import MODELS, NATIVE, Vendors
from tests.providers.wire import HELLO, collect
from tests.support.server import ROOT

ADAPTERS = [*NATIVE, "groq"]


@pytest.fixture(autouse=True)
def names(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    table = {HOST: ["1.2.3.4"]}
    monkeypatch.setattr("chatapp.core.http._resolve", lambda host: table.get(host, []))
    return table


@pytest.fixture
async def proxy(vendors, monkeypatch):
    async with Proxy(URL(vendors.url).port) as running:
        monkeypatch.setenv("ALL_PROXY", f"http://me:secret@{running.address}")
        yield running


def behind(vendors, vendor, scheme="http"):
    address = URL(vendors.url_of(vendor)).with_scheme(scheme).with_host(HOST)
    return vendors.model(vendor, base_url=str(address), allow_private=False)


@pytest.mark.parametrize(
    ("variables", "url", "expected"),
    [
        ({}, "https://a.test", None),
        ({"HTTPS_PROXY": "http://p:1", "ALL_PROXY": "http://q:1"}, "https://a.test", "http://p:1"),
        ({"https_proxy": "p:1"}, "https://a.test", "http://p:1"),
        ({"HTTPS_PROXY": "http://p:1"}, "http://a.test", None),
        ({"ALL_PROXY": "p:1", "NO_PROXY": "b.test, .a.test"}, "https://x.a.test", None),
        ({"ALL_PROXY": "p:1", "NO_PROXY": "a.test"}, "https://nota.test", "http://p:1"),
        ({"ALL_PROXY": "p:1", "NO_PROXY": "a.test:8000"}, "http://a.test:8000", None),
        ({"ALL_PROXY": "p:1", "NO_PROXY": "*"}, "https://a.test", None),
        ({"ALL_PROXY": "p:1", "NO_PROXY": "x,10.0.0.0/8"}, "http://10.1.2.3", None),
        *(({"ALL_PROXY": "p:1"}, f"http://{host}:1", None) for host in ("localhost", "127.0.0.1", "[::1]")),
    ],
)
def test_the_variables_choose_the_proxy(monkeypatch, variables, url, expected):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert proxy_for(URL(url)) == (expected and URL(expected))


@pytest.mark.parametrize("vendor", ADAPTERS)
async def test_a_request_goes_through_the_proxy_with_its_password(vendors, proxy, vendor):
    assert (await collect(behind(vendors, vendor).stream(HELLO))).text == "OK."
    assert proxy.heads[0].startswith(f"POST http://{HOST}:")
    assert "Proxy-Authorization: Basic bWU6c2VjcmV0" in proxy.heads[0]


async def test_lists_of_models_and_embeddings_go_through_it_too(vendors, proxy):
    endpoint = behind(vendors, "groq").endpoint
    assert [model.name for model in await catalogue.fetch(endpoint, 30)] == [MODELS["groq"]]
    await close_sessions()
    proxy.refusal = 407
    with pytest.raises(CannotEmbed, match="proxy"):
        await RemoteEmbedder(endpoint, "small").embed(["A text."])


@pytest.mark.parametrize("vendor", ["anthropic", "groq"])
@pytest.mark.parametrize(("found", "cause"), [(["1.2.3.4", "127.0.0.1"], "private or"), ([], "not resolve")])
async def test_the_guard_judges_the_host_behind_the_proxy(vendors, proxy, names, vendor, found, cause):
    names[HOST] = found
    assert cause in (await collect(behind(vendors, vendor).stream(HELLO))).error.message
    assert proxy.heads == []


@pytest.mark.parametrize(("status", "retryable"), [(407, False), (403, False), (502, True)])
async def test_a_proxys_refusal_is_named(vendors, proxy, status, retryable):
    proxy.refusal = status
    error = (await collect(behind(vendors, "groq", "https").stream(HELLO))).error
    assert ("proxy" in error.message, f"HTTP {status}" in error.message, error.retryable) == (
        True,
        True,
        retryable,
    )


@pytest.mark.parametrize(("scheme", "cause"), [("socks5", "ALL_PROXY must be"), ("http", "behind a proxy")])
async def test_a_proxy_that_cannot_be_used_is_named_without_its_password(vendors, monkeypatch, scheme, cause):
    async with Proxy(0) as closed:
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://me:secret@{closed.address}")
    message = (await collect(behind(vendors, "groq").stream(HELLO))).error.message
    assert (cause in message, "secret" in message) == (True, False)


_ASK_EACH = """
import asyncio, sys
from chatapp.core.http import close_sessions
from tests.providers.vendors import Vendors
from tests.providers.wire import HELLO, collect

async def main(url, *vendors):
    server = Vendors.__new__(Vendors)
    server.url = url
    for vendor in vendors:
        result = await collect(server.model(vendor).stream(HELLO))
        print(result.error or result.text)
    await close_sessions()

asyncio.run(main(*sys.argv[1:]))
"""


@pytest.mark.slow
async def test_a_private_authority_is_trusted_once_it_is_named(tmp_path, monkeypatch):
    vendors = Vendors(certify(authority := tmp_path / "authority.pem"))
    async with Proxy(URL(vendors.url).port) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", f"http://me:secret@{proxy.address}")
        for vendor in ADAPTERS:
            assert (
                "SSL_CERT_FILE"
                in (await collect(behind(vendors, vendor, "https").stream(HELLO))).error.message
            )
        await close_sessions()

        monkeypatch.setenv("SSL_CERT_FILE", str(authority))  # It is read as a process starts.
        command = [sys.executable, "-c", _ASK_EACH, f"https://{HOST}", *ADAPTERS]
        result = await asyncio.to_thread(subprocess.run, command, cwd=ROOT, capture_output=True, text=True)
    vendors.close()
    assert result.stdout.splitlines() == ["OK."] * len(ADAPTERS), result.stderr
    assert all(head.startswith(f"CONNECT {HOST}:") for head in proxy.heads)
    assert not any("Proxy-Authorization" in headers for headers in vendors.headers)
