"""A real server, really killed."""

import aiohttp
import psycopg
import pytest

from tests.support import sockets
from tests.support.model_server import Call, Gate
from tests.support.replica import replay, story
from tests.support.tools import Latch


@pytest.fixture
def server(install, model):
    with install(model, CHATAPP_TOOL_MODULES="tests.support.tools") as installation:
        agents = installation.cwd / "agents.yaml"
        agents.write_text("name: assistant\ntools: [calculate, look, pay]\n")
        installation.token = installation.add_user("owner", agents=agents)
        yield installation.start()


async def come_back(server, receipt, seen):
    """Restart, follow on from the cursor, and check all that the client has against all that is stored."""
    server.start()
    async with sockets.over_tcp(server.url, server.token) as socket:
        await socket.ok("subscribe", conversation_id=receipt["conversation_id"], after=seen[-1]["seq"])
        assert (await socket.finished(receipt))["status"] == "completed"
    async with aiohttp.ClientSession(headers=sockets.bearer(server.token)) as http:
        final = await (
            await http.get(f"{server.url}/api/v1/conversations/{receipt['conversation_id']}")
        ).json()
    assert replay(final, seen + socket.events) == final
    return final


async def read_to_the_end(socket):
    with pytest.raises(sockets.Closed):
        await socket.until("never")
    return socket.events


async def test_kill_9_in_mid_answer_loses_nothing_that_was_seen(server, model):
    model.reply("Let me check.", Call("calculate", expression="6*7"))
    model.reply(*(step for n in range(2000) for step in (f"word{n} ", 0.005)))
    model.reply("It is 42.")
    async with sockets.over_tcp(server.url, server.token) as socket:
        receipt = await socket.send("Go.")
        await socket.until_text("word40 ")
        server.kill()
        seen = await read_to_the_end(socket)

    final = await come_back(server, receipt, seen)
    shown = "".join(e["content"] for e in seen if e["type"] == "message_chunk" and e["phase"] == "post")
    _, _, _, half, whole = final["messages"]
    assert (half["status"], half["phase"], whole["content"]) == ("interrupted", "post", "It is 42.")
    assert half["content"].startswith(shown)
    assert model.requests[2]["messages"] == model.requests[1]["messages"]
    usage = final["runs"][0]["usage"]
    assert usage["estimated"]
    assert usage["input_tokens"] > 20, "the interrupted request counts beside the two that were reported"


async def test_kill_9_in_mid_tool_repeats_only_what_is_safe_and_serves_the_waiting(server, model, tmp_path):
    paid, paying, looking = (Latch(tmp_path / name) for name in ("paid", "paying", "looking"))
    paid.release()
    model.reply(
        "Now.", Call("pay", path=paid.path), Call("pay", path=paying.path), Call("look", path=looking.path)
    )
    async with sockets.over_tcp(server.url, server.token) as socket:
        first = await socket.send("Go.")
        follow_up = await socket.send("And then?", first)
        await socket.until("tool_completed")
        await paying.called()
        await looking.called()
        server.kill()
        seen = await read_to_the_end(socket)
    paying.release()
    looking.release()

    texts = [text for _, text in story(await come_back(server, follow_up, seen))]
    assert "outcome is unknown" in texts.pop(3)
    assert texts == ["Go.", "Now.", "done paid", "done looking", "OK.", "And then?", "OK."]
    assert (paid.calls, paying.calls, looking.calls) == (1, 1, 2)


async def test_sigterm_hands_a_run_over_quietly(server, model):
    model.reply("Half", Gate())
    async with sockets.over_tcp(server.url, server.token) as socket:
        receipt = await socket.send("Go.")
        await socket.until_text("Half")
        assert server.stop() == 0
        seen = await read_to_the_end(socket)
    assert [text for _, text in story(await come_back(server, receipt, seen))] == ["Go.", "Half", "OK."]
    assert "Traceback" not in "".join(server.output)


async def test_a_run_outlives_the_loss_of_every_database_connection(server, model):
    if "CHATAPP_DATABASE_URL" not in server.env:
        pytest.skip("SQLite has no connections to lose")
    model.reply("One", gate := Gate(), " two")
    async with sockets.over_tcp(server.url, server.token) as socket:
        receipt = await socket.send("Go.")
        await socket.until_text("One")
        with psycopg.connect(server.env["CHATAPP_DATABASE_URL"]) as database:
            database.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                "WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )
        gate.open()
        assert (await socket.finished(receipt))["status"] == "completed"
    assert [event["seq"] for event in socket.events] == list(range(1, len(socket.events) + 1))
