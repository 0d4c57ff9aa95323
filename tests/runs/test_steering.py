"""Messages that are sent while a run is under way."""

import pytest

from chatapp.core import limits
from tests.runs.cast import ask, restart, statuses, vote
from tests.support.model_server import Call, Gate, Refuse
from tests.support.replica import story

SUM = Call("calculate", expression="6*7")


@pytest.fixture
def gate():
    return Gate()


@pytest.fixture
async def busy(socket, cast, gate):
    """The receipt of a run that calls a tool once the gate opens."""
    await cast.add("ada", ["So.", gate, SUM])
    receipt = await socket.send("Go.", agent="ada")
    await socket.until_text("So.")
    return receipt


async def texts(api, receipt):
    return [text for _, text in story(await api.snapshot(receipt))]


async def test_a_message_waits_visibly_and_can_be_withdrawn_even_after_send_now(api, socket, busy, gate):
    kept, dropped = await socket.send("Kept.", busy), await socket.send("Dropped.", busy, steer=True)
    assert [m["status"] for m in (await api.snapshot(busy))["messages"][-2:]] == ["queued"] * 2
    await socket.ok("cancel", run_id=dropped["run_id"])
    assert (await socket.ok("steer", run_id=dropped["run_id"]))["status"] == "cancelled"
    gate.open()
    await socket.finished(kept)
    assert await texts(api, busy) == ["Go.", "So.", "42", "OK.", "Kept.", "OK."]


async def test_send_now_joins_the_run_at_its_next_step_ahead_of_others(api, socket, cast, busy, gate):
    later, first = await socket.send("Later.", busy), await socket.send("First.", busy)
    for _ in range(2):
        assert (await api.acall("POST", f"runs/{first['run_id']}/steer")).json() == {"status": "queued"}
    await socket.send("Second.", busy, steer=True)
    gate.open()
    assert (await socket.finished(first))["status"] == "completed"
    await socket.finished(later)

    final = await api.snapshot(busy)
    assert await texts(api, busy) == ["Go.", "So.", "42", "First.", "Second.", "OK.", "Later.", "OK."]
    assert [m["run_id"] for m in final["messages"] if m["steered"]] == [busy["run_id"]] * 2
    assert "Second." in cast.requests("ada")[1]["messages"][-1]["content"]
    own = [event["type"] for event in socket.events if event.get("run_id") == first["run_id"]]
    assert own == ["message_queued", "run_steering", "message_complete", "run_finished"]


async def test_send_now_is_answered_in_its_turn_if_the_run_takes_no_further_step(api, socket, cast, gate):
    await cast.add("ada", ["Done.", gate])
    receipt = await socket.send("Go.", agent="ada", steer=True)
    await socket.until_text("Done.")
    late = await socket.send("Wait!", receipt, steer=True)
    gate.open()
    await socket.finished(late)
    final = await api.snapshot(receipt)
    assert [text for _, text in story(final)] == ["Go.", "Done.", "Wait!", "OK."]
    assert final["messages"][-1]["run_id"] == late["run_id"]


async def test_send_now_holds_through_restarts(api, socket, cast, busy):
    await cast.add("ada", ["Half", Gate()])
    await socket.send("Briefly.", busy, steer=True)
    await restart()
    await socket.until_text("Half")
    await restart()
    await socket.finished(busy)
    assert await texts(api, busy) == ["Go.", "So.", "Briefly.", "Half", "OK."]
    assert "".join(cast.heard("ada")).count("Briefly.") == 1


async def test_a_run_that_fails_after_send_now_is_retried_with_the_message(api, socket, cast, busy, gate):
    await cast.add("ada", [Refuse(401)])
    await socket.send("Briefly.", busy, steer=True)
    gate.open()
    await socket.finished(busy)
    await socket.finished(await socket.ok("retry", run_id=busy["run_id"]))
    assert cast.heard("ada")[-1] == "Briefly."
    assert statuses(await api.snapshot(busy)) == ["failed", "completed", "completed"]


async def test_send_now_goes_to_the_leader_and_not_to_a_member(api, socket, cast, gate):
    await cast.add("ada", ["So.", gate, SUM], ["42."])
    await cast.add("lead", [ask("ada")], members=["ada"])
    receipt = await socket.send("Go.", agent="lead")
    await socket.until_text("So.")
    await socket.send("Briefly.", receipt, steer=True)
    gate.open()
    await socket.finished(receipt)
    assert (cast.heard("ada")[-1], cast.heard("lead")[-1]) == ("42", "Briefly.")
    assert await texts(api, receipt) == ["Go.", "42.", "Briefly.", "OK."]


async def test_send_now_reaches_a_council_at_its_next_round(api, socket, cast, gate):
    await cast.add("ada", ["A.", gate], [vote("agent1")], ["Final."])
    await cast.add("panel", members=["ada"], kind="council")
    receipt = await socket.send("Go.", agent="panel")
    await socket.until_text("A.")
    await socket.send("Briefly.", receipt, steer=True)
    gate.open()
    await socket.finished(receipt)
    assert ["Briefly." in str(body) for body in cast.requests("ada")] == [False, True, True]
    assert (await texts(api, receipt))[-1] == "Final."


async def test_a_message_that_waits_keeps_its_agent_and_instructions(api, socket, cast, model, busy, gate):
    await cast.add("bob")
    await socket.send("2", busy, instructions="In French.")
    last = await socket.send("3", busy, agent="bob", instructions="In Greek.")
    gate.open()
    await socket.finished(last)
    instructions = [body["messages"][0]["content"] for body in model.requests]
    assert instructions == ["ada", "ada", "ada\n\nIn French.", "bob\n\nIn Greek."]
    await api.snapshot(busy)


async def test_the_messages_that_wait_have_a_size_limit_together(api, socket, busy, monkeypatch):
    monkeypatch.setattr(limits, "WAITING_CHARS", 10)
    first = await socket.send("é" * 6, busy)
    await socket.send("é" * 4, busy)
    before = await api.snapshot(busy)
    refusal = await socket.request("send", content="x", conversation_id=before["id"], instructions="New.")
    assert (refusal["code"], "10 characters" in refusal["message"]) == ("rate_limited", True)
    assert await api.snapshot(busy) == before
    await socket.ok("cancel", run_id=first["run_id"])
    await socket.send("x", busy)
