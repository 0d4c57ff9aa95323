"""What any request, frame or connection may hold."""

import asyncio
import json
import socket as tcp

import aiohttp
import pytest
from psycopg_pool import ConnectionPool, PoolTimeout

from chatapp import models
from chatapp.accounts import tokens
from chatapp.core import outages
from tests.limits.server import PATIENCE, until
from tests.limits.table import case, trial, trials
from tests.support import sockets

JSON = {"Content-Type": "application/json"}


@trial("a request's body", "core.limits.REQUEST_BYTES")
def test_a_body(door, most):
    door.ok("POST", "conversations", data=b"{}".ljust(most), headers=JSON)
    door.refuses("POST", "conversations", data=b"{}".ljust(most + 1), headers=JSON)
    door.refuses("POST", "conversations", data=iter([b"{}".ljust(most), b" "]), headers=JSON)


def connect(door, sent):
    line = tcp.create_connection(("127.0.0.1", door.server.port), PATIENCE)
    line.sendall(sent.encode())
    return line


@trial("a request's address and headers", 2**14, 500)
def test_headers(door, row):
    def status(headers):
        with connect(door, f"GET /healthz HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n") as line:
            return line.recv(12)[9:]

    size, count = row.values
    assert [status(f"A: {'a' * (size - spare)}\r\n") for spare in (100, 10)] == [b"200", b"400"]
    assert [status("A: a\r\n" * more) for more in (count - 1, count)] == [b"200", b"400"]


@trial("silence in the middle of a request", 60)
def test_a_request_that_never_ends(door, most):
    with (
        door.unchanged(),
        connect(door, "POST /api/v1/imports HTTP/1.1\r\nContent-Length: 9\r\n\r\n{") as line,
    ):
        door.server.skip(most + 1)
        assert line.recv(1) == b""


@trial("query parameters", 1000)
def test_query_parameters(door, most):
    door.ok("GET", "conversations", params=[("limit", 1)] * most)
    door.refuses("GET", "conversations", params=[("limit", 1)] * (most + 1))


def with_tool(parameters):
    return {"content": "Go.", "wait": True, "tools": [{"name": "a", "parameters": parameters}]}


@trial("nesting of JSON, in a request, a frame or a call's arguments", "core.limits.JSON_DEPTH")
def test_nesting(door, most):
    def nested(levels):
        return json.loads("[" * levels + "0" + "]" * levels)

    door.ok("POST", "messages", with_tool({"x": nested(most - 4)}))
    door.refuses("POST", "messages", with_tool({"x": nested(most - 3)}))
    door.failed(door.call("calculate", expression=nested(most)))


@trial("values in such JSON", "core.jsontext.MOST_VALUES")
def test_values(door, most):
    door.ok("POST", "messages", with_tool({"x": [0] * (most - 8)}))
    door.refuses("POST", "messages", with_tool({"x": [0] * (most - 7)}))
    door.failed(door.call("calculate", expression=[0] * (most - 1)))


@trial("`X-User-Id`", "core.limits.NAME_CHARS")
def test_an_external_id(door, most):
    service = sockets.bearer(tokens.issue(door.user, is_service=True)[1])
    door.ok("GET", "conversations", headers=service | {"X-User-Id": "x" * most})
    door.refuses("GET", "conversations", headers=service | {"X-User-Id": "x" * (most + 1)})


@trials(
    "path",
    case("a page of a list", ["api.paging.MOST_PER_PAGE"], "collections?limit="),
    case("a page of hits in messages", ["conversations.search.hits.MOST_PER_PAGE"], "search?q=a&limit="),
    case("a report of usage", ["accounts.usage.MOST_DAYS"], "account/usage?days="),
)
def test_a_number_in_a_query(door, most, path):
    door.ok("GET", f"{path}{most}")
    door.refuses("GET", f"{path}{most + 1}")


@trial("waiting for a run in one request", "api.waiting.MOST_SECONDS")
def test_waiting(door, most):
    receipt, gate = door.held()
    path = f"runs/{receipt['run_id']}?wait=true&wait_seconds="
    door.refuses("GET", f"{path}{most + 1}")
    assert door.api("GET", f"{path}0.01").status_code == 202
    gate.open()
    assert door.ok("GET", f"{path}{most}")["answer"] == "So"


