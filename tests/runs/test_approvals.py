"""Approvals through the websocket and REST."""

import asyncio
import json
from datetime import datetime, timedelta
from uuid import uuid4

import pytest
from django.test import Client
from django.utils import timezone

from chatapp import service
from chatapp.conversations import actions as conversations
from chatapp.conversations import export
from chatapp.core import limits
from chatapp.models import Agent, Approval, Conversation, Run
from chatapp.models.transactions import borrow
from chatapp.runs import attempts, runner
from tests.runs.cast import ask, calls, restart, statuses
from tests.support.api import Api
from tests.support.model_server import Call, Gate
from tests.support.replica import story

SUM = Call("calculate", expression="6*7")
GUARDED = {"needs_approval": ["calculate", "pay"]}


@pytest.fixture
async def waiting(socket, cast, latch):
    """The receipt of a run that waits to pay, with the call's id."""
    latch.release()
    await cast.add("clerk", [Call("pay", path=latch.path)], **GUARDED)
    receipt = await socket.send("Pay.", agent="clerk")
    call = await asked(socket)
    await socket.until("run_waiting")
    return receipt | {"call": call, "path": f"conversations/{receipt['conversation_id']}"}


async def asked(socket, **fields):
    return (await socket.until("approval_requested", **fields))["tool_execution_id"]


def decide(socket, call, approved=True, **fields):
    return socket.ok("approve", tool_execution_id=call, approved=approved, **fields)


def count(socket, kind):
    return sum(event["type"] == kind for event in socket.events)


async def test_a_call_waits_until_it_is_approved(api, socket, waiting, latch):
    parked = await api.snapshot(waiting)
    [approval] = parked["approvals"]
    assert (approval["tool_name"], approval["tool_arguments"]) == ("pay", {"path": latch.path})
    assert (statuses(parked), parked["messages"][1]["tool_status"], latch.calls) == (
        ["waiting"],
        "waiting",
        0,
    )
    lasts = datetime.fromisoformat(approval["expires_at"]) - datetime.fromisoformat(parked["created_at"])
    assert round(lasts / timedelta(hours=1)) == 24

    assert (await decide(socket, waiting["call"]))["approved"] is True
    await socket.finished(waiting)
    assert [event["type"] for event in socket.events[2:9]] == [
        "tool_started",
        "approval_requested",
        "run_waiting",
        "approval_resolved",
        "run_resumed",
        "tool_running",
        "tool_completed",
    ]
    assert story(await api.snapshot(waiting)) == [("user", "Pay."), ("pay", "done latch"), ("post", "OK.")]
    assert latch.calls == 1


async def test_a_waiting_run_holds_no_task_and_no_lease(waiting):
    names = "Runner._drive", "Work._attempt", "Work._listen"
    if held := [task for task in asyncio.all_tasks() if task.get_coro().__qualname__ in names]:
        assert not (await asyncio.wait(held, timeout=30))[1]
    assert await borrow(Run.objects.values_list("status", "lease_expires_at").get) == ("waiting", None)


async def test_the_model_reads_the_reason_for_a_denial(api, socket, cast, waiting, latch):
    denial = {"approved": False, "reason": "Too dear.\0\ud83d"}
    assert (await api.acall("POST", f"approvals/{waiting['call']}", denial)).json() == {"approved": False}
    assert (await socket.finished(waiting))["status"] == "completed"
    assert cast.heard("clerk")[-1].endswith("Reason: Too dear.\ufffd\ufffd")
    assert (calls(await api.snapshot(waiting), "pay")[0]["tool_status"], latch.calls) == ("failed", 0)


async def test_an_approval_survives_restarts_and_may_be_decided_between_them(api, socket, waiting, latch):
    await restart()
    assert statuses(await api.snapshot(waiting)) == ["waiting"]
    await service.stop()
    await api.acall("POST", f"approvals/{waiting['call']}", {"approved": True})
    service.start()
    assert ((await socket.finished(waiting))["status"], latch.calls) == ("completed", 1)
    await api.snapshot(waiting)


