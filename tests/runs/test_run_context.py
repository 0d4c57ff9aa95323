"""What a tool learns of its run, and what an MCP server gets of its caller."""

import asyncio
import json
import logging
from dataclasses import asdict

import pytest
from django.apps import apps

from chatapp.conversations import export
from chatapp.engine import RunContext, tool
from chatapp.models import Run
from chatapp.models.transactions import borrow
from chatapp.tools import registry
from tests.runs.cast import Cast, ask, calls, restart
from tests.support.api import Api
from tests.support.mcp_server import HttpServer
from tests.support.model_server import NAME, Call, Gate, Refuse

TOKEN = "tok-4f9a81c2"
HEADERS = {"lab": {"X-Token": TOKEN}}
READ_BACKWARDS = Call("lab__header", name="x-token", backwards=True)


@tool()
async def whoami(context: RunContext):
    """Returns the run's context."""
    return json.dumps(asdict(context), default=str)


@pytest.fixture(autouse=True)
def own_tool(endpoint, settings):
    settings.TOOL_MODULES = [*settings.TOOL_MODULES, __name__]
    registry.available.cache_clear()


@pytest.fixture(scope="module")
def mcp_server(tmp_path_factory):
    with HttpServer(tmp_path_factory.mktemp("mcp")) as server:
        yield server


@pytest.fixture
async def lab(served, owner, mcp_server):
    await borrow(mcp_server.register, owner.tenant, secrets={"X-Token": "stored"})


def contexts(snapshot):
    return [json.loads(call["content"]) for call in calls(snapshot, "whoami")]


def sealed_headers():
    return borrow(Run.objects.exclude(encrypted_mcp_headers="").count)


def all_rows():
    return repr([list(table.objects.values_list()) for table in apps.get_app_config("chatapp").get_models()])


async def test_a_tool_reads_the_context_and_a_member_gets_a_copy(api, served, cast):
    await cast.add("ada", [Call("whoami")], tools=["whoami"])
    await cast.add("lead", [Call("whoami"), ask("ada")], members=["ada"], tools=["whoami"])
    async with api.socket(X_Is_Eval="true") as socket:
        final = await api.snapshot(await socket.ask("Go.", agent="lead"))

    leaders, members = contexts(final)
    own, child = await borrow(list, Run.objects.order_by("seq").values_list("session", flat=True))
    assert leaders == {
        "time_zone": "UTC",
        "user_id": api.user.pk,
        "user": "owner",
        "tenant_id": api.user.tenant_id,
        "tenant": "default",
        "conversation_id": final["id"],
        "session_id": str(own),
        "agent": "lead",
        "model": NAME,
        "is_eval": True,
        "depth": 0,
        "remaining_budget": None,
        "mcp_headers": {},
    }
    assert members == leaders | {"agent": "ada", "session_id": str(child), "depth": 1}
    assert cast.requests("ada")[0]["tools"][0]["function"]["parameters"]["properties"] == {}


async def test_no_context_crosses_between_runs_at_once(api, served, model, outsider):
    gates = [Gate(), Gate()]
    for user in (api.user, outsider):
        await Cast(user.tenant, model).add("ada", tools=["whoami"])
    for gate in gates:
        model.reply(gate, Call("whoami"))
    other = await borrow(Api, outsider, service=True)
    async with api.socket() as mine, other.socket(X_User_Id="u-7", X_Is_Eval="1") as theirs:
        receipts = {socket: await socket.send("Go.", agent="ada") for socket in (mine, theirs)}
        for gate in gates:
            assert await asyncio.to_thread(gate.reached.wait, 30)
        for gate in gates:
            gate.open()
        results = [json.loads((await socket.until("tool_completed"))["tool_output"]) for socket in receipts]
    assert [(c["user"], c["tenant"], c["is_eval"], c["conversation_id"]) for c in results] == [
        ("owner", "default", False, receipts[mine]["conversation_id"]),
        ("u-7", "other", True, receipts[theirs]["conversation_id"]),
    ]


