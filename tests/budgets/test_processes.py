"""Real servers, really killed."""

import asyncio
from collections import Counter
from contextlib import AsyncExitStack

import aiohttp
import pytest

from tests.support import sockets
from tests.support.model_server import Gate


@pytest.fixture
def server(install, model):
    with install(model) as installation:
        agents = installation.cwd / "agents.yaml"
        agents.write_text("name: assistant\ninstructions: a\ntools: []\n---\nname: brief\nmax_tokens: 5\n")
        installation.token = installation.add_user("owner", agents=agents)
        installation.run("setbudget", "--user", "owner", "--tokens", 150, "--per", "day")
        yield installation.start()


async def test_kill_9_releases_the_reservation_and_enters_the_call(server, model):
    model.reply("Half", Gate())
    async with sockets.over_tcp(server.url, server.token) as socket:
        receipt = await socket.send("Go.")
        await socket.until_text("Half")
        server.kill()
    server.start()
    async with sockets.over_tcp(server.url, server.token) as socket:
        await socket.ok("subscribe", conversation_id=receipt["conversation_id"], after=0)
        assert (await socket.finished(receipt))["status"] == "completed"
    async with aiohttp.ClientSession(headers=sockets.bearer(server.token)) as http:
        total = (await (await http.get(f"{server.url}/api/v1/account/usage")).json())["total"]
    assert (total["runs"], total["input_tokens"] > 10, total["estimated"]) == (1, True, True)


async def test_two_servers_share_a_budget_for_10_among_50_runs(postgres_server, request, install, model):
    if not postgres_server:
        pytest.skip("Only PostgreSQL serves several processes.")
    first = request.getfixturevalue("server")
    model.respond = lambda body: [gate, "OK."]
    gate = Gate()
    with install(model, CHATAPP_DATABASE_URL=first.env["CHATAPP_DATABASE_URL"]) as second:
        async with AsyncExitStack() as stack:
            urls = [first.url, second.start().url]
            lines = [await stack.enter_async_context(sockets.over_tcp(url, first.token)) for url in urls]

            async def send(socket):
                return [await socket.send("Go on, then.", agent="brief") for _ in range(25)]

            await asyncio.gather(*map(send, lines))
            gate.open()
            ends = [await socket.until("run_finished") for socket in lines for _ in range(25)]
    outcomes = Counter(end["error"]["code"] if end["error"] else end["status"] for end in ends)
    assert 9 <= outcomes["completed"] == 50 - outcomes["over_budget"] <= 11
