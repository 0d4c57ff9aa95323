"""Teams through the websocket API."""

import asyncio
import json

import pytest

from chatapp.conversations import export, snapshots
from chatapp.engine import tokens
from chatapp.models import Conversation, Message, Run, Session
from chatapp.models.transactions import borrow
from tests.runs.cast import ask, calls, restart, statuses
from tests.support.model_server import Call, Gate, Refuse, Think
from tests.support.replica import story

ORIGIN = "run_id", "source", "member_name", "parent_message_id"


@pytest.fixture
async def nested(cast):
    """`lead` asks `deputy`, who asks `ada`."""
    await cast.add("ada")
    await cast.add("deputy", [ask("ada")], members=["ada"])
    await cast.add("lead", [ask("deputy")], members=["deputy"])


async def test_a_members_work_is_a_child_run_in_a_child_session_under_its_call(api, socket, cast):
    await cast.add("ada", [Think("Hm."), "So.", Call("calculate", expression="6*7")], ["42."])
    await cast.add("lead", ["Asking.", ask("ada", "Multiply.")], ["It is 42."], members=["ada"])
    turn = await socket.ask("Go.", agent="lead")

    final = await api.snapshot(turn)
    [call], (root, child) = calls(final, "ask_agent"), final["runs"]
    assert story(final) == [("user", "Go."), ("pre", "Asking."), ("ask_agent", "42."), ("post", "It is 42.")]
    assert story(final, call["id"]) == [("pre", "So."), ("calculate", "42"), ("post", "42.")]
    assert cast.heard("ada") == ["Multiply.", "So.", "42"]
    assert (child["parent_run_id"], child["question_id"]) == (root["id"], call["id"])
    origins = {(root["id"], "team_leader", None, None), (child["id"], "team_member", "ada", call["id"])}
    for items in (socket.events[1:], final["messages"][1:]):
        assert {tuple(item[field] for field in ORIGIN) for item in items} == origins
    started = [(e["parent_run_id"], e["cancellable"]) for e in socket.events if e["type"] == "run_started"]
    assert started == [(None, True), (root["id"], False)]
    sessions = Session.objects.order_by("seq").values_list("agent__name", "parent__agent__name")
    assert await borrow(list, sessions) == [("lead", None), ("ada", "lead")]


async def test_members_that_stream_in_turns_write_one_message_each(api, socket, cast):
    await cast.add("ada", ["A1 ", ada := Gate(), "A2"])
    await cast.add("bob", [bob := Gate(), "B1"])
    await cast.add("lead", [ask("ada"), ask("bob")], members=["ada", "bob"])
    receipt = await socket.send("Go.", agent="lead")
    await socket.until_text("A1")
    bob.open()
    await socket.until("run_finished", member_name="bob")
    midway = (await api.acall("GET", f"conversations/{receipt['conversation_id']}")).json()
    assert [m["content"] for m in midway["messages"] if m["member_name"]] == ["A1 ", "B1"]
    ada.open()
    await socket.finished(receipt)

    final = await api.snapshot(receipt)
    said = [story(final, call["id"]) for call in calls(final, "ask_agent")]
    assert said == [[("complete", "A1 A2")], [("complete", "B1")]]


async def test_a_member_asked_twice_at_once_and_once_more_answers_under_each_call(api, socket, cast):
    await cast.add("ada", ["One", gate := Gate()], ["Two", gate], ["Three"])
    await cast.add("lead", [ask("ada"), ask("ada")], [ask("ada", "Again.")], members=["ada"])
    receipt = await socket.send("Go.", agent="lead")
    await socket.until_text("One")
    await socket.until_text("Two")
    gate.open()
    await socket.finished(receipt)

    final = await api.snapshot(receipt)
    asked = calls(final, "ask_agent")
    assert sorted(call["content"] for call in asked) == ["One", "Three", "Two"]
    assert all(story(final, call["id"]) == [("complete", call["content"])] for call in asked)
    assert cast.heard("ada") == ["Again."]


async def test_a_cycle_is_a_failed_call(api, socket, cast):
    await cast.add("ada")
    await cast.add("bob", [ask("ada")], members=["ada"])
    await cast.add("ada", [ask("bob")], members=["bob"])
    final = await api.snapshot(await socket.ask("Go.", agent="ada"))
    assert [call["tool_status"] for call in calls(final, "ask_agent")] == ["success", "failed"]
    assert "ada → bob → ada" in cast.heard("bob")[-1]
    assert statuses(final) == ["completed", "completed"]


async def test_the_stored_depth_limit_holds(api, socket, cast, nested):
    await cast.add("lead", members=["deputy"], max_depth=1)
    assert statuses(await api.snapshot(await socket.ask("Go.", agent="lead"))) == ["completed"] * 2
    assert "nested deeper" in cast.heard("deputy")[-1]


async def test_the_leader_is_told_of_a_member_that_fails_or_times_out(api, socket, cast):
    await cast.add("ada", [Refuse(401)])
    await cast.add("bob", [Gate()])
    await cast.add("lead", [ask("ada"), ask("bob")], members=["ada", "bob"], member_time_limit=1)
    final = await api.snapshot(await socket.ask("Go.", agent="lead"))
    assert statuses(final) == ["completed", "failed", "failed"]
    assert [run["error"]["code"] for run in final["runs"][1:]] == ["model_error", "timeout"]
    assert [text[:18] for text in cast.heard("lead")[-2:]] == ["Error: ada failed.", "Error: bob failed."]