async def test_no_tools_holds_for_a_councils_members(api, socket, cast):
    await cast.add("ada")
    await cast.add("panel", members=["ada"], kind="council")
    await api.snapshot(await socket.ask("Go.", agent="panel", no_tools=True))
    assert "tools" not in cast.requests("ada")[0]


async def test_a_callers_headers_reach_the_server_for_one_run_and_are_kept_nowhere(
    api, socket, cast, model, lab, caplog
):
    caplog.set_level(logging.DEBUG)
    script = [READ_BACKWARDS, Call("lab__header", name="x-token")], ["Done."], [READ_BACKWARDS]
    await cast.add("ada", *script, tools=["lab__header"])
    await cast.add("lead", [ask("ada")], members=["ada"])
    receipt = await socket.send("Go.", agent="lead", mcp_headers=HEADERS)
    call = (await socket.until("approval_requested"))["tool_execution_id"]
    await socket.until("run_waiting")
    assert (await sealed_headers(), TOKEN in await borrow(all_rows)) == (1, False)
    await restart()
    await socket.ok("approve", tool_execution_id=call, approved=True, always=True)
    final = await api.snapshot(await socket.ask("Again.", receipt, agent="ada"))

    results = [call["content"] for call in calls(final, "lab__header")]
    assert [result.splitlines()[0] for result in results] == [f"<{TOKEN[::-1]}>", "<[hidden]>", "<derots>"]
    exported = await borrow("".join, export.pieces([final["id"]]))
    for place in (caplog.text, socket.events, final, exported, model.requests, await borrow(all_rows)):
        assert TOKEN not in str(place)
    assert await sealed_headers() == 0


async def test_the_headers_go_however_the_run_ends(api, socket, cast, lab):
    await cast.add("ada", [Refuse(401)], ["Half", Gate()])
    failed = await socket.ask("1", agent="ada", mcp_headers=HEADERS)
    stopped = await socket.send("2", failed, mcp_headers=HEADERS)
    path = f"conversations/{failed['conversation_id']}/messages"
    withdrawn = (await api.acall("POST", path, {"content": "3", "mcp_headers": HEADERS})).json()
    assert await sealed_headers() == 2
    for receipt in (withdrawn, stopped):
        await socket.ok("cancel", run_id=receipt["run_id"])
    assert await sealed_headers() == 0


async def test_a_retry_takes_the_headers_again(api, socket, cast, lab):
    await cast.add(
        "ada", [Refuse(401)], [READ_BACKWARDS], [Refuse(401)], [READ_BACKWARDS], tools=["lab__header"]
    )
    failed = await socket.ask("Go.", agent="ada", mcp_headers=HEADERS)
    await api.acall(
        "PATCH", f"conversations/{failed['conversation_id']}", {"always_approved": ["lab__header"]}
    )
    assert (await socket.request("retry", run_id=failed["run_id"], mcp_headers={"x": 1}))["code"] == "invalid"
    await socket.finished(again := await socket.ok("retry", run_id=failed["run_id"], mcp_headers=HEADERS))
    response = await api.acall("POST", f"runs/{again['run_id']}/retry", {"mcp_headers": HEADERS})
    await socket.finished(response.json())
    results = calls(await api.snapshot(failed), "lab__header")
    assert [TOKEN[::-1] in call["content"] for call in results] == [True, True]


async def test_bad_headers_are_refused_without_being_repeated(api, socket, lab, outsider):
    for headers in (TOKEN, {"lab": TOKEN}, {"lba": HEADERS["lab"]}, {"lab": {"X-Token": f"{TOKEN}\n"}}):
        error = await socket.request("send", content="Go.", mcp_headers=headers)
        assert (error["code"], error["message"][:11], TOKEN in str(error)) == (
            "invalid",
            "mcp_headers",
            False,
        )
    async with (await borrow(Api, outsider)).socket() as theirs:
        assert (
            "no MCP server" in (await theirs.request("send", content="Go.", mcp_headers=HEADERS))["message"]
        )
    assert await borrow(Run.objects.count) == 0
