"""The guard's decisions. The only connections made are to the test's own server."""

import asyncio
import socket

import aiohttp
import pytest

from chatapp.core.addresses import is_public
from chatapp.core.errors import Forbidden, Invalid
from chatapp.core.http import PrivateAddress, check_url, close_sessions, shared_session


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """Stands in for DNS. Numbers are still read by the system's resolver, which asks nobody."""
    table, resolve = {}, socket.getaddrinfo

    def getaddrinfo(host, port, family=0, type=0, proto=0, flags=0):
        addresses = table.get(host, [host])
        return [info for a in addresses for info in resolve(a, port, 0, type, proto, socket.AI_NUMERICHOST)]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return table


@pytest.fixture(autouse=True)
async def _sessions():
    yield
    await close_sessions()


@pytest.mark.parametrize(
    "address",
    [
        *("10.0.0.1", "172.16.0.1", "192.168.1.1", "127.0.0.1", "169.254.1.1", "100.64.0.1", "0.0.0.0"),
        *("224.0.1.1", "240.0.0.1", "255.255.255.255", "192.0.0.8", "198.18.0.1"),
        *("::", "::1", "fe80::1", "fe80::1%eth0", "fd00::1", "fec0::1", "ff0e::1", "2001:db8::1"),
        *("::ffff:10.0.0.1", "::10.0.0.1", "::ffff:0:10.0.0.1", "64:ff9b::10.0.0.1", "64:ff9b:1::1"),
        *("2002:a00:1::1", "2001::1", "2130706433", "example.com", ""),
    ],
)
def test_an_address_off_the_public_internet_is_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize(
    "address", ["1.2.3.4", "172.32.0.1", "2600::1", "::ffff:1.2.3.4", "64:ff9b::1.2.3.4"]
)
def test_a_public_address_is_public_in_any_wrapping(address):
    assert is_public(address)


@pytest.mark.parametrize(
    "host",
    [
        "127.0.0.1",
        "127.1",
        "2130706433",
        "0x7f.1",
        "0177.0.0.1",
        "0",
        "①②⑦.0.0.1",
        "[::1]",
        "[fe80::1%25x]",
        "mixed.test",
    ],
)
def test_a_private_host_in_any_spelling_needs_leave(names, host):
    names["mixed.test"] = ["1.2.3.4", "10.0.0.1"]
    check_url(f"http://{host}/v1", allow_private=True)
    with pytest.raises(Forbidden, match="private or local"):
        check_url(f"http://{host}/v1", allow_private=False)


@pytest.mark.parametrize("host", ["public.test", "unknown.test", "[2600::1]:8443"])
def test_a_public_or_unknown_host_passes(names, host):
    names["public.test"] = ["1.2.3.4"]
    assert check_url(f"https://{host}/v1", allow_private=False) is None


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("", "must start with"),
        ("file:///models", "must start with"),
        ("localhost:8080/v1", "must start with"),
        ("http:///v1", "no host"),
        ("http://me:secret@a.test/", "password"),
        ("http://a.test:99999/", "malformed"),
        ("http://[::1/", "malformed"),
        ("http://a..test/", "malformed"),
        ("http://a.test/\0", "control character"),
        ("http://a.test/" + "x" * 2000, "longer than"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_a_malformed_address_is_named(url, cause):
    with pytest.raises(Invalid, match=cause):
        check_url(url, allow_private=True)


async def test_a_name_that_turns_private_after_its_check_is_refused(names, model):
    url = model.url.replace("127.0.0.1", "turncoat.test") + "/chat/completions"
    check_url(url, allow_private=False)
    names["turncoat.test"] = ["127.0.0.1", "::ffff:127.0.0.1"]
    with pytest.raises(aiohttp.ClientConnectorError) as refusal:
        await shared_session(allow_private=False).post(url, json={})
    assert isinstance(refusal.value.os_error, PrivateAddress)
    assert model.requests == []


async def test_a_guarded_request_cannot_borrow_an_allowed_connection(model):
    url = f"{model.url}/chat/completions"
    async with shared_session(allow_private=True).post(url, json={}) as response:
        await response.read()
    with pytest.raises(aiohttp.ClientConnectorError):
        await shared_session(allow_private=False).post(url, json={})
    assert len(model.requests) == 1


async def test_each_loop_has_and_closes_its_own_sessions():
    async def use_and_close():
        session = shared_session(allow_private=False)
        await close_sessions()
        return session

    ours = shared_session(allow_private=False)
    theirs = await asyncio.to_thread(asyncio.run, use_and_close())
    assert (theirs.closed, ours.closed) == (True, False)
    assert shared_session(allow_private=False) is ours
    await close_sessions()
    assert not shared_session(allow_private=False).closed
