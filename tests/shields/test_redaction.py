"""What a shield catches is in no table, no file and no request to a model, by whichever door it comes."""

import json

import pytest
from django.db import connection

from chatapp.engine import redaction
from chatapp.knowledge import collections
from chatapp.models import Agent, User
from chatapp.models.transactions import borrow
from chatapp.runs import screening
from tests.completions.calling import client_of
from tests.runs.cast import ask, vote
from tests.runs.test_client_tools import OSLO, WEATHER, give
from tests.shields.conftest import hits
from tests.support.attachments import uploaded
from tests.support.documents import drain, stock
from tests.support.model_server import Call
from tests.support.pdfs import pdf

SECRET, MARK = "hush@example.org", "[e-mail address removed]"
ESCAPED = '"hu\\u0073h\\u0040example.org"'
"""As JSON, so that a call's own arguments do not hold it."""
SLOW = "a" * 100 + "!"


@pytest.fixture
async def guarded(cast, uploads):
    await cast.add("guarded", redact=["email"], redact_patterns=[r"EMP-\d+"])


@pytest.fixture
async def hanging(cast, monkeypatch):
    monkeypatch.setattr(redaction, "SECONDS", 0.05)
    await cast.add("hanging", redact_patterns=["(a|aa)+$"])


def everything_stored(uploads):
    with connection.cursor() as cursor:
        rows = []
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            rows += cursor.fetchall()
    return repr([rows, [path.read_bytes() for path in uploads.rglob("*") if path.is_file()]])


@pytest.fixture
def nowhere(model, uploads):
    async def check():
        assert MARK in json.dumps(model.requests)
        assert "hush" not in json.dumps(model.requests)
        assert "hush" not in await borrow(everything_stored, uploads)

    return check


async def test_a_message_its_edit_and_its_instructions(guarded, socket, api, nowhere):
    turn = await socket.ask(f"I am {SECRET}, EMP-12 or EMP-13.", agent="guarded", instructions=SECRET)
    snapshot = await api.snapshot(turn)
    assert snapshot["messages"][0]["content"] == f"I am {MARK}, [removed] or [removed]."
    await socket.ask(f"Again: {SECRET}", turn)
    await socket.finished(await socket.ok("edit", message_id=turn["message_id"], content=f"No, {SECRET}"))
    await nowhere()
    assert await hits() == [
        ("email", "instructions", 1),
        *[("email", "message", 1)] * 3,
        ("pattern 1 of guarded", "message", 2),
    ]


async def test_another_agent_gets_the_text_as_it_is(guarded, socket, model):
    await socket.ask(SECRET)
    assert (model.requests[0]["messages"][-1]["content"], await hits()) == (SECRET, [])


async def test_attachments_give_way_to_their_redacted_text(guarded, socket, api, nowhere):
    attached = [
        await uploaded(api, "Report.pdf", pdf(f"By {SECRET}"), "application/pdf"),
        await uploaded(api, f"{SECRET}.csv", "a,b\n1,2\n"),
        await uploaded(api, "long.log", "All is well.\n" * 16_000 + SECRET),
        {"type": "log", "content": f"from {SECRET}"},
    ]
    receipt = await socket.send("Why?", agent="guarded", attachments=attached)
    await socket.until("run_notice", code="reading")
    await borrow(drain)
    await socket.finished(receipt)
    names = [each["name"] for each in (await api.snapshot(receipt))["messages"][0]["attachments"]]
    assert names == ["Report.pdf.txt", f"{MARK}.csv", "long.log", "log.txt"]
    await nowhere()
    assert await hits() == [("email", "attachment", 4)]


async def test_a_tools_result(guarded, cast, socket, nowhere):
    await cast.add("guarded", [Call("echo", value_json=ESCAPED)])
    await socket.ask("Look it up.", agent="guarded")
    await nowhere()
    assert await hits() == [("email", "tool result", 1)]


