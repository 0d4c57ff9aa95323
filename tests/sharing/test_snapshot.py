"""What a link holds, and what a copy of it becomes."""

import pytest
from django.test import Client

from chatapp.engine.citations import Passage, Retrieved
from chatapp.knowledge import collections
from chatapp.models import Agent, Share, Source, Tenant
from chatapp.models.transactions import borrow
from tests.runs.cast import ask, vote
from tests.support.api import Api
from tests.support.attachments import uploaded
from tests.support.documents import stock
from tests.support.model_server import Call, Gate, Refuse, Think
from tests.support.replica import story
from tests.web.pages import drawn


async def share(api, turn, **body):
    response = await api.acall("POST", f"conversations/{turn['conversation_id']}/shares", body)
    assert response.status_code == 201, response.content
    return response.json()["key"]


def _seen(user, key):
    client = Client()
    if user:
        client.force_login(user)
    rest = Api(user).call("GET", f"shared/{key}") if user else client.get(f"/api/v1/shared/{key}")
    page = client.get(f"/s/{key}/")
    assert page.status_code == rest.status_code == 200
    return page.text, rest.text


async def found(words, user, key):
    """Those that the reader gets, which are the same on the page and by REST."""
    page, rest = ([word for word in words if word in text] for text in await borrow(_seen, user, key))
    assert page == rest
    return page


async def copied(user, key):
    reader = await borrow(Api, user)
    response = await reader.acall("POST", f"shared/{key}/copy")
    assert response.status_code == 201, response.content
    return reader, response.json()


@pytest.fixture
async def teamwork(socket, cast):
    await cast.add(
        "ada", [Think("member-thought"), "member-note", Call("calculate", expression="1+1")], ["result"]
    )
    await cast.add(
        "lead",
        [Think("lead-thought"), ask("ada", "the-task")],
        ["Next.", Call("calculate", expression="6*7")],
    )
    await cast.add("lead", ["It is done."], members=["ada"])
    return await socket.ask("Go.", agent="lead", instructions="own-rules")


async def test_only_what_the_owner_includes_is_stored_or_shown(api, socket, teamwork, teammate):
    work = ["member-note", "the-task"]
    words = ["own-rules", "lead-thought", "member-thought", *work, "Later.", "It is done."]
    expected = {
        (): [],
        ("with_instructions",): ["own-rules"],
        ("with_thinking",): ["lead-thought"],
        ("with_tools",): work,
        ("with_thinking", "with_tools"): ["lead-thought", "member-thought", *work],
    }
    keys = {names: await share(api, teamwork, **dict.fromkeys(names, True)) for names in expected}
    await socket.ask("Later.", teamwork)
    for names, key in keys.items():
        stored = (await borrow(Share.objects.get, key=key)).record
        assert [word for word in words if word in stored] == [*expected[names], "It is done."]
        assert await found(words, teammate, key) == [*expected[names], "It is done."]


@pytest.mark.parametrize(
    ("with_tools", "heard"),
    [(False, ["Next.\n\nIt is done."]), (True, [None, "result", "Next.", "42", "It is done."])],
)
async def test_a_copy_goes_on_alone(api, teamwork, cast, teammate, with_tools, heard):
    reader, copy = await copied(teammate, await share(api, teamwork, with_tools=with_tools))
    assert (copy["title"], copy["agent"], copy["instructions"]) == ("Go.", "lead", "")
    await api.acall("DELETE", f"conversations/{teamwork['conversation_id']}")
    async with reader.socket() as socket:
        await socket.ask("And now?", {"conversation_id": copy["id"]})
    assert [text or None for text in cast.heard("lead")] == ["Go.", *heard, "And now?"]


async def test_a_copy_uses_only_an_agent_that_the_reader_may_choose(api, teamwork, teammate, outsider):
    await borrow(Tenant.objects.update, public_links=True)
    key = await share(api, teamwork, audience="public")
    await borrow(Agent.objects.filter(name="lead").update, selectable=False)
    for user in teammate, outsider:
        assert (await copied(user, key))[1]["agent"] == "assistant"