@trial("a websocket's frame", "core.limits.REQUEST_BYTES", "server.daphne.FRAME_BYTES")
def test_a_frame(door, row):
    answered, read = row.values

    async def talk(socket):
        await socket.send_raw('{"type": "ping"}'.ljust(answered))
        assert (await socket.frame())["type"] == "ok"
        for size in (answered + 1, read):
            await socket.send_raw('{"type": "ping"}'.ljust(size))
            error = await socket.frame()
            row.hears(error["message"], error["code"])
        with pytest.raises((sockets.Closed, ConnectionError)):  # noqa: PT012 - either step may notice.
            await socket.send_raw(" " * (read + 1))
            await socket.frame()

    door.on_socket(talk)


@trial("a frame's `id`", "core.limits.NAME_CHARS")
def test_a_frames_id(door, row, most):
    async def talk(socket):
        for size in (most, most + 1):
            await socket.send_raw(json.dumps({"type": "ping", "id": "x" * size}))
        return await socket.frame(), await socket.frame()

    reply, error = door.on_socket(talk)
    assert reply["id"] == "x" * most
    row.hears(error["message"], error["code"])


@trial("a socket without a token", "api.socket.AUTH_SECONDS", "api.socket._STRANGERS_FRAME_CHARS")
def test_a_stranger(door, row):
    seconds, chars = row.values
    auth = json.dumps({"type": "auth", "token": door.token})

    async def greet(first):
        async with aiohttp.ClientSession() as http, http.ws_connect(f"{door.server.url}/ws/v1/") as socket:
            await (socket.send_str(first) if first else asyncio.to_thread(door.server.skip, seconds + 1))
            reply = await socket.receive_json(timeout=PATIENCE)
            if reply["type"] == "error":
                row.hears(reply["message"], reply["code"])
                assert (await socket.receive(PATIENCE)).data == 4401
            return reply["type"]

    firsts = [auth.ljust(chars), auth.ljust(chars + 1), None]
    assert [asyncio.run(greet(first)) for first in firsts] == ["ok", "error", "error"]


@trial("a socket's subscriptions", "core.limits.SUBSCRIPTIONS")
def test_subscriptions(door, row, most):
    owned = (models.Conversation(tenant=door.tenant, user=door.user) for _ in range(most + 1))
    *ids, last = (str(each.pk) for each in models.Conversation.objects.bulk_create(owned))

    async def talk(socket):
        for each in ids:
            await socket.send_raw(json.dumps({"type": "subscribe", "conversation_id": each, "after": 0}))
        assert {(await socket.frame())["type"] for _ in ids} == {"ok"}
        error = await socket.request("subscribe", conversation_id=last)
        row.hears(error["message"], error["code"])
        assert (await socket.ask("Go."))["status"] == "completed"
        assert (await socket.request("subscribe", conversation_id=ids[0]))["code"] == "rate_limited"

    door.on_socket(talk)


@trial("a client that reads nothing", "server.daphne.STALL_SECONDS", "server.daphne.UNSENT_BYTES")
def test_a_reader_that_has_stopped(door, most):
    conversation = door.ok("POST", "conversations")["id"]
    # Enough to fill the system's buffers as well.
    frame = json.dumps({"type": "filler", "text": "x" * 2**20})
    models.Event.objects.bulk_create(
        models.Event(conversation_id=conversation, seq=seq, frame=frame) for seq in range(1, 25)
    )
    models.Conversation.objects.filter(pk=conversation).update(seq=24)
    path = f"/api/v1/conversations/{conversation}/events"
    with connect(
        door, f"GET {path}?after=0 HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {door.token}\r\n\r\n"
    ) as line:
        assert line.recv(12) == b"HTTP/1.1 200"
        until(lambda: door.server.skip(most + 1) or line.getsockopt(tcp.SOL_SOCKET, tcp.SO_ERROR))
    with door.api("GET", f"{path}?after=23", stream=True) as resumed:
        assert next(each for each in resumed.iter_lines() if each.startswith(b"id:")) == b"id: 24"


def test_a_wait_for_a_connection_ends_as_unavailable(tmp_path):
    with ConnectionPool(f"host={tmp_path}") as pool, pytest.raises(PoolTimeout) as raised:
        pool.getconn(timeout=0.01)
    assert outages.cause_of(raised.value).code == "unavailable"