async def test_a_client_tools_result_and_the_reason_for_a_denial(guarded, cast, socket, nowhere):
    await cast.add("guarded", [OSLO], [Call("calculate", expression="1")], needs_approval=["calculate"])
    receipt = await socket.send("Weather?", agent="guarded", tools=[WEATHER])
    await give(socket, (await socket.until("client_tool_requested"))["tool_execution_id"], output=SECRET)
    call = (await socket.until("approval_requested"))["tool_execution_id"]
    await socket.ok("approve", tool_execution_id=call, approved=False, reason=f"Ask {SECRET}")
    await socket.finished(receipt)
    await nowhere()


async def test_a_history_that_an_openai_client_brings(guarded, cast, api, nowhere):
    await cast.add("guarded", [OSLO])
    call = {"id": "1", "type": "function", "function": {"name": "f", "arguments": json.dumps({"to": SECRET})}}
    messages = [
        {"role": "system", "content": SECRET},
        {"role": "user", "content": SECRET},
        {"role": "assistant", "content": SECRET, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": SECRET},
        {"role": "user", "content": SECRET},
    ]
    async with client_of(api.token) as client:
        asking = {"model": "guarded", "tools": [{"type": "function", "function": WEATHER}]}
        first = await client.chat.completions.with_raw_response.create(messages=messages, **asking)
        reply = first.parse().choices[0].message
        messages += [reply, {"role": "tool", "tool_call_id": reply.tool_calls[0].id, "content": SECRET}]
        await client.chat.completions.create(messages=messages, **asking)
        session = {"X-Session-Id": first.headers["X-Session-Id"]}
        await client.chat.completions.create(messages=messages[1:2], extra_headers=session, **asking)
    assert len(cast.requests("guarded")) == 3
    await nowhere()


async def test_what_was_stored_before_is_kept_from_the_model(guarded, cast, socket, owner):
    def shelve():
        stock(handbook := collections.shared(owner.tenant_id, "handbook"), {"a.md": f"Parking: {SECRET}"})
        Agent.objects.get(name="guarded").collections.add(handbook)
        User.objects.update(instructions=SECRET)

    await borrow(shelve)
    await cast.add("open", [Call("echo", value_json=f'"{SECRET}"')], [f"Hello {SECRET}"])
    await socket.ask("Parking?", await socket.ask(SECRET, agent="open"), agent="guarded")
    assert "hush" not in json.dumps(cast.requests("guarded"))
    assert await hits() == [("email", "documents", 1), ("email", "history", 4), ("email", "instructions", 1)]


@pytest.mark.parametrize("kind", ["team", "council"])
async def test_a_group_removes_what_any_member_would(guarded, cast, socket, nowhere, kind):
    await cast.add("open", [Call("echo", value_json=ESCAPED)], ["Found."], [vote("agent1")])
    await cast.add("guarded", ["Mine."], [vote("agent1")])
    await cast.add("group", [ask("open")], members=["open", "guarded"], kind=kind)
    assert (await socket.ask(SECRET, agent="group"))["status"] == "completed"
    await nowhere()


async def test_a_message_that_cannot_be_checked_in_time_is_refused_and_not_stored(hanging, socket, uploads):
    refusal = await socket.request("send", content=SLOW, agent="hanging")
    assert (refusal["code"], "took too long" in refusal["message"]) == ("invalid", True)
    assert SLOW not in await borrow(everything_stored, uploads)
    assert await hits() == [("pattern 1 of hanging", "message", "failed")]


async def test_slow_checks_take_few_threads_and_hold_up_no_quick_one(hanging, socket, monkeypatch):
    monkeypatch.setattr(screening, "_slow_places", screening.threading.Semaphore(0))
    assert (await socket.request("send", content=SLOW, agent="hanging"))["code"] == "rate_limited"
    assert (await socket.ask("Hello.", agent="hanging"))["status"] == "completed"


async def test_a_result_that_cannot_be_checked_in_time_is_withheld(hanging, cast, socket):
    await cast.add("hanging", [Call("echo", value_json=f'"{SLOW}"')])
    assert (await socket.ask("Go.", agent="hanging"))["status"] == "completed"
    assert "its result is withheld" in cast.heard("hanging")[-1]


async def test_someone_barred_from_the_default_agent_has_their_own_agents_shield(guarded, socket, nowhere):
    await Agent.objects.exclude(name="guarded").aupdate(restricted=True)
    await socket.ask(SECRET, await socket.ask(SECRET), agent="")
    await nowhere()
