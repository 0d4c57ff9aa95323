"""The list's subscription, server-sent events, and readers that are slow."""

import asyncio
import weakref
from contextlib import AsyncExitStack

import pytest

from chatapp.api import feed, sse
from chatapp.api.socket import ApiSocket
from chatapp.conversations import listing
from chatapp.events import replay
from chatapp.events.hub import hub
from chatapp.models.transactions import borrow
from chatapp.sockets import outbox
from tests.support import sockets, streams
from tests.support.api import Api


@pytest.fixture(autouse=True)
def restless(monkeypatch):
    monkeypatch.setattr(listing, "REST_SECONDS", 0)


def events_of(api, turn, query="", **headers):
    path = f"/api/v1/conversations/{turn['conversation_id']}/events{query}"
    return streams.in_process(path, sockets.bearer(api.token) | headers)


async def test_the_list_comes_whole_and_then_as_it_changes(api, socket):
    first = (await api.acall("POST", "conversations", {"title": "First"})).json()["id"]
    await socket.ok("subscribe_list")
    whole = await socket.frame()
    assert whole == {"type": "list_snapshot", **(await api.acall("GET", "sidebar")).json()}
    assert [item["id"] for item in whole["recent"]["items"]] == [first]

    await api.acall("PATCH", f"conversations/{first}", {"title": "Renamed"})
    while [item["title"] for item in (await socket.until("list_changed"))["changed"]] != ["Renamed"]:
        pass
    await api.acall("DELETE", f"conversations/{first}")
    await socket.until("list_changed", changed=[], deleted=[first])


async def test_the_list_is_followed_once_and_can_be_left(api, socket):
    for _ in range(2):
        await socket.ok("subscribe_list")
        await socket.until("list_snapshot")
    await socket.ok("unsubscribe_list")
    async with api.socket() as witness:
        await witness.ok("subscribe_list")
        await witness.until("list_snapshot")
        await api.acall("POST", "conversations")
        await witness.until("list_changed")
    await socket.ok("ping")
    assert [frame["type"] for frame in socket.events] == ["list_snapshot"] * 2


async def test_a_list_holds_nothing_of_anothers_and_no_evaluation(served, owner, teammate, outsider):
    service = await borrow(Api, owner, service=True)
    async with service.socket(X_User_Id="ada") as ada:
        await ada.ok("subscribe_list")
        await ada.until("list_snapshot")
        for other in (service, await borrow(Api, teammate), await borrow(Api, outsider)):
            await other.acall("POST", "conversations")
        await service.acall("POST", "conversations", X_User_Id="bob")
        await service.acall("POST", "conversations", X_User_Id="ada", X_Is_Eval="true")
        own = (await service.acall("POST", "conversations", X_User_Id="ada")).json()["id"]
        while not (changed := (await ada.until("list_changed"))["changed"]):
            pass
    assert [item["id"] for item in changed] == [own]


async def test_the_list_comes_as_server_sent_events_too(api, served):
    async with streams.in_process("/", sockets.bearer(api.token), sse.list_events) as stream:
        assert (await stream.frame())["type"] == "list_snapshot"
        created = (await api.acall("POST", "conversations")).json()
        assert (await stream.frame())["changed"][0]["id"] == created["id"]
    api.stored_token.scopes = ["chat"]
    await api.stored_token.asave()
    async with streams.in_process("/", sockets.bearer(api.token), sse.list_events) as stream:
        assert (await stream.error())["code"] == "forbidden"


async def test_a_stream_resumes_by_its_header_before_its_query_and_is_kept_alive(api, socket, monkeypatch):
    monkeypatch.setattr(sse, "KEEP_ALIVE_SECONDS", 0.01)
    turn = await socket.ask("Hi")
    async with events_of(api, turn, "?after=0", **{"Last-Event-ID": "2"}) as stream:
        assert await stream.until("run_finished") == socket.events[2:]
        assert [await stream.block() for _ in range(2)] == [": keep-alive"] * 2


@pytest.mark.parametrize("cursor", ["99", "-1", "1.5", "9" * 30, "²"])
async def test_a_stream_refuses_a_bad_cursor_by_name(api, socket, cursor):
    async with events_of(api, await socket.ask("Hi"), **{"Last-Event-ID": cursor}) as stream:
        assert (stream.status, (await stream.error())["message"][:5]) == (422, "after")


async def test_a_stream_that_fails_says_so(api, socket, monkeypatch):
    turn = await socket.ask("Hi")
    monkeypatch.setattr(feed, "_snapshot", lambda _: 1 / 0)
    async with events_of(api, turn) as stream:
        assert ((await stream.frame())["code"], await stream.frame()) == ("internal", None)


async def test_a_stream_that_is_not_read_slows_no_one_reads_no_further_and_misses_nothing(
    api, socket, monkeypatch
):
    turn, read, pages = await socket.ask("Hi"), replay.read, []
    monkeypatch.setattr(replay, "PAGE", 1)
    monkeypatch.setattr(replay, "read", lambda *where: pages.append(where) or read(*where))
    async with events_of(api, turn, "?after=0") as stream:
        await socket.ask("More.", turn)
        assert len(pages) <= 1
        assert await stream.until("run_finished") + await stream.until("run_finished") == socket.events


class Frames(list):
    """Unlike a list, it can be watched for being let go."""

    __hash__ = object.__hash__


@pytest.fixture
def held(monkeypatch):
    """The batches that sockets have read and still hold."""
    alive, original = weakref.WeakSet(), ApiSocket.feed

    async def watched(self, *where):
        async with AsyncExitStack() as stack:
            stack.push_async_callback((batches := original(self, *where)).aclose)
            async for frames, seq in batches:
                alive.add(frames := Frames(frames))
                yield outbox.Batch(frames, seq)
                del frames

    monkeypatch.setattr(ApiSocket, "feed", watched)
    return alive


@pytest.mark.parametrize("limit", ["WAITING_CHARS", "WAITING_SECONDS"])
async def test_the_subscriptions_of_a_socket_that_is_not_read_keep_only_their_cursors(
    api, socket, held, monkeypatch, limit
):
    turns = [await socket.ask("Hi") for _ in range(6)]
    (reading := asyncio.Event()).set()
    async with sockets.in_process("/ws/v1/", sockets.bearer(api.token), reading=reading) as slow:
        for turn in turns:
            await slow.ok("subscribe", conversation_id=turn["conversation_id"], after=turn["seq"])
        reading.clear()
        monkeypatch.setattr(outbox, limit, 0)
        socket.events.clear()
        for turn in turns:
            await socket.ask("More.", turn)
        await socket.ok("ping")
        # One is being written, and one waits for it. The other six subscribers are those of `socket`.
        assert len(held) <= 2
        assert sum(map(len, hub._subscribers.values())) <= 6 + 2

        reading.set()
        while len(slow.events) < len(socket.events):
            await slow.frame()
        await slow.ok("ping")
        assert len(held) == 0
    by_conversation = {"key": lambda event: event["conversation_id"]}
    assert sorted(slow.events, **by_conversation) == sorted(socket.events, **by_conversation)
