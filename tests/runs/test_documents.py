"""Grounding, deflection and citations, as an integrator sees them."""

import json
import re
import sqlite3
from contextlib import ExitStack, closing

import pytest
from django.db import connection

from chatapp import service
from chatapp.knowledge import collections, documents
from chatapp.models import Agent, Gap, Group, Membership, Source
from chatapp.models.transactions import borrow
from tests.support.api import Api
from tests.support.documents import stock
from tests.support.model_server import Call, Gate, Refuse
from tests.support.replica import story

HANDBOOK = {
    "leave.md": "# Annual leave\n\nStaff get 25 days of annual leave.\n",
    "contractors.md": "# Contractors\n\nContractors get no annual leave.\n",
    "parking.md": "# Parking\n\nThe garage opens at six.\n",
}
LEAVE = "How many days of annual leave do staff get?"


@pytest.fixture
def handbook(transactional_db, owner, api):
    collection = collections.create(owner.tenant_id, "handbook")
    stock(collection, HANDBOOK)
    for name, fields in {
        "small": {"max_rounds": 0},
        "explorer": {"tools": ["ls", "grep", "read", "search"]},
        "strict": {"documents_only": True, "tools": ["search"]},
    }.items():
        Agent.objects.create(tenant=owner.tenant, name=name, **fields).collections.add(collection)
    return collection


def prompt(request):
    return next(m["content"] for m in reversed(request["messages"]) if m["role"] == "user")


def number_of(path, request):
    return int(re.findall(rf"\[(\d+)\] handbook/{path}", json.dumps(request["messages"]))[-1])


def cited(message):
    return [(source["number"], source["path"]) for source in message["citations"]]


async def test_an_agent_without_tools_is_given_the_best_passages_and_cites_them(handbook, socket, api, model):
    model.reply("25 days [1], not 30 [9]. See `days[2]`.")
    turn = await socket.ask(LEAVE, agent="small")
    [request] = model.requests
    assert "tools" not in request
    assert "[1] handbook/leave.md:1-3 (Annual leave)\n# Annual leave\n\nStaff get 25" in prompt(request)
    assert "garage" not in prompt(request)
    assert prompt(request).endswith(LEAVE)

    question, answer = (await api.snapshot(turn))["messages"]
    assert (question["content"], answer["phase"]) == (LEAVE, "complete")
    assert cited(answer) == [(1, "handbook/leave.md")]
    source = (await api.acall("GET", f"sources/{answer['citations'][0]['id']}")).json()
    assert (source["text"], source["document"]) == (HANDBOOK["leave.md"], "unchanged")


async def test_only_what_this_turn_retrieved_can_be_cited_and_a_number_keeps_its_meaning(
    handbook, socket, api, model
):
    model.reply("25 [1].")
    model.respond = lambda body: [f"At six [{number_of('parking.md', body)}], as in [1]."]
    turn = await socket.ask(LEAVE, agent="small")
    await api.acall("POST", f"conversations/{turn['conversation_id']}/clear")
    await socket.ask("When does the parking garage open?", turn)
    model.reply("25 [1].")
    await socket.ask(LEAVE, turn)
    answers = [cited(m) for m in (await api.snapshot(turn))["messages"] if m["role"] == "assistant"]
    assert [[path for _, path in each] for each in answers] == [
        ["handbook/leave.md"],
        ["handbook/parking.md"],
        ["handbook/leave.md"],
    ]


async def test_a_follow_up_is_searched_with_its_context(handbook, socket, model):
    turn = await socket.ask(LEAVE, agent="strict")
    await socket.ask("And for them?", turn)
    assert "Staff get 25 days" in prompt(model.requests[1])
    assert json.dumps(model.requests[1]).count("Staff get 25 days") == 1


@pytest.fixture
def nothing_is_held(handbook):
    """Takes the whole database for a moment: a query delays that, and a held connection prevents it."""
    connection.close()
    name, pool = connection.settings_dict["NAME"], getattr(connection, "pool", None)

    def check():
        with ExitStack() as stack:
            if pool:
                return all(stack.enter_context(pool.connection(timeout=20)) for _ in range(pool.max_size))
            alone = stack.enter_context(closing(sqlite3.connect(name, timeout=20)))
            return alone.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0

    return check


async def test_no_connection_is_held_at_any_model_request(nothing_is_held, socket, api, model):
    free = []
    calls = [
        Call("ls"),
        Call("grep", pattern="garage"),
        Call("read", path="handbook/parking.md"),
        Call("search", query="garage"),
    ]

    def respond(body):
        free.append(nothing_is_held())
        return [calls.pop(0) if calls else f"At six [{number_of('parking.md', body)}]."]

    model.respond = respond
    turn = await socket.ask(LEAVE, agent="explorer")
    assert free == [True] * 5
    _, *tools, answer = (await api.snapshot(turn))["messages"]
    assert [tool["tool_status"] for tool in tools] == ["success"] * 4
    assert [path for _, path in cited(answer)] == ["handbook/parking.md"]