async def test_of_many_decisions_at_once_the_first_stands(api, socket, waiting, latch):
    path = f"approvals/{waiting['call']}"
    replies = await asyncio.gather(*(api.acall("POST", path, {"approved": n % 2 == 0}) for n in range(4)))
    [stands] = {reply.json()["approved"] for reply in replies}
    await socket.finished(waiting)
    assert (await decide(socket, waiting["call"], not stands))["approved"] is stands
    assert (count(socket, "approval_resolved"), latch.calls) == (1, int(stands))
    await api.snapshot(waiting)


async def test_an_approval_expires_as_a_denial(quick_patrol, api, socket, cast, waiting, latch):
    await borrow(Approval.objects.update, expires_at=timezone.now())
    assert (await socket.finished(waiting))["status"] == "completed"
    assert ("expired" in cast.heard("clerk")[-1], latch.calls) == (True, 0)
    await api.snapshot(waiting)


async def test_a_late_approval_is_too_late_even_before_the_patrol_has_noticed(socket, waiting):
    await borrow(Approval.objects.update, expires_at=timezone.now())
    assert (await decide(socket, waiting["call"]))["approved"] is False


async def test_a_follow_up_waits_for_the_decision(api, socket, waiting):
    follow_up = await socket.send("And then?", waiting)
    assert statuses(await api.snapshot(waiting)) == ["waiting", "queued"]
    await decide(socket, waiting["call"])
    await socket.finished(follow_up)
    texts = [text for _, text in story(await api.snapshot(waiting))]
    assert texts == ["Pay.", "done latch", "OK.", "And then?", "OK."]


async def test_withdrawing_a_follow_up_leaves_the_approval_open(api, socket, waiting):
    await socket.ok("cancel", run_id=(await socket.send("Never mind.", waiting))["run_id"])
    parked = await api.snapshot(waiting)
    assert (statuses(parked), len(parked["approvals"])) == (["waiting"], 1)


async def test_send_now_reaches_a_waiting_run_after_the_decision(api, socket, cast, waiting):
    await socket.send("In euros.", waiting, steer=True)
    assert statuses(await api.snapshot(waiting)) == ["waiting", "queued"]
    await decide(socket, waiting["call"])
    await socket.finished(waiting)
    assert cast.heard("clerk")[-2:] == ["done latch", "In euros."]
    assert statuses(await api.snapshot(waiting)) == ["completed"] * 2


async def test_stop_denies_what_waits_and_starts_the_next_run(api, socket, waiting, latch):
    follow_up = await socket.send("And then?", waiting)
    assert (await socket.ok("cancel", run_id=waiting["run_id"]))["status"] == "cancelled"
    await socket.finished(follow_up)
    assert (await decide(socket, waiting["call"], always=True))["approved"] is False
    final = await api.snapshot(waiting)
    assert (final["approvals"], final["always_approved"], latch.calls) == ([], [], 0)
    assert calls(final, "pay")[0]["status"] == "cancelled"


async def test_a_waiting_conversation_can_be_deleted(api, socket, waiting):
    assert (await api.acall("DELETE", waiting["path"])).status_code == 204
    reply = await socket.request("approve", tool_execution_id=waiting["call"], approved=True)
    assert reply["code"] == "not_found"


async def test_each_call_of_a_round_is_decided_by_itself(api, socket, cast):
    await cast.add("clerk", [SUM, SUM, Call("echo", value_json="1")], **GUARDED)
    receipt = await socket.send("Go.", agent="clerk")
    first, second = await asked(socket), await asked(socket)
    for call, approved in ((second, True), (first, False)):
        await socket.until("run_waiting")
        await decide(socket, call, approved)
    await socket.finished(receipt)
    ended = [m["tool_status"] for m in (await api.snapshot(receipt))["messages"][1:4]]
    assert ended == ["failed", "success", "success"]