async def test_a_council_is_shown_with_or_without_its_sitting(api, socket, cast, teammate):
    await cast.add("ada", ["Tea."], [vote("agent1", "Warmer.")], ["Tea."])
    await cast.add("bob", ["Milk."], [vote("agent1")])
    await cast.add("panel", kind="council", members=["ada", "bob"])
    turn = await socket.ask("What?", agent="panel")
    words = ["Tea.", "Milk.", "Warmer."]
    assert await found(words, teammate, await share(api, turn)) == ["Tea."]
    assert await found(words, teammate, await share(api, turn, with_tools=True)) == words


async def test_an_answer_under_way_is_shared_as_far_as_it_has_come(api, socket, served, teammate):
    served.reply("Half", Gate(), " more.")
    turn = await socket.send("Go.")
    await socket.until("message_chunk")
    await socket.send("Waiting.", turn)
    key = await share(api, turn)
    assert "was not finished" in (await borrow(_seen, teammate, key))[0]
    assert [text for _, text in story((await copied(teammate, key))[1])] == ["Go.", "Half"]


async def test_a_failure_is_not_told_and_its_retry_stays_one_answer(api, socket, served, teammate):
    served.reply(Call("calculate", expression="6*7"))
    served.reply(Refuse(400, "inner-host"))
    turn = await socket.ask("Go.")
    assert "inner-host" in turn["error"]["message"]
    served.reply("It is 42.")
    await socket.ok("retry", run_id=turn["run_id"])
    await socket.until("run_finished")
    key = await share(api, turn)
    assert "inner-host" not in (await borrow(Share.objects.get)).record
    copy = (await copied(teammate, key))[1]
    assert "It is 42." in await drawn(teammate, {"conversation_id": copy["id"]})


def test_a_new_passage_gets_no_number_that_a_copy_has_kept():
    [new], _ = Retrieved({"kept": 2}).add([Passage(path="a.md", text="New.")])
    assert new.number == 3


async def test_of_an_attachment_only_the_name_is_shared(api, socket, teammate):
    turn = await socket.ask("Look.", attachments=[{"id": await uploaded(api, "pay.txt", "Salaries.")}])
    key = await share(api, turn, with_tools=True)
    assert await found(["pay.txt", "Salaries", "/attachments/"], teammate, key) == ["pay.txt"]
    assert "Salaries" not in (await borrow(Share.objects.get)).record
    question = (await copied(teammate, key))[1]["messages"][0]
    assert question["content"] == "Look.\n\n[Attached, but not shared: pay.txt]"
    assert question["attachments"] == []


async def test_a_cited_passage_reaches_only_those_who_may_read_its_collection(
    api, socket, served, owner, teammate, outsider
):
    def furnish():
        Tenant.objects.update(public_links=True)
        collection = collections.create(owner.tenant_id, "handbook")
        stock(collection, {"absence.md": "Staff get 25 days of leave, and a walrus.\n"})
        Agent.objects.create(tenant=owner.tenant, name="hr", tools=["read"]).collections.add(collection)
        return collection

    handbook = await borrow(furnish)
    served.reply(Call("read", path="handbook/absence.md"))
    served.reply("25 days [1].")
    turn = await socket.ask("How many days of leave?", agent="hr")
    key, words = await share(api, turn, audience="public", with_tools=True), ["walrus", "absence.md"]

    stored = (await borrow(Share.objects.get)).record
    assert not any(word in stored for word in words)
    assert await found(words, teammate, key) == words
    reader, copy = await copied(teammate, key)
    source = f"sources/{copy['messages'][-1]['citations'][0]['id']}"
    assert "walrus" in (await reader.acall("GET", source)).text

    await borrow(collections.update, handbook, restricted=True)
    assert (await reader.acall("GET", source)).status_code == 404
    for user in None, outsider, teammate:
        assert await found(words, user, key) == []
    for user in outsider, teammate:
        copy = (await copied(user, key))[1]
        assert not await borrow(Source.objects.filter(conversation=copy["id"]).exists)
        assert not any(word in str(copy) for word in words)

    await borrow(lambda: handbook.groups.create(tenant=owner.tenant, name="hr").members.add(teammate))
    assert await found(words, teammate, key) == words