async def test_a_question_that_the_documents_do_not_answer_is_deflected_and_listed(
    handbook, socket, api, model
):
    question = "Which wine goes with grilled salmon in a garage band's rider?"
    turn = await socket.ask(question, agent="strict")
    assert (turn["status"], model.requests) == ("completed", [])
    _, (phase, text) = story(await api.snapshot(turn))
    assert phase == "complete"
    assert text.startswith("That is not in the documents.\n\nThe nearest topics are:\n\n- Parking")
    gap = await borrow(Gap.objects.get)
    assert (gap.question, gap.agent_name, gap.topics) == (question, "strict", ["Parking"])


async def test_an_agent_that_may_say_more_is_just_asked(handbook, socket, model):
    await socket.ask("Which wine goes with salmon?", agent="small")
    assert prompt(model.requests[0]) == "Which wine goes with salmon?"


async def test_a_user_outside_the_group_gets_no_passage_and_no_topic(handbook, socket, api, model):
    await borrow(collections.update, handbook, restricted=True)
    turn = await socket.ask(LEAVE, agent="strict")
    assert "leave" not in story(await api.snapshot(turn))[1][1].lower()
    assert not model.requests


async def test_a_source_outlives_its_document_but_not_the_readers_right(
    handbook, socket, api, model, teammate, outsider
):
    model.reply("25 [1].")
    turn = await socket.ask(LEAVE, agent="small")
    final = await api.snapshot(turn)
    path = f"sources/{final['sources'][0]['id']}"
    assert "Staff get" not in json.dumps([final, socket.events])

    async def opened():
        source = (await api.acall("GET", path)).json()
        return source.get("text"), source.get("document")

    changed = await borrow(stock, handbook, {"leave.md": "Staff get 30 days."})
    assert await opened() == (HANDBOOK["leave.md"], "changed")
    await borrow(documents.remove, changed["leave.md"])
    assert await opened() == (HANDBOOK["leave.md"], "gone")
    for stranger in (teammate, outsider):
        assert (await (await borrow(Api, stranger)).acall("GET", path)).status_code == 404

    group = await borrow(Group.objects.create, tenant=api.user.tenant, name="hr")
    await borrow(collections.update, handbook, groups=["hr"])
    assert await opened() == (None, None)
    await borrow(group.members.add, api.user)
    assert await opened() == (HANDBOOK["leave.md"], "gone")

    await api.acall("DELETE", f"conversations/{turn['conversation_id']}")
    assert await borrow(Source.objects.count) == 0


async def test_citations_survive_a_stop_a_retry_and_a_restart(handbook, socket, api, model):
    model.reply(Call("grep", pattern="garage"))
    model.reply("At six [1]", Gate())
    turn = await socket.send("Explore.", agent="explorer")
    await socket.until_text("[1]")
    await socket.ok("cancel", run_id=turn["run_id"])

    model.reply("Six [1]", Gate())
    again = await socket.ok("retry", run_id=turn["run_id"])
    await socket.until_text("Six [1]")
    await service.stop()
    model.reply(Refuse(503))
    model.reply("It opens at six [1].")
    service.start()
    await socket.finished(again)
    answers = [m for m in (await api.snapshot(turn))["messages"] if m["role"] == "assistant"]
    assert [m["status"] for m in answers] == ["cancelled", "interrupted", "complete"]
    assert [cited(m) for m in answers] == [[(1, "handbook/parking.md")]] * 3


@pytest.mark.parametrize("kind", ["team", "council"])
async def test_the_final_answer_can_cite_what_a_member_read(handbook, socket, api, model, kind):
    def form():
        group = Agent.objects.create(tenant=api.user.tenant, name="group", kind=kind)
        Membership.objects.create(agent=group, member=Agent.objects.get(name="small"))

    await borrow(form)
    if kind == "team":
        model.reply(Call("ask_agent", agent="small", task=LEAVE))
    model.reply("25 [1].")
    if kind == "council":
        model.reply(Call("vote", agent_id="agent1", reason="Right."))
    model.reply("It is 25 [1].")
    final = await api.snapshot(await socket.ask(LEAVE, agent="group"))
    assert cited(final["messages"][-1]) == [(1, "handbook/leave.md")]


async def test_the_assistant_reads_a_users_own_collection_and_gets_the_tools_for_it(socket, api, model):
    await socket.ask(LEAVE)
    notes = await borrow(collections.create, api.user.tenant_id, "notes", owner=api.user)
    await borrow(stock, notes, HANDBOOK)
    await socket.ask(LEAVE)
    before, after = ({tool["function"]["name"] for tool in each["tools"]} for each in model.requests)
    assert after - before == {"ls", "grep", "read", "search"}
    assert "[1] ~notes/leave.md" in prompt(model.requests[1])
