"""A turn as one response: `wait`, and `GET runs/ID`."""

import asyncio
import threading

import aiohttp
import pytest

from chatapp.accounts import tokens
from chatapp.events.hub import hub
from chatapp.knowledge import collections
from chatapp.models import Run
from chatapp.models.transactions import borrow
from chatapp.runs import outcomes
from tests.runs.cast import Cast, ask
from tests.support.documents import stock
from tests.support.model_server import NAME, Call, Drop, Finish, Gate
from tests.support.sockets import PATIENCE, bearer

WEATHER = {"name": "weather", "parameters": {"type": "object", "properties": {"city": {"type": "string"}}}}


@pytest.fixture
def cast(served, api):
    return Cast(api.user.tenant, served)


@pytest.fixture
def waiting(monkeypatch):
    """Released once for each request that has begun to wait."""
    begun, until_settled = asyncio.Semaphore(0), outcomes.until_settled

    async def noted(*args):
        begun.release()
        return await until_settled(*args)

    monkeypatch.setattr(outcomes, "until_settled", noted)
    return begun


async def post(api, path="messages", status=200, **fields):
    response = await api.request("POST", path, {"wait": True} | fields)
    assert response.status_code == status, response.content
    return response.json()


async def begin(waiting, request):
    task = asyncio.create_task(request)
    await asyncio.wait_for(waiting.acquire(), PATIENCE)
    return task


async def test_one_request_gives_the_finished_turn(served, api):
    served.reply("Let me check.", Call("calculate", expression="6*7"))
    served.reply("It is ", "42.")
    response = await api.request("POST", "messages", {"content": "Six sevens?", "wait": True})
    turn = response.json()
    assert (response.status_code, turn["status"], turn["answer"]) == (200, "completed", "It is 42.")
    assert [(c["tool_name"], c["tool_arguments"], c["content"]) for c in turn["tool_calls"]] == [
        ("calculate", {"expression": "6*7"}, "42")
    ]
    assert (turn["agent"], turn["model"], turn["error"]) == ("assistant", NAME, None)
    assert response.headers["X-Session-Id"] == turn["conversation_id"]
    assert response.headers["X-Content-Type-Options"] == "nosniff"
    assert int(response.headers["Content-Length"]) == len(response.content)

    conversation = await api.snapshot(turn)
    assert (turn["seq"], turn["usage"]) == (conversation["seq"], conversation["runs"][0]["usage"])
    assert [turn["message_id"], turn["answer_id"]] == [m["id"] for m in conversation["messages"][::3]]
    assert (await api.acall("GET", f"runs/{turn['run_id']}")).json() == turn


async def test_a_message_names_its_conversation_in_the_path_the_body_or_a_header(served, api):
    key = (await post(api, content="One"))["conversation_id"]
    await post(api, f"conversations/{key}/messages", content="Two")
    await post(api, content="Three", conversation_id=key)
    await api.request("POST", "messages", {"content": "Four", "wait": True}, X_Session_Id=key)
    asked = [m["content"] for m in served.requests[-1]["messages"] if m["role"] == "user"]
    assert asked == ["One", "Two", "Three", "Four"]
    assert (await post(api, status=404, content="x", conversation_id="gone"))["error"]["code"] == "not_found"


async def test_a_message_may_start_an_evaluation(served, api):
    receipt = (await api.request("POST", "messages", {"content": "Hi"}, X_Is_Eval="true")).json()
    assert set(receipt) == {"conversation_id", "message_id", "run_id"}
    assert (await api.acall("GET", f"conversations/{receipt['conversation_id']}")).json()["is_eval"]


