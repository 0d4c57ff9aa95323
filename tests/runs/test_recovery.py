"""Leases and attempts, in one process. `test_crashes.py` kills real ones."""

import asyncio
from datetime import timedelta

import pytest
from django.db import IntegrityError, OperationalError

from chatapp.events import journal
from chatapp.events.types import ToolStarted
from chatapp.models import Run
from chatapp.models.transactions import borrow, writing
from chatapp.runs import actions, claims, leases
from chatapp.runs.actions import Question
from tests.runs.cast import ask, calls, restart, speaker
from tests.support.model_server import Call, Gate


def test_a_held_run_cannot_be_taken_but_a_lapsed_one_can(owner, endpoint):
    receipt = actions.send(owner, Question(content="Go."))
    assert leases.unattended() == {receipt.conversation_id}
    first = claims.take(receipt.conversation_id)
    assert (claims.take(receipt.conversation_id), leases.unattended()) == (None, set())
    leases.expire_all()
    second = claims.take(receipt.conversation_id)
    assert leases.renew([first.attempt, second.attempt]) == [first.attempt]


def test_three_crashed_attempts_fail_the_run_and_the_next_one_starts(owner, endpoint):
    first = actions.send(owner, Question(content="Poison."))
    second = actions.send(owner, Question(content="Next.", conversation_id=first.conversation_id))
    for _ in range(3):
        assert claims.take(first.conversation_id).attempt.run_id == first.run_id
        leases.expire_all()
    assert claims.take(first.conversation_id) is None
    assert Run.objects.get(pk=first.run_id).error_code == "crashed"
    assert claims.take(first.conversation_id).attempt.run_id == second.run_id


def test_a_hand_over_is_no_crash(owner, endpoint):
    receipt = actions.send(owner, Question(content="Go."))
    for _ in range(5):
        leases.release([claims.take(receipt.conversation_id).attempt])
        leases.expire_all()
    assert Run.objects.values_list("status", "crashes").get() == ("running", 0)


def test_the_database_allows_one_active_run_a_conversation(owner, endpoint):
    first = actions.send(owner, Question(content="1"))
    actions.send(owner, Question(content="2", conversation_id=first.conversation_id))
    with pytest.raises(IntegrityError), writing():
        Run.objects.update(status="running")


async def test_a_restart_in_mid_answer_keeps_the_text_and_finishes(api, socket, model):
    model.reply("Half", Gate())
    model.reply("Whole.")
    receipt = await socket.send("Go.")
    await socket.until_text("Half")
    await restart()
    await socket.finished(receipt)
    messages = (await api.snapshot(receipt))["messages"]
    assert [(m["content"], m["status"]) for m in messages[1:]] == [
        ("Half", "interrupted"),
        ("Whole.", "complete"),
    ]
    assert model.requests[1]["messages"] == model.requests[0]["messages"]


async def test_an_attempt_that_was_presumed_dead_cannot_write(api, socket, model):
    model.reply("Old", wake := Gate(), " and stale", end := Gate())
    receipt = await socket.send("Go.")
    await socket.until_text("Old")

    def another_process_takes_over():
        with writing():
            leases.expire_all()
            return claims.take(Run.objects.get().conversation_id)

    assert (await borrow(another_process_takes_over)).attempt.number == 2
    wake.open()
    await asyncio.to_thread(lambda: end.abandoned.wait(5) or wake.abandoned.wait(30))
    assert (await api.snapshot(receipt))["messages"][1]["content"] == "Old"


async def test_a_failed_commit_shows_nothing_and_the_run_resumes(
    quick_patrol, api, socket, model, monkeypatch
):
    monkeypatch.setattr(leases, "LEASE", timedelta(seconds=0.3))
    model.reply("Seen", gate := Gate(), " unseen")
    model.reply("Whole.")
    receipt = await socket.send("Go.")
    await socket.until_text("Seen")
    store = journal._store

    def fail_once(batch):
        monkeypatch.setattr(journal, "_store", store)
        raise OperationalError("database or disk is full")

    monkeypatch.setattr(journal, "_store", fail_once)
    gate.open()
    assert (await socket.finished(receipt))["status"] == "completed"
    assert [m["content"] for m in (await api.snapshot(receipt))["messages"]] == ["Go.", "Seen", "Whole."]
    assert "unseen" not in str(socket.events)


async def test_a_members_tool_does_not_act_if_its_call_could_not_be_stored(
    quick_patrol, api, socket, model, cast, latch, monkeypatch
):
    monkeypatch.setattr(leases, "LEASE", timedelta(seconds=0.3))
    latch.release()
    await cast.add("ada")
    await cast.add("lead", members=["ada"])
    first_step = {"lead": ask("ada"), "ada": Call("pay", path=latch.path)}
    model.respond = lambda body: [first_step[speaker(body)] if len(body["messages"]) == 2 else "OK."]
    store = journal._store

    def fail_the_first_call(batch):
        items = [item for items in batch.values() for item in items]
        if not any(isinstance(item, ToolStarted) and item.tool_name == "pay" for item in items):
            return store(batch)
        monkeypatch.setattr(journal, "_store", store)
        raise OperationalError("database or disk is full")

    monkeypatch.setattr(journal, "_store", fail_the_first_call)
    turn = await socket.ask("Go.", agent="lead")
    assert (turn["status"], latch.calls, len(calls(await api.snapshot(turn), "pay"))) == ("completed", 1, 1)