async def test_usage_adds_up_to_each_parent(api, socket, nested):
    final = await api.snapshot(await socket.ask("Go.", agent="lead"))
    usage = [tuple(run["usage"].values()) for run in final["runs"]]
    assert usage == [(50, 25, False), (30, 15, False), (10, 5, False)]


@pytest.mark.parametrize(("restarts", "expected"), [(False, [120, 110, 100]), (True, [220, 210, 200])])
async def test_a_request_that_is_cut_off_counts_its_estimated_input(
    api, socket, cast, nested, monkeypatch, restarts, expected
):
    monkeypatch.setattr(tokens, "in_request", lambda request: 100)
    await cast.add("ada", ["Half", Gate()], ["Again", Gate()])
    receipt = await socket.send("Go.", agent="lead")
    await socket.until_text("Half")
    if restarts:
        await restart()
        await socket.until_text("Again")
    await socket.ok("cancel", run_id=receipt["run_id"])
    usage = [run["usage"] for run in (await api.snapshot(receipt))["runs"]]
    assert [each["input_tokens"] for each in usage] == expected
    assert all(each["estimated"] for each in usage)
    assert usage[0]["output_tokens"] == usage[2]["output_tokens"] + 10 > 10


async def test_stop_reaches_every_child_and_the_conversation_goes_on(api, socket, cast, nested, latch):
    await cast.add("ada", ["Half", gate := Gate()])
    await cast.add("bob", [Call("pay", path=latch.path)])
    await cast.add("chief", [ask("deputy"), ask("bob")], members=["deputy", "bob"])
    receipt = await socket.send("Go.", agent="chief")
    await socket.until_text("Half")
    await latch.called()
    await socket.ok("cancel", run_id=receipt["run_id"])
    assert await asyncio.to_thread(gate.abandoned.wait, 30)

    final = await api.snapshot(await socket.ask("Next.", receipt))
    assert statuses(final) == ["cancelled"] * 4 + ["completed"]
    assert {m["status"] for m in final["messages"][1:-2]} == {"cancelled"}
    assert cast.heard("chief")[2:] == ["Error: Stopped before it returned a result."] * 2 + ["Next."]


async def test_a_members_run_is_neither_stopped_nor_retried_on_its_own(api, socket, cast, nested):
    await cast.add("ada", ["Half", Gate()])
    receipt = await socket.send("Go.", agent="lead")
    child = (await socket.until("message_chunk"))["run_id"]
    assert receipt["run_id"] in (await socket.request("cancel", run_id=child))["message"]
    await socket.ok("cancel", run_id=receipt["run_id"])
    assert receipt["run_id"] in (await socket.request("retry", run_id=child))["message"]
    await socket.finished(await socket.ok("retry", run_id=receipt["run_id"]))
    assert statuses(await api.snapshot(receipt)) == ["cancelled"] * 3 + ["completed"]


async def test_a_restart_resumes_a_member_and_does_not_ask_a_finished_one_again(api, socket, cast):
    await cast.add("ada", ["Done."])
    await cast.add("bob", ["Half", Gate()], ["Whole."])
    await cast.add("lead", [ask("ada"), ask("bob")], members=["ada", "bob"])
    receipt = await socket.send("Go.", agent="lead")
    await socket.until("run_finished", member_name="ada")
    await socket.until_text("Half")
    await restart()
    await socket.finished(receipt)
    assert statuses(await api.snapshot(receipt)) == ["completed"] * 3
    assert (cast.heard("lead")[-2:], len(cast.requests("ada"))) == (["Done.", "Whole."], 1)


async def test_deleting_the_conversation_stops_its_members_and_leaves_no_row(api, socket, cast, nested):
    await cast.add("ada", ["Half", gate := Gate()])
    receipt = await socket.send("Go.", agent="lead")
    await socket.until_text("Half")
    assert (await api.acall("DELETE", f"conversations/{receipt['conversation_id']}")).status_code == 204
    assert await asyncio.to_thread(gate.abandoned.wait, 30)
    assert [await borrow(table.objects.count) for table in (Conversation, Run, Session, Message)] == [0] * 4


async def test_a_page_holds_its_turns_members_and_counts_their_text(api, socket, cast, monkeypatch):
    await cast.add("ada", *[["x" * 100, Call("calculate", expression="1")], ["Done."]] * 2)
    await cast.add("lead", *[[ask("ada")], ["OK."]] * 2, members=["ada"])
    receipt = await socket.ask("Second.", await socket.ask("First.", agent="lead"))
    whole = await api.snapshot(receipt)
    monkeypatch.setattr(snapshots, "CHARS", 100)
    path = f"conversations/{receipt['conversation_id']}"
    last = (await api.acall("GET", path)).json()
    first = (await api.acall("GET", f"{path}?before={last['before']}")).json()
    assert (last["messages"][0]["content"], first["has_more"]) == ("Second.", False)
    for field in ("messages", "runs"):
        assert first[field] + last[field] == whole[field]


async def test_an_export_holds_the_members_messages_runs_and_sessions(api, socket, nested):
    final = await api.snapshot(await socket.ask("Go.", agent="lead"))
    [exported] = json.loads(await borrow("".join, export.pieces([final["id"]])))["conversations"]
    assert exported["messages"] == final["messages"]
    for rows in (exported["runs"], exported["sessions"]):
        assert [row["agent"] for row in rows] == ["lead", "deputy", "ada"]
        assert [row["parent_id"] for row in rows] == [None, rows[0]["id"], rows[1]["id"]]
