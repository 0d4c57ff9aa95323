"""The soak's zeros mean something only if each counter finds its fault. Here they get real conversations."""

import asyncio
import copy
import os
from dataclasses import replace

import aiohttp
import pytest

from benchmarks import clustered
from benchmarks.clustered import Holdings
from benchmarks.processes import ROOT, serving
from benchmarks.soak import audit, growth, plan, tools
from benchmarks.soak.audit import Fault
from benchmarks.soak.chats import Chat
from benchmarks.soak.lines import Lines
from benchmarks.soak.plan import Script, Turn
from tests.support.server import Installation
from tests.support.sockets import bearer

pytestmark = pytest.mark.slow

TURNS = [
    [Turn(Script("plain", 0), True, None), Turn(Script("approval", 1), False, None)],
    [Turn(Script("tools", 3), True, None)],
    [Turn(Script("team", 4), True, None)],
    [Turn(Script("tools", 5), True, 3), Turn(Script("approval", 6), True, None)],
]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder, chats = tmp_path_factory.mktemp("soak"), [Chat(turns) for turns in TURNS]
    (agents := folder / "agents.yaml").write_text(plan.AGENTS)
    own = {"CHATAPP_TOOL_MODULES": tools.__name__, tools.LEDGER: str(folder / "ledger")}

    async def converse(url, token):
        async with aiohttp.ClientSession(headers=bearer(token)) as http:
            lines = Lines(http, [url], seed=0)
            await asyncio.gather(*(chat.hold(lines, lambda: None) for chat in chats))
            return [await lines.stored(chat.id) for chat in chats]

    with serving("-m", "benchmarks.soak.model") as model:
        variables = clustered.variables(f"{model.url}/v1") | own | {"PYTHONPATH": os.fspath(ROOT)}
        with Installation(folder / "data", **variables) as server:
            token = server.add_user("soak", agents=agents)
            stored = asyncio.run(converse(server.start().url, token))
    return chats, stored, (folder / "ledger").read_text().split()


def faults(chats, stored, executions):
    found = [each for pair in zip(chats, stored, strict=True) for each in audit.of_chat(*pair)]
    return {fault for fault, _ in [*found, *audit.of_tools(chats, executions)]}


def test_sound_conversations_have_no_fault(recorded):
    assert {"tools-3-a", "tools-3-c", "member-4", "approval-6"} <= set(recorded[2])
    assert faults(*recorded) == set()


def shorten_what_preceded_the_call(events, stored, executions):
    message = next(message for message in stored["messages"] if message["phase"] == "pre")
    message["content"] = message["content"][:-1]


SPOILERS = {
    Fault.MESSAGE_LOST: lambda events, stored, executions: stored["messages"].pop(0),
    Fault.MESSAGE_TWICE: lambda events, stored, executions: stored["messages"].insert(
        0, stored["messages"][0] | {"id": "another"}
    ),
    Fault.TEXT_LOST: shorten_what_preceded_the_call,
    Fault.TOOL_TWICE: lambda events, stored, executions: executions.append(executions[0]),
    Fault.UNAPPROVED: lambda events, stored, executions: executions.append("approval-1"),
    Fault.UNFINISHED: lambda events, stored, executions: stored["runs"][0].update(status="running"),
    Fault.WRONG_END: lambda events, stored, executions: stored["runs"][0].update(status="failed"),
    Fault.EVENT_TWICE: lambda events, stored, executions: events.insert(1, events[0]),
    Fault.EVENT_MISSED: lambda events, stored, executions: events.pop(0),
}


@pytest.mark.parametrize("fault", Fault)
def test_each_fault_is_found_by_its_own_counter(recorded, fault):
    chats, stored, executions = copy.deepcopy(recorded)
    SPOILERS[fault](chats[0].events, stored[0], executions)
    assert faults(chats, stored, executions) == {fault}


@pytest.mark.parametrize("meter", ["mebibytes", "threads", "database_connections", "descriptors"])
def test_a_process_that_grows_is_not_flat(meter):
    steady = Holdings(mebibytes=100, threads=10, database_connections=5, descriptors=30)
    growing = [replace(steady, **{meter: getattr(steady, meter) + step}) for step in range(40)]

    assert all(row.met for row in growth.rows("worker", [steady] * 40))
    assert sum(not row.met for row in growth.rows("worker", growing)) == 1


def test_a_seed_decides_the_runs_and_the_kills():
    assert plan.conversations(7, 100) == plan.conversations(7, 100) != plan.conversations(8, 100)
    assert plan.kills(7, 10, 100, 3) == plan.kills(7, 10, 100, 3) != plan.kills(8, 10, 100, 3)
    assert sum(map(len, plan.conversations(7, 100))) == 100