async def test_the_turn_has_its_sources_and_its_structured_answer(cast, api):
    handbook = await borrow(collections.create, api.user.tenant_id, "handbook")
    await borrow(stock, handbook, {"leave.md": "# Leave\n\nStaff get 25 days of annual leave.\n"})
    await cast.add("reader", ['{"days": 25}'], output_schema={"type": "object"})
    await borrow(lambda: api.user.tenant.agents.get(name="reader").collections.add(handbook))
    turn = await post(api, content="How many days of annual leave do staff get?", agent="reader")
    assert turn["output"] == {"days": 25}
    assert [(source["number"], source["path"]) for source in turn["sources"]] == [(1, "handbook/leave.md")]


async def test_a_failed_run_is_a_turn_too_and_a_retry_is_waited_for(served, api):
    served.reply("Half", Drop())
    failed = await post(api, content="Hi")
    assert (failed["status"], failed["answer"], bool(failed["error"])) == ("failed", "Half", True)
    again = await post(api, f"runs/{failed['run_id']}/retry")
    assert (again["status"], again["answer"], again["error"]) == ("completed", "OK.", None)


async def test_a_new_branch_and_a_continuation_are_waited_for(served, api):
    for reply in (["First."], ["Second."], ["Third", Finish("length")], [" and last."]):
        served.reply(*reply)
    turn = await post(api, content="Hi")
    turn = await post(api, f"messages/{turn['answer_id']}/regenerate")
    assert turn["answer"] == "Second."
    turn = await post(api, f"messages/{turn['message_id']}/edit", content="Hello")
    assert (turn["answer"], turn["truncated"]) == ("Third", True)
    assert (await post(api, f"messages/{turn['answer_id']}/continue"))["answer"] == " and last."


async def test_it_returns_for_each_approval_a_members_too(cast, api):
    sums = [Call("calculate", expression="1+1"), Call("calculate", expression="2+2")]
    await cast.add("clerk", sums, ["Two and four."], needs_approval=["calculate"])
    await cast.add("office", ["I will ask.", ask("clerk")], ["Done."], members=["clerk"])
    turn = await post(api, content="Add.", agent="office")
    assert (turn["status"], turn["answer"], turn["usage"]) == ("waiting", "", None)
    first, second = (each["tool_execution_id"] for each in turn["approvals"])

    turn = await post(api, f"approvals/{first}", approved=True)
    assert (turn["status"], [each["tool_execution_id"] for each in turn["approvals"]]) == (
        "waiting",
        [second],
    )
    member = (await api.request("GET", f"runs/{turn['approvals'][0]['run_id']}?wait=true")).json()
    assert [call["tool_status"] for call in member["tool_calls"]] == ["success", "waiting"]
    turn = await post(api, f"approvals/{second}", approved=False)
    assert (turn["approved"], turn["status"], turn["answer"]) == (False, "completed", "Done.")
    assert [call["tool_name"] for call in turn["tool_calls"]] == ["ask_agent"]


async def test_a_client_tool_takes_two_requests(served, api):
    served.reply(Call("weather", city="Oslo"))
    served.reply("Cold.")
    turn = await post(api, content="Weather?", tools=[WEATHER])
    [call] = turn["client_calls"]
    assert (turn["status"], turn["approvals"], call["tool_arguments"]) == ("waiting", [], {"city": "Oslo"})
    turn = await post(api, f"tool_results/{call['tool_execution_id']}", output={"celsius": -3})
    assert (turn["accepted"], turn["answer"], turn["client_calls"]) == (True, "Cold.", [])
    late = await post(api, f"tool_results/{call['tool_execution_id']}", output=1, wait=False)
    assert late == {"accepted": False}


async def test_when_the_time_is_up_it_gives_the_state_so_far(socket, served, api):
    served.reply("So far", gate := Gate(), " so good.")
    receipt = await socket.send("Hi", client_id="once")
    await socket.until_text("So far")
    turn = await post(api, status=202, content="Hi", client_id="once", wait_seconds=0.01)
    assert (turn["run_id"], turn["status"], turn["answer"]) == (receipt["run_id"], "running", "So far")
    assert (await api.request("GET", f"runs/{turn['run_id']}")).status_code == 200
    gate.open()
    assert (await api.request("GET", f"runs/{turn['run_id']}?wait=true")).json()[
        "answer"
    ] == "So far so good."


