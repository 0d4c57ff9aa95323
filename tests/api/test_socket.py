import json
from uuid import uuid4

import pytest
from django.utils import timezone

from chatapp.api import socket as api_socket
from chatapp.core import limits
from chatapp.models import Agent, ApiToken, Conversation
from chatapp.models.transactions import borrow
from tests.support import sockets
from tests.support.api import Api
from tests.support.model_server import Gate


async def assert_turned_away(socket, code="unauthorized", close_code=4401):
    assert (await socket.frame())["code"] == code
    with pytest.raises(sockets.Closed) as closed:
        await socket.frame()
    assert closed.value.code == close_code


async def test_a_token_may_come_in_the_first_frame(api, served):
    async with sockets.in_process("/ws/v1/", {}) as socket:
        assert await socket.request("auth", token=api.token) == {"type": "ok", "id": 1}
        assert (await socket.ask("Hi"))["status"] == "completed"
        assert (await socket.request("auth", token=api.token))["code"] == "invalid"


@pytest.mark.parametrize("header", ["Bearer wrong", "Bearer", "Basic abc", ""])
async def test_a_bad_header_is_refused(served, header):
    async with sockets.in_process("/ws/v1/", {"Authorization": header}) as socket:
        await assert_turned_away(socket)


@pytest.mark.parametrize(
    "frame",
    [
        {"type": "auth", "token": "wrong"},
        {"type": "auth", "token": 1},
        {"type": "auth"},
        {"type": "ping"},
        {"type": "send", "content": "x" * 20_000},
    ],
)
async def test_a_stranger_may_only_authenticate(served, frame):
    async with sockets.in_process("/ws/v1/", {}) as socket:
        await socket.send_raw(json.dumps(frame))
        await assert_turned_away(socket)


async def test_a_session_cookie_is_no_credential_and_silence_is_hung_up_on(
    served, owner, client, monkeypatch
):
    monkeypatch.setattr(api_socket, "AUTH_SECONDS", 0.01)
    await borrow(client.force_login, owner)
    async with sockets.in_process(
        "/ws/v1/", {"Cookie": f"sessionid={client.cookies['sessionid'].value}"}
    ) as socket:
        await assert_turned_away(socket)


async def test_a_revoked_token_fails_its_next_request(socket):
    await socket.ok("ping")
    await borrow(ApiToken.objects.update, revoked_at=timezone.now())
    await socket.send_raw('{"type": "send", "content": "Hi"}')
    await assert_turned_away(socket)


@pytest.mark.parametrize(
    ("frame", "code", "cause"),
    [
        ("{", "invalid", "Not valid JSON"),
        ("[]", "invalid", "JSON object"),
        (b"{}", "invalid", "binary"),
        pytest.param('{"a":' + "[" * 200_000, "invalid", "a: The JSON is nested", id="deep"),
        pytest.param(
            '{"a":["]\\""],"b":' + "[" * 70 + "]" * 70 + "}", "invalid", "b: The JSON", id="deep, whole"
        ),
        pytest.param("x" * (limits.REQUEST_BYTES + 1), "too_large", "16,777,216 bytes", id="oversized"),
        ({"type": "ping", "a": [0] * 100_000}, "invalid", "100,000 values"),
        ({"type": "ping", "first": 0, "second": 0}, "invalid", "first: there is no such field."),
        ({}, "invalid", "type: missing"),
        ({"type": "dance"}, "invalid", "'dance' is unknown"),
        ({"type": ["send"]}, "invalid", "type:"),
        ({"type": "send"}, "invalid", "content: the message is empty"),
        ({"type": "send", "content": 7}, "invalid", "content:"),
        ({"type": "send", "content": " \n"}, "invalid", "empty"),
        ({"type": "send", "content": "x" * 1_000_001}, "too_large", "1,000,000"),
        ({"type": "send", "content": "x", "agent": "nobody"}, "not_found", "agent named 'nobody'"),
        ({"type": "send", "content": "x", "model": "nothing"}, "not_found", "model named 'nothing'"),
        ({"type": "send", "content": "x", "conversationId": "1"}, "invalid", "conversationId"),
        ({"type": "send", "content": "x", "no_tools": "yes"}, "invalid", "no_tools"),
        ({"type": "send", "content": "x", "client_id": "x" * 201}, "invalid", "client_id"),
        ({"type": "send", "content": "x", "instructions": "x" * 100_001}, "too_large", "instructions"),
        (
            {"type": "send", "content": "x", "attachments": [{}]},
            "invalid",
            "attachments.0: content: Field required",
        ),
        ({"type": "subscribe", "conversation_id": str(uuid4())}, "not_found", "conversation"),
        ({"type": "subscribe", "conversation_id": "x", "after": -1}, "invalid", "after"),
        ({"type": "cancel", "run_id": "x"}, "not_found", "run"),
    ],
)
async def test_a_bad_frame_gets_a_named_error_and_changes_nothing(socket, frame, code, cause):
    await socket.send_raw(json.dumps(frame) if isinstance(frame, dict) else frame)
    error = await socket.frame()
    assert (error["type"], error["code"]) == ("error", code)
    assert cause in error["message"]
    await socket.ok("ping")
    assert await borrow(Conversation.objects.count) == 0


