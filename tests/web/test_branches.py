"""Branches on the page, without a browser."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from chatapp.agents import chat_models
from chatapp.conversations import snapshots
from chatapp.models import Agent, Conversation
from chatapp.models.transactions import borrow
from tests.support.model_server import Call
from tests.support.trees import plant
from tests.web.pages import html_until, page_socket


@pytest.fixture
def visit(client, owner, endpoint):
    client.force_login(owner)
    return client


def texts(html):
    return re.findall(r">([QA]\d+)<", html)


def long(turns):
    return " ".join(f"Q{n} A{n}" for n in range(turns))


def test_an_imported_tree_is_drawn_with_its_versions(visit, owner):
    key, ids = plant(owner, "A0 Q1 A1 A2 Q2", "A0 Q1 A3", "Q4 A4")
    html = visit.get(f"/c/{key}/").text
    assert (texts(html), re.findall(r"Version \d of \d", html)) == (["Q4", "A4"], ["Version 2 of 2"])
    html = visit.get(f"/c/{key}/show/?message={ids['A1']}", follow=True).text
    assert texts(html) == ["A0", "Q1", "A1", "A2", "Q2"]
    assert re.findall(r'data-do="switch" value="(.*?)"', html) == [ids["Q4"], ids["A3"]]
    assert re.findall(r'data-do="regenerate" value="(.*?)"', html) == [ids["Q1"], ids["Q2"]]


@pytest.mark.parametrize("chars", [snapshots.CHARS, 20])
def test_the_gap_after_an_old_message_fills_without_a_hole(visit, owner, monkeypatch, chars):
    monkeypatch.setattr(snapshots, "CHARS", chars)
    key, ids = plant(owner, long(75))
    html = visit.get(f"/c/{key}/show/?message={ids['A15']}", follow=True).text
    assert "A15" in texts(html)
    assert len(texts(html)) <= 80
    while gap := re.search(r'<button type="button" id="gap".*?hx-get="(.*?)".*?</button>', html):
        html = html.replace(gap[0], visit.get(gap[1].replace("&amp;", "&")).text)
    assert texts(html) == long(75).split()[-len(texts(html)) :]


def test_a_long_conversation_opens_with_no_more_queries_than_a_short_one(visit, owner):
    counts = []
    for turns in (25, 25, 500):
        key, _ = plant(owner, long(turns))
        with CaptureQueriesContext(connection) as queries:
            visit.get(f"/c/{key}/")
        counts.append(len(queries))
    assert counts[1] == counts[2]


def test_only_the_owner_reaches_a_message(client, owner, teammate, outsider):
    key, ids = plant(owner, "Q1 A1", "Q2 A2")
    query = f"?message={ids['Q1']}&before={ids['A1']}"
    for other in (teammate, outsider):
        client.force_login(other)
        theirs, _ = plant(other, "Q1 A1")
        for name in ("show", "later", "markdown", "regenerate"):
            assert {client.get(f"/c/{each}/{name}/{query}").status_code for each in (key, theirs)} == {404}
        for name in ("regenerate", "instructions"):
            assert client.post(f"/c/{key}/{name}/{query}").status_code == 404
    assert str(Conversation.objects.get(pk=key).head_id) == ids["A2"]


def test_the_model_picker_offers_what_staff_allow(visit, owner):
    assert 'name="model"' not in visit.get("/").text
    chat_models.find_or_add(owner.tenant_id, "larger")
    dear, _ = chat_models.find_or_add(owner.tenant_id, "dear")
    dear.selectable = False
    dear.save()
    html = visit.get("/?model=larger").text
    assert ('value="larger" selected' in html, "come from larger" in html, "dear" in html) == (
        True,
        True,
        False,
    )


def test_instructions_are_saved_or_refused_with_the_text_kept(visit, owner):
    saved = visit.post("/account/instructions/", {"instructions": "<b>\r\nBrief."}, follow=True)
    assert "&lt;b&gt;\nBrief.</textarea>" in saved.text
    refused = visit.post("/account/instructions/", {"instructions": "x" * 100_001})
    assert (refused.status_code, "x" * 100_001 in refused.text) == (413, True)

    key, _ = plant(owner, "Q1 A1")
    Agent.objects.update(user_instructions=False)
    assert "takes no instructions" in visit.get(f"/c/{key}/instructions/").text
    assert visit.post(f"/c/{key}/instructions/", {"instructions": "Mine."}).status_code == 422


async def test_an_answer_is_copied_without_its_working_notes(api, socket, model):
    model.reply("Let me see.", Call("calculate", expression="1+1"))
    model.reply("It is **2**.")
    final = await api.snapshot(await socket.ask("Sum?"))
    client, _ = await page_socket(api.user)
    copied = await borrow(client.get, f"/c/{final['id']}/markdown/?message={final['messages'][-1]['id']}")
    assert copied.text == "It is **2**."


async def test_a_page_that_was_away_during_a_switch_is_drawn_anew(api, socket):
    key, ids = await borrow(plant, api.user, "Q0 A0 Q1 A1", "Q0 A0 Q2 A2")
    cursor = (await api.acall("GET", f"conversations/{key}")).json()["seq"]
    await socket.ok("switch", message_id=ids["Q1"])
    _, connection = await page_socket(api.user)
    async with connection as page:
        await page.ok("subscribe", conversation_id=key, after=cursor)
        html = await html_until(page, 'data-swap="fill" data-id="thread"')
    assert texts(html) == ["Q0", "A0", "Q1", "A1"]