async def test_always_covers_open_and_later_calls_in_this_conversation_only(api, socket, cast):
    await cast.add("clerk", [SUM, SUM], [SUM], ["Done."], [SUM], ["Done."], [SUM], **GUARDED)
    receipt = await socket.send("Go.", agent="clerk")
    await decide(socket, await asked(socket), always=True)
    final = await api.snapshot(await socket.ask("Again.", receipt))
    assert [call["content"] for call in calls(final, "calculate")] == ["42"] * 4
    assert (final["always_approved"], count(socket, "approval_requested")) == (["calculate"], 2)
    await asked(socket, run_id=(await socket.send("Elsewhere.", agent="clerk"))["run_id"])


async def test_trust_that_is_given_by_patch_approves_what_is_open(api, socket, waiting, latch):
    patched = (await api.acall("PATCH", waiting["path"], {"always_approved": ["pay"]})).json()
    assert patched["approvals"] == []
    assert ((await socket.finished(waiting))["status"], latch.calls) == ("completed", 1)
    await api.snapshot(waiting)


@pytest.mark.parametrize("through", ["the API", "the page", "another"])
async def test_trust_that_is_withdrawn_in_mid_run_no_longer_counts(api, socket, cast, monkeypatch, through):
    monkeypatch.setattr(runner, "PATROL_SECONDS", 0.02 if through == "another" else 100)
    await restart()
    await cast.add("clerk", ["So.", gate := Gate(), SUM], **GUARDED)
    created = (await api.acall("POST", "conversations", {"agent": "clerk"})).json()
    await api.acall("PATCH", path := f"conversations/{created['id']}", {"always_approved": ["calculate"]})
    await socket.send("Go.", conversation_id=created["id"])
    await socket.until_text("So.")
    heard, deliver = asyncio.Event(), attempts.Work._deliver
    monkeypatch.setattr(
        attempts.Work, "_deliver", lambda work: (deliver(work), work.trusts("calculate") or heard.set())
    )
    if through == "another":
        await borrow(conversations.update, created["id"], conversations.Changes(always_approved=[]))
    elif through == "the page":
        await borrow((page := Client()).force_login, api.user)
        await borrow(page.post, f"/c/{created['id']}/trusted/")
    else:
        await api.acall("PATCH", path, {"always_approved": []})
    await asyncio.wait_for(heard.wait(), 10)
    gate.open()
    await asked(socket)


async def test_a_member_is_approved_while_its_sibling_still_works(api, socket, cast):
    await cast.add("clerk", [SUM], [SUM], **GUARDED)
    await cast.add("bob", ["Busy", gate := Gate()])
    await cast.add("lead", [ask("clerk"), ask("bob")], members=["clerk", "bob"])
    receipt = await socket.send("Go.", agent="lead")
    await decide(socket, await asked(socket, member_name="clerk"))
    second = await asked(socket, member_name="clerk")
    assert count(socket, "run_waiting") == 0
    gate.open()
    await socket.until("run_waiting", run_id=receipt["run_id"])
    await restart()
    await decide(socket, second)
    await socket.finished(receipt)

    final = await api.snapshot(receipt)
    assert [call["content"] for call in calls(final, "calculate")] == ["42", "42"]
    assert (statuses(final), len(cast.requests("bob"))) == (["completed"] * 3, 1)


async def test_a_member_at_work_keeps_its_place_when_the_run_resumes(api, socket, cast):
    await cast.add("ada", [SUM], **GUARDED)
    await cast.add("bob", [SUM], **GUARDED)
    rules = {"members": ["ada", "bob"], "max_children": 1, "needs_approval": ["ask_agent"]}
    await cast.add("lead", [ask("ada"), ask("bob")], **rules)
    receipt = await socket.send("Go.", agent="lead")
    ask_ada, ask_bob = await asked(socket), await asked(socket)
    await decide(socket, ask_bob)
    bobs = await asked(socket, member_name="bob")
    await socket.until("run_waiting")
    await decide(socket, ask_ada)
    await socket.until("run_waiting")
    await decide(socket, bobs)
    adas = await asked(socket, member_name="ada")
    assert [e["member_name"] for e in socket.events if e["type"] == "run_finished"] == ["bob"]
    await decide(socket, adas)
    await socket.finished(receipt)
    assert statuses(await api.snapshot(receipt)) == ["completed"] * 3