async def test_the_longest_message_is_taken_whole(api, socket):
    content = "😀" * limits.MESSAGE_CHARS
    assert (await api.snapshot(await socket.ask(content)))["messages"][0]["content"] == content


async def test_a_reply_comes_before_the_events_that_its_request_causes(socket, model):
    model.reply("Text", Gate())
    first = await socket.send("1")
    await socket.until_text("Text")
    for request in [
        {"type": "send", "content": "2", "conversation_id": first["conversation_id"]},
        {"type": "cancel", "run_id": first["run_id"]},
    ]:
        await socket.send_raw(json.dumps(request))
        assert [(await socket.frame())["type"][:7] for _ in range(2)] == ["ok", "message"]


async def test_one_socket_serves_many_conversations_and_can_leave_one(api, socket, model):
    model.reply(gate := Gate(), "Unheard.")
    left = await socket.send("1")
    await socket.until("run_started")
    await socket.ok("unsubscribe", conversation_id=left["conversation_id"])
    async with api.socket() as watcher:
        await watcher.ok("subscribe", conversation_id=left["conversation_id"], after=0)
        gate.open()
        await watcher.finished(left)
    await socket.ask("2")
    assert [event["content"] for event in socket.events if event["type"] == "message_chunk"] == ["OK."]


async def test_subscribing_with_no_cursor_gives_a_snapshot_and_then_what_follows(api, socket, model):
    model.reply("So far", gate := Gate(), " and on.")
    receipt = await socket.send("Go.")
    await socket.until_text("So far")
    async with api.socket() as late:
        await late.ok("subscribe", conversation_id=receipt["conversation_id"])
        snapshot = await late.frame()
        assert snapshot["conversation"] == await api.snapshot(receipt)
        assert snapshot["conversation"]["messages"][-1]["content"] == "So far"
        gate.open()
        following = await late.frame()
    assert (following["seq"], following["content"]) == (snapshot["seq"] + 1, " and on.")


async def test_a_cursor_from_the_future_is_refused(socket):
    turn = await socket.ask("Go.")
    refusal = await socket.request("subscribe", conversation_id=turn["conversation_id"], after=2**70)
    assert (refusal["code"], refusal["message"][:6]) == ("invalid", "after:")


async def test_past_the_limit_subscribing_is_refused_but_sending_lets_the_oldest_go(socket, monkeypatch):
    monkeypatch.setattr(limits, "SUBSCRIPTIONS", 1)
    first = await socket.ask("1")
    await socket.ask("2")
    assert (await socket.request("subscribe", conversation_id=first["conversation_id"]))[
        "code"
    ] == "rate_limited"


@pytest.mark.parametrize("who", ["teammate", "outsider"])
async def test_what_is_anothers_is_not_found(api, socket, model, teammate, outsider, who):
    model.reply("Secret", Gate())
    receipt = await socket.send("Mine.", client_id="same")
    await socket.until_text("Secret")
    other = await borrow(Api, {"teammate": teammate, "outsider": outsider}[who])
    conversation, run = {"conversation_id": receipt["conversation_id"]}, {"run_id": receipt["run_id"]}
    async with other.socket() as theirs:
        for kind, fields in [
            ("subscribe", conversation),
            ("subscribe", conversation | {"after": 10**6}),
            ("send", conversation | {"content": "Hi"}),
            ("cancel", run),
            ("retry", run),
        ]:
            assert (await theirs.request(kind, **fields))["code"] == "not_found"
        assert (await theirs.send("Theirs.", client_id="same"))["run_id"] != receipt["run_id"]
    assert (await api.snapshot(receipt))["runs"][0]["status"] == "running"


async def test_another_tenants_agent_is_not_found(socket, outsider):
    await borrow(Agent.objects.create, tenant=outsider.tenant, name="theirs")
    assert (await socket.request("send", content="Hi", agent="theirs"))["code"] == "not_found"


@pytest.mark.parametrize(
    "request_id", [[1], {}, True, "x" * 201, 10**200], ids=["list", "object", "boolean", "text", "number"]
)
async def test_an_id_that_is_no_short_scalar_is_refused_and_not_repeated(socket, request_id):
    await socket.send_raw(json.dumps({"type": "ping", "id": request_id}))
    error = await socket.frame()
    assert (error["code"], error["message"][:3], "id" in error) == ("invalid", "id:", False)
    await socket.ok("ping")


@pytest.mark.parametrize(
    ("header", "code", "close_code"),
    [
        ({"X-User-Id": "someone"}, "forbidden", 4403),
        ({"X-Tenant-Id": "other"}, "forbidden", 4403),
        ({"X-User-Id": ""}, "invalid", 4422),
        ({"X-Is-Eval": "perhaps"}, "invalid", 4422),
    ],
)
async def test_a_refused_header_closes_the_socket_whichever_way_the_token_comes(
    api, served, header, code, close_code
):
    async with api.socket(**header) as socket:
        await assert_turned_away(socket, code, close_code)
    async with sockets.in_process("/ws/v1/", header) as socket:
        await socket.send_raw(json.dumps({"type": "auth", "token": api.token}))
        await assert_turned_away(socket, code, close_code)
