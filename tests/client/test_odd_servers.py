"""What a real chatapp never does, from a stand-in on this machine."""

import asyncio
import socket
from contextlib import AsyncExitStack, suppress

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from chatapp.client import (
    AsyncClient,
    BadResponse,
    Invalid,
    TooLarge,
    Unauthorized,
    Unavailable,
    Unreachable,
    backoff,
    transport,
)
from chatapp.client.address import Address

OK = {"type": "ok"}


def event(seq, **more):
    return {"type": "run_waiting", "conversation_id": "c", "seq": seq, **more}


def socket_that(serve):
    async def handle(request):
        line = web.WebSocketResponse()
        await line.prepare(request)
        with suppress(ConnectionError):
            await serve(line, await line.receive_json())
        return line

    return handle


def sending(*frames):
    async def serve(line, request):
        for frame in frames:
            await (line.send_str if isinstance(frame, str) else line.send_json)(frame)

    return socket_that(serve)


@pytest.fixture
async def client_of(monkeypatch):
    monkeypatch.setattr(backoff, "FIRST_SECONDS", 0.001)
    async with AsyncExitStack() as stack:

        async def make(handler, path="", **options):
            server = await stack.enter_async_context(RawTestServer(handler, handler_cancellation=True))
            url = f"http://127.0.0.1:{server.port}{path}"
            return await stack.enter_async_context(AsyncClient(url, "secret", **options))

        yield make


async def test_frames_that_are_repeated_or_no_events_are_passed_over(client_of):
    frames = [{"type": "hello"}, OK, event(1), event(1), {"type": "news"}, event(2, type="run_dreamt")]
    chat = await client_of(sending(*frames, event(3, type="conversation_deleted")))
    assert [each.seq async for each in chat.follow("c", 0)] == [1, 2, 3]


@pytest.mark.parametrize("frame", ["<html>", "[]", "[" * 100_000, event("first")], ids=lambda f: str(f)[:9])
async def test_a_frame_that_cannot_be_read_is_an_error(client_of, frame):
    with pytest.raises(BadResponse):
        await anext((await client_of(sending(OK, frame))).follow("c"))


async def test_a_frame_past_the_limit_is_not_asked_for_again(client_of, monkeypatch):
    monkeypatch.setattr(transport, "FRAME_BYTES", 1_000)
    with pytest.raises(TooLarge):
        await anext((await client_of(sending(OK, event(1, text="x" * 1_000)))).follow("c"))


async def test_a_server_that_accepts_and_always_fails_is_given_up_with_its_own_words(client_of):
    failure = {"type": "error", "code": "unavailable", "message": "No database."}
    chat = await client_of(sending(OK, failure), patience=0.1)
    with pytest.raises(Unavailable, match="No database"):
        await anext(chat.follow("c"))


async def test_a_server_that_never_replies_is_given_up(client_of):
    async def listen(line, request):
        await line.receive()

    chat = await client_of(socket_that(listen), timeout=0.05, patience=0)
    with pytest.raises(Unreachable, match=r"no answer in 0\.05 seconds"):
        await chat.send("Hello.")


async def test_a_slow_reader_holds_the_server_back_and_misses_nothing(client_of):
    count, sent, held_back = 2_000, [], asyncio.Event()

    async def flood(line, request):
        await line.send_json(OK)
        for seq in range(1, count + 1):
            sending = asyncio.ensure_future(line.send_json(event(seq, text="x" * 50_000)))
            if not (await asyncio.wait([sending], timeout=0.2))[0]:
                held_back.set()
            await sending
            sent.append(seq)
        held_back.set()
        await line.send_json(event(count + 1, type="conversation_deleted"))
        await line.receive()

    following = (await client_of(socket_that(flood))).follow("c", 0)
    await anext(following)
    await held_back.wait()
    assert len(sent) < count / 4  # What the kernel's buffers hold, of 100 MB.
    assert [each.seq async for each in following] == list(range(2, count + 2))


@pytest.mark.parametrize("status", [302, 400, 404])
async def test_another_kind_of_site_is_named_at_once(client_of, status):
    async def page(request):
        return web.Response(status=status, text="<html>")

    chat = await client_of(page)
    for attempt in (chat.agents, lambda: chat.send("Hello.")):
        with pytest.raises(BadResponse, match=f"HTTP {status}. Is that a chatapp"):
            await attempt()


async def test_a_site_that_answers_everything_with_a_page_is_no_chatapp(client_of):
    async def page(request):
        return web.Response(text="<html>", content_type="text/html")

    chat = await client_of(page)
    for attempt in (chat.agents, lambda: chat.cancel("r"), lambda: chat.send("Hello.")):
        with pytest.raises(BadResponse):
            await attempt()


async def test_a_gateway_whose_server_is_away_is_tried_again_under_its_path(client_of):
    asked = []

    async def gateway(request):
        asked.append(request.path)
        if len(asked) % 3:
            return web.Response(status=502)
        return await sending(OK, event(1))(request) if "ws" in request.path else web.json_response({"a": 1})

    chat = await client_of(gateway, "/chat/")
    assert await chat.request("GET", "a") == {"a": 1}
    assert (await anext(chat.follow("c"))).seq == 1
    assert asked == ["/chat/api/v1/a"] * 3 + ["/chat/ws/v1/"] * 3


async def test_an_address_that_never_answered_is_given_up_soon(monkeypatch):
    monkeypatch.setattr(transport, "FIRST_CONTACT_SECONDS", 0.01)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        async with AsyncClient(url, "secret", patience=3_600) as chat:
            with pytest.raises(Unreachable, match=f"Cannot reach {url}: Connection refused"):
                await chat.send("Hello.")


async def test_pauses_grow_to_a_limit_and_differ(monkeypatch):
    pauses = []

    async def note(seconds):
        pauses.append(seconds)

    monkeypatch.setattr(backoff.asyncio, "sleep", note)
    waiting = backoff.Backoff()
    for _ in range(10):
        await waiting.pause(Unreachable("Gone."), 3_600)
    assert pauses[:5] == sorted(pauses[:5])
    assert pauses[0] <= 0.2
    assert 2.5 <= min(pauses[5:]) < max(pauses[5:]) <= 5


@pytest.mark.parametrize(
    "url", ["", "localhost:1", "ws://a", "http://", "http://a:x", "http://u:p@a", "http://[a"]
)
def test_a_wrong_url_is_refused(url):
    with pytest.raises(Invalid, match="URL must look like"):
        Address.of(url, "secret", {})


def test_a_missing_token_and_an_unfit_header_are_refused(monkeypatch):
    monkeypatch.delenv("CHATAPP_TOKEN", raising=False)
    with pytest.raises(Unauthorized, match="chatapp addtoken"):
        AsyncClient("http://chat.invalid")
    with pytest.raises(Invalid, match="X-Agent-Schema"):
        AsyncClient("http://chat.invalid", "secret", agent="a\nb")
    with pytest.raises(Invalid, match="user_id"):
        AsyncClient("http://chat.invalid", "secret", user_id="")


def test_the_proxy_variables_apply_except_to_this_machine(monkeypatch):
    monkeypatch.setenv("https_proxy", "proxy.invalid:3128")
    monkeypatch.setenv("no_proxy", "near.invalid")
    hosts = ["chat.invalid", "near.invalid", "localhost", "[::1]"]
    addresses = [Address.of(f"https://{host}", "secret", {}) for host in hosts]
    assert [address.proxy() for address in addresses] == ["http://proxy.invalid:3128", None, None, None]
    assert "secret" not in repr(addresses)
