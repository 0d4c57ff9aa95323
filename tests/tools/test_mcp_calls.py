"""Calls to a real server, over both transports."""

import asyncio
import base64
import logging
import shlex
import subprocess
import sys

import psutil
import pytest

from chatapp.core import http
from chatapp.engine.context import RunContext
from chatapp.engine.messages import Image
from chatapp.engine.tool import ToolError, ToolResult
from chatapp.models import McpServer
from chatapp.tools import catalogue
from chatapp.tools.mcp import client, over_http, over_stdio, pool, servers
from chatapp.tools.mcp.secrets import seal
from tests.support.mcp_server import PNG, HttpServer, StdioServer

ANNA, BEN = RunContext(user_id=1), RunContext(user_id=2)
TOKEN = "tok-4f9a81c2"
over_each = pytest.mark.parametrize("lab", ["stdio", "/mcp", "/sessions"], indirect=True)


class Lab:
    """A server's row, unsaved: calling a tool needs no database."""

    def __init__(self, server, path="/mcp", secrets=None, **fields):
        self.server = server
        address = {"url": server.origin + path} if isinstance(server, HttpServer) else {}
        fields = server.fields() | address | fields
        self.row = McpServer(pk=1, name="lab", encrypted_secrets=seal(secrets), **fields)

    async def result(self, tool, context=ANNA, /, **arguments):
        self.row.tools = [{"name": tool, "description": "", "parameters": {}}]
        return await servers.tools(self.row)[tool].call(arguments, context)

    async def __call__(self, *args, **arguments):
        return (await self.result(*args, **arguments)).text

    async def failure(self, *args, **arguments):
        with pytest.raises(ToolError) as raised:
            await self(*args, **arguments)
        return str(raised.value)

    async def waiting(self, context=ANNA):
        count = self.server.events().count("wait")
        call = asyncio.create_task(self("wait", context))
        await self.server.saw("wait", count + 1)
        return call

    async def process(self, context=ANNA):
        return psutil.Process(int(await self("process.id", context)))


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    with HttpServer(tmp_path_factory.mktemp("mcp")) as server:
        yield server


@pytest.fixture
def web(shared_server):
    shared_server.forget()
    return shared_server


@pytest.fixture
def child(tmp_path):
    return StdioServer(tmp_path)


@pytest.fixture
def lab(request, web, child):
    return Lab(child) if request.param == "stdio" else Lab(web, request.param)


@pytest.fixture(autouse=True)
async def closed_afterwards():
    yield
    await catalogue.close()
    await http.close_sessions()


def with_headers(**headers):
    return RunContext(user_id=1, mcp_headers={"lab": headers})


def python(source):
    return shlex.join([sys.executable, "-c", source])