@pytest.mark.parametrize("removed", ["clerk", "lead"])
async def test_deleting_an_agent_that_waits_fails_the_run_and_runs_no_tool(api, socket, cast, latch, removed):
    await cast.add("clerk", [Call("pay", path=latch.path)], **GUARDED)
    await cast.add("lead", [ask("clerk")], members=["clerk"])
    receipt = await socket.send("Go.", agent="lead")
    call = await asked(socket)
    await socket.until("run_waiting")
    await borrow(Agent.objects.filter(name=removed).delete)
    await decide(socket, call)
    assert "members were changed" in (await socket.finished(receipt))["error"]["message"]
    final = (await api.acall("GET", f"conversations/{receipt['conversation_id']}")).json()
    assert (statuses(final), final["approvals"], latch.calls) == (["failed"] * 2, [], 0)


async def test_anothers_approval_and_run_are_like_none(api, socket, waiting, teammate, outsider):
    queued = (await socket.send("And then?", waiting))["run_id"]
    before = await api.snapshot(waiting)
    strangers = [(await borrow(Api, user), waiting["call"], queued) for user in (teammate, outsider)]
    for other, call, run in [*strangers, (api, str(uuid4()), str(uuid4())), (api, "x", "x")]:
        replies = [
            (await other.acall("POST", f"approvals/{call}", {"approved": True})).json()["error"],
            (await other.acall("POST", f"runs/{run}/steer")).json()["error"],
        ]
        async with other.socket() as theirs:
            replies.append(await theirs.request("approve", tool_execution_id=call, approved=True))
            replies.append(await theirs.request("steer", run_id=run))
        expected = [("not_found", "There is no such approval."), ("not_found", "There is no such run.")]
        assert [(reply["code"], reply["message"]) for reply in replies] == expected * 2
    for route in (f"approvals/{waiting['call']}", f"runs/{queued}/steer"):
        assert (await api.acall("POST", route, {"approved": True}, Authorization="")).status_code == 401
    assert await api.snapshot(waiting) == before


async def test_a_bad_decision_gets_a_named_error_and_changes_nothing(api, socket, waiting):
    before = await api.snapshot(waiting)
    for fields, code, cause in [
        ({}, "invalid", "approved"),
        ({"approved": "no"}, "invalid", "approved"),
        ({"approved": 1}, "invalid", "approved"),
        ({"approved": False, "always": True}, "invalid", "always"),
        ({"approved": True, "allways": True}, "invalid", "allways"),
        ({"approved": False, "reason": 1}, "invalid", "reason"),
        ({"approved": False, "reason": "x" * (limits.REASON_CHARS + 1)}, "too_large", "2,000"),
    ]:
        frame = await socket.request("approve", tool_execution_id=waiting["call"], **fields)
        response = await api.acall("POST", f"approvals/{waiting['call']}", fields)
        for error in (frame, response.json()["error"]):
            assert (error["code"], cause in error["message"]) == (code, True), error
    for tools, status in [("pay", 422), ([1], 422), (["x" * 201], 413), (["pay"] * 1001, 413)]:
        assert (await api.acall("PATCH", waiting["path"], {"always_approved": tools})).status_code == status
    assert await api.snapshot(waiting) == before


async def test_the_export_holds_the_decisions_the_evaluation_mark_and_the_fallback(socket, waiting):
    await decide(socket, waiting["call"], False, reason="Too dear.")
    await socket.finished(waiting)
    await borrow(Conversation.objects.update, is_eval=True, always_approved=["look"])
    await borrow(Run.objects.update, fallback_name="spare")
    document = await borrow(lambda: "".join(export.pieces([waiting["conversation_id"]])))
    [exported] = json.loads(document)["conversations"]
    [approval], [run] = exported["approvals"], exported["runs"]
    assert (exported["is_eval"], exported["always_approved"]) == (True, ["look"])
    assert run["fallback_model"] == "spare"
    assert approval["tool_execution_id"] == waiting["call"]
    assert (approval["approved"], approval["reason"]) == (False, "Too dear.")
    assert approval["decided_at"] < approval["expires_at"]
