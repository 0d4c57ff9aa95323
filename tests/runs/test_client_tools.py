"""Tools that a request brings, and that the client runs."""

from uuid import uuid4

import pytest
from django.test import Client
from django.utils import timezone

from chatapp.core import limits
from chatapp.models import Approval, Conversation, Run
from chatapp.models.transactions import borrow
from chatapp.runs import client_tools
from tests.runs.cast import ask, calls, restart, statuses, vote
from tests.support.api import Api
from tests.support.model_server import Call
from tests.support.replica import story

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = {"name": "weather", "description": "Today's weather.", "parameters": CITY}
OSLO = Call("weather", city="Oslo")


@pytest.fixture
async def waiting(socket, served):
    """The receipt of a run that waits for the weather, with the call's id."""
    served.reply("One moment.", OSLO)
    receipt = await socket.send("Weather?", tools=[WEATHER])
    call = await requested(socket)
    await socket.until("run_waiting")
    return receipt | {"call": call}


async def requested(socket, **fields):
    return (await socket.until("client_tool_requested", **fields))["tool_execution_id"]


async def give(socket, call, **result):
    return (await socket.ok("tool_result", tool_execution_id=call, **result))["accepted"]


def offered(request):
    return {tool["function"]["name"]: tool["function"] for tool in request.get("tools", [])}


async def test_the_run_waits_for_the_result_and_the_model_reads_it(api, socket, served, waiting):
    parked = await api.snapshot(waiting)
    [call] = parked["client_calls"]
    assert (call["tool_name"], call["tool_arguments"]) == ("weather", {"city": "Oslo"})
    assert (statuses(parked), parked["approvals"]) == (["waiting"], [])
    assert offered(served.requests[0])["weather"] == WEATHER
    assert "calculate" in offered(served.requests[0])

    served.reply("Cold.")
    assert await give(socket, waiting["call"], output={"celsius": -3})
    assert (await socket.finished(waiting))["status"] == "completed"

    final = await api.snapshot(waiting)
    assert story(final)[1:] == [("pre", "One moment."), ("weather", '{"celsius":-3}'), ("post", "Cold.")]
    assert served.requests[1]["messages"][-1]["content"] == '{"celsius":-3}'
    assert final["client_calls"] == []
    assert (await Run.objects.aget()).wishes == ""


async def test_another_socket_answers_after_a_restart(api, served, waiting):
    await restart()
    async with api.socket() as socket:
        await socket.ok("subscribe", conversation_id=waiting["conversation_id"])
        [call] = (await socket.until("snapshot"))["conversation"]["client_calls"]
        assert await give(socket, call["tool_execution_id"], output="Snow.")
        assert (await socket.finished(waiting))["status"] == "completed"
    assert "weather" in offered(served.requests[1])


@pytest.mark.parametrize(
    ("result", "status", "content"),
    [
        ({"output": None}, "success", "null"),
        ({"output": 0}, "success", "0"),
        ({"output": ""}, "success", ""),
        ({"output": "a\0\ud83d"}, "success", "a\ufffd\ufffd"),
        ({"error": "No signal."}, "failed", "No signal."),
    ],
)
async def test_any_value_is_a_result_over_rest_too(api, socket, waiting, result, status, content):
    response = await api.acall("POST", f"tool_results/{waiting['call']}", result)
    assert response.json()["accepted"] is True
    await socket.finished(waiting)
    [call] = calls(await api.snapshot(waiting), "weather")
    assert (call["tool_status"], call["content"]) == (status, content)


async def test_the_first_result_stands(api, socket, waiting):
    assert await give(socket, waiting["call"], output="first")
    assert not await give(socket, waiting["call"], output="second")
    await socket.finished(waiting)
    assert calls(await api.snapshot(waiting), "weather")[0]["content"] == "first"


async def test_a_bad_result_leaves_the_call_open_and_a_long_one_is_cut(api, socket, waiting):
    for result, code in [
        ({}, "invalid"),
        ({"output": 1, "error": "both"}, "invalid"),
        ({"output": "x" * (limits.MESSAGE_CHARS + 1)}, "too_large"),
    ]:
        reply = await socket.request("tool_result", tool_execution_id=waiting["call"], **result)
        assert reply["code"] == code
    assert await give(socket, waiting["call"], output="x" * (limits.TOOL_RESULT_CHARS + 1))
    assert (await socket.until("tool_completed"))["truncated"]


async def test_calls_at_once_each_get_their_own_result_beside_the_servers(api, socket, served):
    served.reply(OSLO, Call("calculate", expression="6*7"), Call("weather", city="Rome"))
    receipt = await socket.send("Go.", tools=[{"type": "function", "function": WEATHER | {"strict": True}}])
    oslo, rome = await requested(socket), await requested(socket)
    await socket.until("run_waiting")
    await give(socket, rome, output="warm")
    await socket.until("run_waiting")
    await give(socket, oslo, output="cold")
    await socket.finished(receipt)
    told = story(await api.snapshot(receipt))[1:4]
    assert told == [("weather", "cold"), ("calculate", "42"), ("weather", "warm")]


