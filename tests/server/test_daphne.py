"""What only a real server shows: frame and body sizes, slow readers, and event streams."""

import asyncio
import io
import json
from unittest.mock import Mock

import aiohttp
import psutil
import pytest
from twisted.internet.testing import StringTransport

from chatapp import service
from chatapp.asgi import application
from chatapp.core import limits
from chatapp.server import bodies, daphne
from tests.support import frames, sockets
from tests.support.model_server import Gate, ScriptedModel
from tests.support.server import Installation
from tests.support.streams import Stream


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    model = ScriptedModel()
    with Installation(tmp_path_factory.mktemp("server") / "data", model) as installation:
        installation.model = model
        installation.token = installation.add_user("owner")
        yield installation.start()
    model.close()


@pytest.fixture
async def client(server):
    async with sockets.over_tcp(server.url, server.token) as socket:
        yield socket


@pytest.fixture
async def http(server):
    async with aiohttp.ClientSession(
        f"{server.url}/api/v1/", headers=sockets.bearer(server.token)
    ) as session:
        yield session


# First, because indexing a later test's long message would count towards its memory.
async def test_large_files_pass_in_blocks_and_one_past_the_limit_is_named(server, http):
    collection = await (await http.post("collections", json={"name": "large"})).json()
    url, process = f"collections/{collection['id']}/documents", psutil.Process(server.process.pid)
    content, held = bytes(range(256)) * (limits.FILE_BYTES // 256), []

    async def watch():
        while True:
            held.append(process.memory_info().rss)
            await asyncio.sleep(0.01)

    async def upload(data):
        form = aiohttp.FormData()
        form.add_field("file", io.BytesIO(data), filename="big.dat")
        return await (await http.post(url, data=form)).json()

    await upload(b"small")
    watching = asyncio.create_task(watch())
    assert (await upload(content + b"x"))["error"]["message"] == "big.dat: The file is larger than 50 MB."
    [item] = (await upload(content))["items"]
    assert await (await http.get(f"{url}/{item['id']}/file")).read() == content
    assert "an upload 100 MB" in (await upload(content * 2))["error"]["message"]
    watching.cancel()
    assert max(held) - held[0] < limits.FILE_BYTES / 2


def test_the_postgresql_driver_is_loaded_only_for_postgresql(server):
    loaded = any("psycopg" in mapped.path for mapped in psutil.Process(server.process.pid).memory_maps())
    assert loaded == ("CHATAPP_DATABASE_URL" in server.env)


async def test_the_longest_message_fits_a_frame_and_a_larger_frame_is_answered(client):
    await client.ask("😀" * limits.MESSAGE_CHARS)
    assert len(client.events[0]["message"]["content"]) == limits.MESSAGE_CHARS
    await client.send_raw(json.dumps({"type": "send", "content": "x" * limits.REQUEST_BYTES}))
    assert (await client.frame())["code"] == "too_large"
    await client.ok("ping")


async def test_a_body_past_the_limit_is_refused(http):
    async def body():
        for _ in range(17):
            yield b" " * 2**20

    response = await http.post("conversations", data=body())
    assert (response.status, (await response.json())["error"]["code"]) == (413, "too_large")


@pytest.mark.parametrize(
    ("path", "length", "answer"),
    [
        ("/api/v1/conversations", limits.REQUEST_BYTES + 1, b"413"),
        ("/api/v1/conversations?/documents", limits.REQUEST_BYTES + 1, b"413"),
        ("/api/v1/collections/x/documents?a=b", limits.UPLOAD_BYTES, b"100"),
        ("/c/x/attachments/", limits.UPLOAD_BYTES, b"100"),
        ("/admin/chatapp/document/add/", limits.UPLOAD_BYTES, b"100"),
        ("/api/v1/collections/x/documents", limits.UPLOAD_BYTES + 1, b"413"),
    ],
)
async def test_a_stated_length_is_judged_before_any_body_is_sent(server, path, length, answer):
    reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\nExpect: 100-continue"
    writer.write(f"{head}\r\n\r\n".encode())
    assert (await reader.readline()).split()[1] == answer
    writer.close()


async def test_a_flood_of_requests_is_answered_in_order(client):
    for number in range(3000):
        await client.send_raw(json.dumps({"type": "ping", "id": number}))
    assert [(await client.frame())["id"] for _ in range(3000)] == list(range(3000))


async def test_a_reader_that_falls_far_behind_holds_up_no_one_and_misses_nothing(server, client):
    first = await client.ask("Go.")
    async with sockets.over_tcp(server.url, server.token) as slow:
        await slow.ok("subscribe", conversation_id=first["conversation_id"], after=0)
        for _ in range(6):
            server.model.reply(*["x" * 10_000] * 95)
            last = await client.ask("More.", first)
        await slow.finished(last)
    assert slow.events == client.events


class Stuck:
    """The transport of a client that reads nothing."""

    dataBuffer, offset, _tempDataLen, disconnected = b"", 0, 2 * daphne.UNSENT_BYTES, False

    def abortConnection(self):
        self.disconnected = True


async def test_a_stop_does_not_wait_for_a_stalled_event_stream(api, served, monkeypatch):
    monkeypatch.setattr(daphne, "STALL_SECONDS", 1.0)
    stopping = daphne.Server(application, None, on_start=None, on_stop=lambda: asyncio.sleep(0))
    protocol, stalled = Mock(transport=None), asyncio.Event()
    created = (await api.acall("POST", "conversations")).json()

    async def send(message):
        if message.get("body", b"").startswith(b"id:"):
            protocol.transport = Stuck()
            stalled.set()
        await stopping.handle_reply(protocol, message)

    scope = {
        "type": "http",
        "method": "GET",
        "path": f"/api/v1/conversations/{created['id']}/events",
        "query_string": b"",
        "headers": [(b"authorization", f"Bearer {api.token}".encode())],
    }
    stream = asyncio.create_task(application(scope, asyncio.Queue().get, send))
    stopping.connections = {protocol: {"application_instance": stream}}
    await asyncio.wait_for(stalled.wait(), sockets.PATIENCE)
    await stopping._shut_down()
    assert stream.cancelled()
    assert not protocol.transport.disconnected  # As it would be, had the stop waited for it.


async def test_during_a_stop_all_but_a_probe_is_turned_away(served):
    sent = []

    async def send(message):
        sent.append(message)

    async def stop_and_ask():
        await service.stop()
        for kind, path in [("http", "/api/v1/agents"), ("http", "/healthz"), ("websocket", "/ws/v1/")]:
            scope = {"type": kind, "method": "GET", "path": path, "headers": []}
            await stopping.application(scope, asyncio.Queue().get, send)

    stopping = daphne.Server(application, None, on_start=None, on_stop=stop_and_ask)
    stopping.connections = {}
    await stopping._shut_down()
    assert [message["status"] for message in sent if "status" in message] == [503, 200]
    assert (sent[-1]["type"], service._current) == ("websocket.close", None)


async def test_a_reader_that_has_stopped_is_dropped(monkeypatch):
    monkeypatch.setattr(daphne, "STALL_SECONDS", 0.01)
    await daphne._drain(transport := Stuck(), transport._tempDataLen)
    assert transport.disconnected


def stream_of(response):
    return Stream(response.content.readany)


async def test_server_sent_events_are_the_sockets_events_and_resume(server, client, http):
    server.model.reply("One", gate := Gate(), " two")
    receipt = await client.send("Go.")
    path = f"conversations/{receipt['conversation_id']}/events"
    async with http.get(path, params={"after": 0}) as response:
        assert response.content_type == "text/event-stream"
        seen = await stream_of(response).until("message_chunk")
    gate.open()
    async with http.get(
        path, params={"after": 0}, headers={"Last-Event-ID": str(seen[-1]["seq"])}
    ) as response:
        seen += await stream_of(response).until("run_finished")
    await client.finished(receipt)
    assert seen == client.events

    async with http.get(path) as response:
        await (stream := stream_of(response)).until("snapshot")
        await http.delete(f"conversations/{receipt['conversation_id']}")
        await stream.until("conversation_deleted")
        assert await response.read() == b""


async def test_server_sent_events_are_refused_like_any_route(server, client, http):
    path = f"conversations/{(await client.ask('Secret'))['conversation_id']}/events"
    outsider = server.add_user("outsider", "--tenant", "other", "--staff")
    assert (await http.get(path, headers=sockets.bearer("wrong"))).status == 401
    assert (await http.get(path, headers=sockets.bearer(outsider))).status == 404
    assert (await http.get(path, params={"after": "-1"})).status == 422
    assert (await http.post(path)).status == 405
    for header in ({"X-User-Id": ""}, {"X-Is-Eval": "maybe"}):
        assert (await http.get(path, headers=header)).status == 422


async def test_a_blank_user_id_survives_the_way_through_the_server(server, http):
    blank = {"X-User-Id": ""}
    assert (await http.get("conversations", headers=blank)).status == 422
    async with http.ws_connect(f"{server.url}/ws/v1/", headers=blank) as socket:
        assert frames.received(await socket.receive_str(timeout=sockets.PATIENCE))["code"] == "invalid"


def test_long_bodies_share_a_bound_on_disk_and_give_it_back(monkeypatch):
    monkeypatch.setattr(bodies, "ARRIVING_BYTES", 3 * bodies.BLOCK_BYTES)
    factory = daphne._HTTPFactory(Mock())
    head = f"POST /api/v1/imports HTTP/1.1\r\nHost: localhost\r\nContent-Length: {2**30}\r\n\r\n"

    def begin():
        channel, line = factory.buildProtocol(None), StringTransport()
        channel.makeConnection(line)
        channel.dataReceived(head.encode() + bytes(2 * bodies.BLOCK_BYTES))
        return channel, line.value()

    first, answer = begin()
    assert answer == b""
    second, answer = begin()
    assert answer.startswith(b"HTTP/1.1 503")
    first.connectionLost(None)
    third, answer = begin()
    assert answer == b""
    for channel in (second, third):
        channel.connectionLost(None)
