"""What runs do when the database fails them, in one process. `tests/faults` has the real failures."""

import asyncio
import errno
import sqlite3
from contextlib import contextmanager

import psycopg
import pytest
from django.db import OperationalError

from chatapp.agents import assembly
from chatapp.core import outages
from chatapp.events import commits, journal
from chatapp.events.types import ToolStarted
from chatapp.models import Agent, Run
from chatapp.models.transactions import borrow, writing
from chatapp.runs import actions, claims, leases
from chatapp.runs.actions import Question
from tests.runs.cast import restart
from tests.support.model_server import Call, Gate


@pytest.fixture(autouse=True)
def no_outage_is_remembered(monkeypatch):
    monkeypatch.setattr(outages, "_last_seen", 0.0)
    monkeypatch.setattr(outages, "RETRY_SECONDS", 0.01)


def lose_the_connection(*_):
    raise OperationalError("the connection is lost") from psycopg.OperationalError()


def has_a_call(batch):
    return any(isinstance(item, ToolStarted) for items in batch.values() for item in items)


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), outages.DISK_FULL),
        (psycopg.errors.DiskFull(), outages.DISK_FULL),
        (psycopg.errors.AdminShutdown(), outages.NO_DATABASE),
        (psycopg.errors.IdleInTransactionSessionTimeout(), outages.NO_DATABASE),
        (psycopg.errors.ProgramLimitExceeded(), None),
        (psycopg.errors.QueryCanceled(), None),
        (sqlite3.OperationalError("too many SQL variables"), None),
        (FileNotFoundError(errno.ENOENT, "No such file"), None),
    ],
)
def test_only_what_passes_is_an_outage(failure, message):
    assert getattr(outages.cause_of(failure), "message", None) == message


@pytest.mark.parametrize("was_stored", [False, True])
async def test_a_commit_whose_answer_was_lost_is_stored_once(api, socket, model, monkeypatch, was_stored):
    model.reply("One", gate := Gate(), " two")
    receipt = await socket.send("Go.")
    await socket.until_text("One")

    @contextmanager
    def failing_once():
        monkeypatch.setattr(commits, "writing", writing)
        with writing():
            yield
            if not was_stored:
                lose_the_connection()
        lose_the_connection()

    monkeypatch.setattr(commits, "writing", failing_once)
    gate.open()
    assert (await socket.finished(receipt))["status"] == "completed"
    assert commits.writing is writing
    assert [m["content"] for m in (await api.snapshot(receipt))["messages"]] == ["Go.", "One two"]
    assert "".join(e["content"] for e in socket.events if e["type"] == "message_chunk") == "One two"
    assert len(model.requests) == 1


async def test_an_outage_does_not_use_up_a_runs_time(api, socket, model, latch, monkeypatch):
    await borrow(Agent.objects.update, time_limit=5)
    latch.release()
    model.reply(Call("pay", path=latch.path))
    store, refused, over = journal._store, asyncio.Event(), asyncio.Event()
    loop = asyncio.get_running_loop()

    def refuse_calls(batch):
        if over.is_set() or not has_a_call(batch):
            return store(batch)
        loop.call_soon_threadsafe(refused.set)
        return lose_the_connection()

    monkeypatch.setattr(journal, "_store", refuse_calls)
    receipt = await socket.send("Go.")
    await refused.wait()
    await asyncio.sleep(5)
    assert latch.calls == 0
    over.set()
    assert ((await socket.finished(receipt))["status"], latch.calls) == ("completed", 1)


async def test_a_step_that_meets_an_outage_is_resumed_and_counts_no_crash(quick_patrol, socket, monkeypatch):
    build, tries = assembly.Assembly.build, []

    def failing(*arguments):
        tries.append(1)
        return build(*arguments) if len(tries) > claims.MOST_CRASHES else lose_the_connection()

    monkeypatch.setattr(assembly.Assembly, "build", failing)
    assert (await socket.ask("Go."))["status"] == "completed"
    assert await borrow(Run.objects.values_list("attempt", "crashes").get) == (claims.MOST_CRASHES + 1, 0)


async def test_a_process_can_end_during_an_outage(socket, model, monkeypatch):
    model.reply("One", gate := Gate(), " two", end := Gate())
    receipt = await socket.send("Go.")
    await socket.until_text("One")
    store, refused, loop = journal._store, asyncio.Event(), asyncio.get_running_loop()
    monkeypatch.setattr(
        journal, "_store", lambda _: lose_the_connection(loop.call_soon_threadsafe(refused.set))
    )
    gate.open()
    await refused.wait()
    await restart()
    monkeypatch.setattr(journal, "_store", store)
    end.open()
    assert (await socket.finished(receipt))["status"] == "completed"


def test_after_an_outage_the_holder_gets_one_more_lease_to_renew_in(owner, endpoint, monkeypatch):
    conversation_id = actions.send(owner, Question(content="Go.")).conversation_id
    attempt = claims.take(conversation_id).attempt
    leases.expire_all()
    outages.note()
    assert claims.take(conversation_id) is None
    assert leases.unattended() == set()
    assert leases.renew([attempt]) == []


async def test_no_tool_starts_in_a_run_that_was_taken_over_after_its_call_was_stored(
    socket, model, latch, monkeypatch
):
    latch.release()
    model.reply(Call("pay", path=latch.path))
    store = journal._store

    def freeze_after_the_call(batch):
        stored = store(batch)
        if has_a_call(batch):
            leases.expire_all()
            leases.release([claims.take(Run.objects.get().conversation_id).attempt])
        return stored

    monkeypatch.setattr(journal, "_store", freeze_after_the_call)
    turn = await socket.ask("Go.")
    assert (turn["status"], latch.calls) == ("completed", 0)