async def test_the_run_goes_on_if_the_caller_leaves_and_a_repeat_waits_for_it(served, api, waiting):
    served.reply(gate := Gate(), "Still here.")
    body, leave = {"content": "Hi", "client_id": "once", "wait": True}, asyncio.Event()
    first = await begin(waiting, api.request("POST", "messages", body, leave=leave))
    leave.set()
    assert await first is None
    second = await begin(waiting, post(api, **body))
    gate.open()
    assert (await second)["answer"] == "Still here."
    assert (await borrow(Run.objects.count), hub._subscribers) == (1, {})


async def test_a_steered_message_gets_the_answer_of_the_run_that_took_it(socket, served, api, waiting, latch):
    served.reply(Call("look", path=latch.path))
    served.reply("In French, then.")
    active = await socket.send("Look.")
    await latch.called()
    where = {"conversation_id": active["conversation_id"]}
    steered = await begin(waiting, post(api, content="In French.", steer=True, **where))
    latch.release()
    turn = await steered
    assert (turn["run_id"], turn["answer"]) == (active["run_id"], "In French, then.")
    assert turn["message_id"] != active["message_id"]


@pytest.mark.parametrize(
    ("what", "status", "said"),
    [("cancel", 200, "cancelled"), ("delete", 404, "not_found"), ("revoke", 401, "unauthorized")],
)
async def test_the_wait_ends_with_the_run_the_conversation_or_the_token(
    served, api, waiting, what, status, said
):
    served.reply(Gate())
    task = await begin(waiting, post(api, status=status, content="Hi"))
    run = await borrow(Run.objects.get)
    if what == "revoke":
        await borrow(tokens.revoke, api.stored_token)
    elif what == "cancel":
        await api.acall("POST", f"runs/{run.id}/cancel")
    else:
        await api.acall("DELETE", f"conversations/{run.conversation_id}")
    body = await task
    assert (body.get("status") or body["error"]["code"]) == said


async def test_two_hundred_wait_at_once_and_hold_no_thread(socket, served, api, waiting):
    served.reply(gate := Gate(), "At last.")
    run_id, before = (await socket.send("Hi"))["run_id"], threading.active_count()
    tasks = [await begin(waiting, api.request("GET", f"runs/{run_id}?wait=true")) for _ in range(200)]
    assert threading.active_count() < before + 20
    assert (await api.request("GET", "conversations")).status_code == 200
    gate.open()
    assert {response.json()["answer"] for response in await asyncio.gather(*tasks)} == {"At last."}


async def test_a_server_that_stops_tells_a_waiting_caller_which_run_to_ask_for(install, model):
    model.reply(gate := Gate())
    with install(model) as server:
        headers = bearer(server.add_user("owner"))
        async with aiohttp.ClientSession(server.start().url, headers=headers) as http:
            asking = asyncio.ensure_future(
                http.post("/api/v1/messages", json={"content": "Hi", "wait": True})
            )
            assert await asyncio.to_thread(gate.reached.wait, PATIENCE)
            await http.get("/api/v1/conversations")  # By its end, the first has left Django too.
            await asyncio.to_thread(server.stop)
            response = await asking
            assert response.status == 202
            path = f"/api/v1/runs/{(await response.json())['run_id']}?wait=true"
            server.start()
            assert (await (await http.get(path)).json())["answer"] == "OK."


@pytest.mark.parametrize("fields", [{"wait": "yes"}, {"wait_seconds": 0}, {"wait_seconds": 601}])
def test_a_bad_wait_is_refused_before_anything_is_sent(api, fields):
    error = api.call("POST", "messages", {"content": "Hi"} | fields).json()["error"]
    assert (error["code"], error["message"].partition(":")[0]) == ("invalid", *fields)
    assert not Run.objects.exists()