async def ended(*processes):
    def lives(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    for _ in range(2_000):
        if not any(map(lives, processes)):
            return True
        await asyncio.sleep(0.01)
    return False


@over_each
async def test_results_are_text_structured_or_pictures_and_failures_say_why(lab):
    assert await lab.result("add", a=2, b=3) == ToolResult("5")
    assert await lab("weather", city="Köln") == 'Mild.\n{"city": "Köln", "degrees": 18}'
    shown = await lab.result("picture")
    assert shown.text.startswith("A dot.\n[An image was shown")
    assert shown.images == (Image("image/png", base64.b64encode(PNG).decode()),)
    assert await lab("repeat", text="a\0b") == "a\ufffdb"
    assert len(await lab("repeat", text="x", times=2_000_000)) == 2_000_000

    assert "Out of paper" in await lab.failure("fail", reason="Out of paper")
    assert "valid integer" in await lab.failure("add", a="two", b=3)
    assert "Unknown tool" in await lab.failure("withdrawn")
    assert await asyncio.gather(*(lab("add", a=n, b=n) for n in range(5))) == list("02468")


@over_each
async def test_stop_cancels_that_call_on_the_server_and_no_other(lab):
    stopped, other = await lab.waiting(), await lab.waiting()
    stopped.cancel()
    await lab.server.saw("cancelled")
    lab.server.release()
    assert await other == "Released."
    assert stopped.cancelled()
    assert lab.server.events() == ["wait", "wait", "cancelled"]


@pytest.mark.parametrize("path", ["/mcp", "/sessions"])
async def test_stop_cancels_a_call_with_the_callers_headers(web, path):
    call = await Lab(web, path).waiting(with_headers(Authorization=TOKEN))
    call.cancel()
    await web.saw("cancelled")
    assert call.cancelled()


@over_each
async def test_a_call_past_its_time_limit_fails_and_is_cancelled(lab):
    lab.row.call_seconds = 1
    assert "did not answer within 1 seconds" in await lab.failure("wait")
    await lab.server.saw("cancelled")


@over_each
async def test_shutting_down_fails_a_call_that_is_under_way(lab):
    call = await lab.waiting()
    await catalogue.close()
    with pytest.raises(ToolError, match='"lab" failed'):
        await call


@over_each
async def test_an_answer_over_the_limit_is_refused(lab, monkeypatch):
    monkeypatch.setattr(over_http, "MESSAGE_BYTES", 50_000)
    monkeypatch.setattr(over_stdio, "MESSAGE_BYTES", 50_000)
    assert "over 50,000 bytes" in await lab.failure("repeat", text="x", times=60_000)


async def test_a_dead_server_fails_the_call_and_is_reached_again_later(tmp_path):
    with HttpServer(tmp_path) as server:
        labs = [Lab(server, path) for path in ("/mcp", "/sessions", "/forgetful")]
        for lab in labs:
            await lab("add", BEN, a=1, b=1)
        calls = [await lab.waiting() for lab in labs]
        server.kill()
        for lab, call in zip(labs, calls, strict=True):
            with pytest.raises(ToolError, match="closed the connection before it had answered"):
                await call
            assert "Connection refused" in await lab.failure("add", a=1, b=1)

        server.forget()
        server.start()
        for lab in labs:
            assert await lab("add", a=1, b=1) == "2"
        # Ben's sessions are from before the restart. Only a 404 proves that a call may be sent again.
        assert await labs[1]("add", BEN, a=1, b=1) == "2"
        assert "Session not found" in await labs[2].failure("add", BEN, a=1, b=1)
        assert await labs[2]("add", BEN, a=1, b=1) == "2"
        assert server.events() == ["add"] * 5


async def test_a_process_that_died_is_started_again(child):
    lab = Lab(child)
    assert "ended with status 3" in await lab.failure("crash")
    second = await lab.process()
    keeper = second.parent()
    second.kill()
    assert await ended(keeper)
    assert await lab("add", a=1, b=1) == "2"  # It died between calls, so none need fail.
    assert child.events() == ["crash", "add"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("/no/such/program", "cannot be started: No such file"),
        (python("import sys; print('Usage: …'); sys.exit('private detail')"), "ended with status 1"),
    ],
    ids=["missing", "no-server"],
)
async def test_a_command_that_is_no_server_says_so(child, command, cause):
    failure = await Lab(child, command=command).failure("add")
    assert cause in failure
    assert "private detail" not in failure


async def test_a_command_that_never_answers_is_given_up_and_ended(child, monkeypatch):
    monkeypatch.setattr(client, "CONNECT_SECONDS", 0.2)
    before = set(psutil.Process().children(recursive=True))
    lab = Lab(child, command=python("import sys; sys.stdin.read()"))
    assert "within 0.2 seconds of connecting" in await lab.failure("add")
    assert await ended(*set(psutil.Process().children(recursive=True)) - before)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/locked", "HTTP 401 Unauthorized. Check the credentials"),
        ("/nothing", "HTTP 404 Not Found. Check the path"),
        ("/page", "content type: text/html"),
    ],
)
async def test_an_address_that_is_no_open_server_says_so(web, path, cause):
    failure = await Lab(web, path, {"Authorization": f"Bearer {TOKEN}"}).failure("add")
    assert cause in failure
    assert TOKEN not in failure


async def test_a_process_serves_one_user_and_makes_room_when_idle(child, monkeypatch):
    monkeypatch.setattr(pool, "CHILD_PROCESSES", 1)
    lab = Lab(child)
    annas = await lab.process(ANNA)
    call = await lab.waiting(ANNA)
    assert "All 1 MCP processes are busy" in await lab.failure("process.id", BEN)
    child.release()
    await call
    assert await lab.process(ANNA) == annas

    monkeypatch.setattr(pool, "IDLE_SECONDS", 0)
    bens = int(await lab("process.id", BEN))
    assert bens != annas.pid
    assert await ended(annas, *(p for p in psutil.Process().children(recursive=True) if p.pid == bens))


async def test_shutting_down_ends_a_stubborn_process_and_its_children(child):
    lab = Lab(child)
    processes = await lab.process(), psutil.Process(int(await lab("linger")))
    await catalogue.close()
    assert await ended(*processes)


HOST = """
import asyncio, sys
from chatapp.tools.mcp import endpoint, pool

async def main():
    async with pool.borrow(endpoint.Endpoint("", False, sys.argv[1], {}, frozenset()), None) as client:
        print((await client.call("linger", {}, 30)).text, flush=True)
        await asyncio.sleep(60)

asyncio.run(main())
"""


