"""What a process tells the others of a cluster, and what it makes of their word, with no poll to help."""

import asyncio
import json
from contextlib import aclosing
from uuid import UUID, uuid4

import pytest

from chatapp.accounts import revocation
from chatapp.events import hub, lists
from chatapp.events import relay as relaying
from chatapp.events.relay import EVERYONE, relay
from chatapp.models import ApiToken, Conversation, Run
from chatapp.models.transactions import borrow
from chatapp.runs import dispatch
from tests.support.model_server import Gate


@pytest.fixture
async def linked(monkeypatch):
    for module in (hub, lists, revocation):
        monkeypatch.setattr(module, "POLL_SECONDS", 3600)
    with relay.carried():
        yield


async def test_events_stops_and_changes_are_told(linked, served, socket, api):
    served.reply(gate := Gate(), "Half", Gate())
    receipt = await socket.send("Hi")
    conversation, run = UUID(receipt["conversation_id"]), UUID(receipt["run_id"])
    await socket.until("run_started")
    relay.receive("other", [["watch", conversation.bytes]])
    missed = len(socket.events)
    gate.open()
    await socket.until_text("Half")
    await socket.ok("cancel", run_id=receipt["run_id"])
    await socket.finished(receipt)
    await api.acall("DELETE", f"conversations/{conversation}")
    await borrow(revocation.announce)

    said = relay.take()
    position, *entries, deletion = [each for _, news in said["other"] for each in news]
    assert (position, deletion) == ((conversation.bytes, missed, None), (conversation.bytes, None, None))
    assert [json.loads(each[2]) for each in sorted(entries)] == socket.events[missed:]
    for word in [("watch", conversation.bytes), ("runs", conversation.hex, run.hex), ("credentials",)]:
        assert word in said[EVERYONE]
    assert ("lists", [api.user.pk]) in said[EVERYONE]


async def test_another_process_is_heard(linked, served, socket, monkeypatch):
    conversation = UUID((await socket.ask("Hi"))["conversation_id"])
    seq = (await borrow(Conversation.objects.get)).seq
    async with aclosing(hub.hub.follow(conversation, seq)) as batches:
        coming = asyncio.ensure_future(anext(batches))
        await socket.ok("unsubscribe", conversation_id=str(conversation))
        relay.receive("other", [["news", [[conversation.bytes, seq + 1, "a frame"]]]])
        assert [entry.frame for entry in await coming] == ["a frame"]

    heard, run = [], await borrow(Run.objects.get)
    monkeypatch.setattr(dispatch, "_listener", lambda *news: heard.append(news))
    relay.receive("other", [["runs", conversation.hex, run.id.hex]])
    assert heard == [(conversation, run.id)]

    await borrow(ApiToken.objects.update, revoked_at=run.created_at)
    relay.receive("other", [["credentials"]])
    await socket.until("error", code="unauthorized")


async def test_what_waits_for_a_slow_redis_is_bounded():
    relay, watched = relaying.Relay(), uuid4()
    with relay.carried():
        relay.receive("server", [["watch", watched.bytes]])
        for seq in range(1000):
            relay.forward([(watched, seq, "x" * relaying.FRAME_CHARS)])
        assert 0 < len(relay.take()["server"]) <= relaying.UNSENT_CHARS // relaying.FRAME_CHARS + 1


async def test_a_process_that_has_fallen_silent_is_sent_no_more(monkeypatch):
    monkeypatch.setattr(relaying, "FORGET_SECONDS", 0)
    relay, watched = relaying.Relay(), uuid4()
    with relay.carried():
        relay.receive("server", [["watch", watched.bytes]])
        relay.beat()
        relay.forward([(watched, 1, "text")])
        assert "server" not in relay.take()