async def test_a_result_is_no_approval_nor_an_approval_a_result(api, socket, cast, latch):
    await cast.add("clerk", [Call("pay", path=latch.path), OSLO], needs_approval=["pay"])
    receipt = await socket.send("Go.", agent="clerk", tools=[WEATHER])
    pay, weather = (await socket.until("approval_requested"))["tool_execution_id"], await requested(socket)
    wrong = [
        await socket.request("tool_result", tool_execution_id=pay, output="yes"),
        await socket.request("approve", tool_execution_id=weather, approved=True),
    ]
    assert [reply["code"] for reply in wrong] == ["not_found", "not_found"]
    await api.acall("PATCH", f"conversations/{receipt['conversation_id']}", {"always_approved": ["weather"]})
    assert len((await api.snapshot(receipt))["client_calls"]) == 1
    assert latch.calls == 0


async def test_nobody_else_can_answer(api, waiting, teammate, outsider):
    for user, call in [(teammate, waiting["call"]), (outsider, waiting["call"]), (api.user, str(uuid4()))]:
        async with (await borrow(Api, user)).socket() as socket:
            reply = await socket.request("tool_result", tool_execution_id=call, output="forged")
        assert reply["code"] == "not_found"
    assert statuses(await api.snapshot(waiting)) == ["waiting"]


async def test_a_stop_closes_the_call_and_the_tools_were_for_that_run_alone(api, socket, served, waiting):
    await socket.ok("cancel", run_id=waiting["run_id"])
    assert not await give(socket, waiting["call"], output="late")
    await socket.ask("Never mind.", waiting)
    assert (await api.snapshot(waiting))["client_calls"] == []
    assert "weather" not in offered(served.requests[1])
    assert served.requests[1]["messages"][-2]["role"] == "tool"


async def test_without_a_result_in_time_the_run_is_stopped(socket, served, waiting):
    await Approval.objects.aupdate(expires_at=timezone.now())
    await borrow(client_tools.expire)
    assert (await socket.finished(waiting))["status"] == "cancelled"
    assert len(served.requests) == 1


async def test_retry_and_regenerate_bring_them_again(socket, served, waiting):
    await socket.ok("cancel", run_id=waiting["run_id"])
    await socket.finished(await socket.ok("retry", run_id=waiting["run_id"], tools=[WEATHER]))
    await socket.finished(await socket.ok("regenerate", message_id=waiting["message_id"], tools=[WEATHER]))
    assert ["weather" in offered(request) for request in served.requests] == [True] * 3


async def test_one_hides_the_agents_own_of_that_name_and_no_tools_hides_all(socket, served):
    served.reply(Call("calculate", expression="6*7"))
    await socket.send("Go.", tools=[{"name": "calculate"}])
    await requested(socket, tool_name="calculate")
    assert offered(served.requests[0])["calculate"]["parameters"] == {"type": "object", "properties": {}}
    await socket.ask("Go.", tools=[WEATHER], no_tools=True)
    assert "tools" not in served.requests[1]


async def test_a_teams_leader_has_them_and_its_members_do_not(socket, cast):
    await cast.add("scout", ["Seen."])
    await cast.add("boss", [ask("scout")], [OSLO], members=["scout"])
    receipt = await socket.send("Go.", agent="boss", tools=[WEATHER])
    await give(socket, await requested(socket, source="team_leader"), output="cold")
    assert (await socket.finished(receipt))["status"] == "completed"
    assert "weather" not in offered(cast.requests("scout")[0])


async def test_a_councils_winner_has_them_for_the_final_answer(api, socket, cast):
    await cast.add("ada", ["A."], [vote("agent1")], [OSLO], ["Cold."])
    await cast.add("bob", ["B."], [vote("agent1")])
    await cast.add("panel", members=["ada", "bob"], kind="council")
    receipt = await socket.send("Go.", agent="panel", tools=[WEATHER])
    call = await requested(socket)
    await socket.until("run_waiting")
    await give(socket, call, output="-3")
    await socket.finished(receipt)
    assert story(await api.snapshot(receipt))[-2:] == [("weather", "-3"), ("post", "Cold.")]
    assert ["weather" in offered(request) for request in cast.requests("ada")] == [False, False, True, True]


@pytest.mark.parametrize(
    ("tools", "code", "named"),
    [
        ([{"description": "Nameless."}], "invalid", "tools.0.name"),
        ([WEATHER, {"name": "two words"}], "invalid", "tools.1.name"),
        ([WEATHER, WEATHER], "invalid", "twice"),
        ([{"name": "ask_agent"}], "invalid", "reserved"),
        ([{"name": "a", "parameters": {"type": "string"}}], "invalid", "tools.0.parameters"),
        ([{"name": "a", "parameters": []}], "invalid", "tools.0.parameters"),
        ([{"name": "a", "input_schema": {}}], "invalid", "input_schema"),
        (["weather"], "invalid", "tools.0"),
        ([{"name": f"t{n}"} for n in range(client_tools.MOST + 1)], "too_large", "128"),
        ([{"name": "a", "description": "x" * client_tools.DEFINITIONS_CHARS}], "too_large", "1,000,000"),
    ],
)
async def test_a_bad_definition_is_refused_by_name(socket, tools, code, named):
    reply = await socket.request("send", content="Go.", tools=tools)
    assert (reply["code"], named in reply["message"]) == (code, True), reply
    assert not await Conversation.objects.aexists()


async def test_the_page_says_whom_it_waits_for_and_asks_for_no_approval(api, waiting):
    def page():
        browser = Client()
        browser.force_login(api.user)
        return browser.get(f"/c/{waiting['conversation_id']}/").text

    html = await borrow(page)
    assert "Waiting for the program that asked" in html
    assert 'class="approval"' not in html
    assert not (await Conversation.objects.aget()).waiting