async def test_processes_end_when_chatapp_is_killed(child):
    host = await asyncio.create_subprocess_exec(
        sys.executable, "-c", HOST, child.fields()["command"], stdout=subprocess.PIPE
    )
    try:
        grandchild = int(await host.stdout.readline())
        family = psutil.Process(host.pid).children(recursive=True)
    finally:
        host.kill()
        await host.wait()
    assert grandchild in [process.pid for process in family]
    assert await ended(*family)


async def test_a_process_gets_its_own_environment_and_not_ours(child, monkeypatch):
    monkeypatch.setenv("CHATAPP_MODEL_API_KEY", "ours-alone")
    lab = Lab(child, secrets={"API_TOKEN": TOKEN, "ROOT": "/srv/files"})
    assert await lab("variable", name="API_TOKEN", backwards=True) == f"<{TOKEN[::-1]}>"
    assert await lab("variable", name="API_TOKEN") == "<[hidden]>"
    assert await lab("variable", name="ROOT") == "</srv/files>"
    assert await lab("variable", name="CHATAPP_MODEL_API_KEY") == "<>"
    assert await lab("variable", with_headers(ROOT="/"), name="ROOT") == "</srv/files>"


@pytest.mark.parametrize("path", ["/mcp", "/sessions"])
async def test_a_callers_headers_serve_its_run_alone(web, path):
    lab = Lab(web, path, {"Authorization": "Bearer stored-1", "X-Team": "blue"})

    async def sent(context, name="authorization"):
        return (await lab("header", context, name=name, backwards=True))[-2:0:-1]

    first, second = with_headers(AUTHORIZATION="Bearer first-1"), with_headers(authorization="Bearer second")
    elsewhere = RunContext(user_id=1, mcp_headers={"other": {"Authorization": "Bearer other-1"}})
    seen = await asyncio.gather(*map(sent, [first, ANNA, second, elsewhere]))
    assert seen == ["Bearer first-1", "Bearer stored-1", "Bearer second", "Bearer stored-1"]
    assert await sent(first, "x-team") == "blue"
    assert await sent(ANNA) == "Bearer stored-1"


async def test_headers_stay_out_of_results_errors_and_logs(web, caplog):
    caplog.set_level(logging.DEBUG)
    lab, context = Lab(web, secrets={"X-Key": "stored-77"}), with_headers(Authorization=f"Bearer {TOKEN}")
    assert await lab("header", context, name="authorization") == "<[hidden]>"
    assert await lab("header", context, name="x-key") == "<[hidden]>"
    assert '"city": "[hidden]"' in await lab("weather", context, city=TOKEN)
    assert (await lab.failure("fail", context, reason=f"Bad token {TOKEN}")).endswith("Bad token [hidden]")
    assert TOKEN not in await lab.failure("add", with_headers(Authorization=f"{TOKEN}\r\nX: y"))
    assert TOKEN not in caplog.text
    assert "stored-77" not in caplog.text


async def test_changed_headers_take_effect_at_the_next_call(web):
    lab = Lab(web, "/locked", {"Authorization": "Bearer open-sesame"})
    assert await lab("add", a=1, b=1) == "2"
    lab.row.encrypted_secrets = ""
    assert "HTTP 401" in await lab.failure("add", a=1, b=1)


async def test_headers_sealed_with_another_key_fail_the_call(web, settings):
    lab = Lab(web, secrets={"X-Key": TOKEN})
    settings.SECRET_KEY = "another"
    assert "secret key has changed" in await lab.failure("add", a=1, b=1)


async def test_a_private_address_is_refused_unless_allowed(web):
    lab = Lab(web)
    await lab("add", a=1, b=1)
    lab.row.allow_private = False  # Nor may it borrow the connection that is open.
    assert "private or local" in await lab.failure("add", a=1, b=1)
    assert web.events() == ["add"]


async def test_a_redirect_is_judged_again(web, monkeypatch):
    assert await Lab(web, "/moved")("add", a=1, b=1) == "2"
    verdicts = iter([True])  # As a name that is public at first, and private when asked again.
    monkeypatch.setattr(http, "is_public", lambda address: next(verdicts, False))
    assert "private or local" in await Lab(web, "/moved", allow_private=False).failure("add", a=1, b=1)
    assert web.events() == ["add"]


async def test_a_redirect_to_another_origin_is_not_followed(web):
    reached = []
    async with await asyncio.start_server(lambda *stream: reached.append(stream), "127.0.0.1", 0) as other:
        target = f"http://127.0.0.1:{other.sockets[0].getsockname()[1]}/mcp"
        failure = await Lab(web, f"/moved?{target}", {"X-Key": TOKEN}).failure("add")
    assert f"Redirect to {target} not followed" in failure
    assert reached == []
