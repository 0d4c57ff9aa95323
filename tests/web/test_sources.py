"""A source's own page and dialog."""

import re

import pytest
from django.test import Client

from chatapp.accounts import users
from chatapp.knowledge import collections, documents
from chatapp.models import Agent, Source
from chatapp.models.transactions import borrow
from tests.support.documents import stock
from tests.web.pages import drawn, html_until, page_socket

HOSTILE = "<img src=x onerror=alert(1)>"
NAME, TEXT = f"{HOSTILE}.md", f"# Leave [a](https://a.example) `{HOSTILE}`\n\nStaff get 25 days of leave.\n"


@pytest.fixture
def handbook(transactional_db, owner, uploads):
    collection = collections.create(owner.tenant_id, "handbook")
    stock(collection, {NAME: TEXT})
    Agent.objects.create(tenant=owner.tenant, name="strict", documents_only=True).collections.add(collection)
    return collection


@pytest.fixture
async def cited(handbook, socket, model):
    model.reply("25 days [1].")
    turn = await socket.ask("How many days of leave do staff get?", agent="strict")
    return turn | {"source": f"/sources/{(await borrow(Source.objects.get)).pk}/"}


async def get(user, path):
    client = Client()
    if user:
        await borrow(client.force_login, user)
    return await borrow(client.get, path)


async def test_a_source_leads_to_its_document_while_that_is_there(handbook, cited, owner):
    async def shown():
        html = (await get(owner, cited["source"])).text
        assert ("Staff get 25 days" in html, HOSTILE in html) == (True, False)
        return re.findall(r"has changed|no longer there", html), re.findall(r'href="/d/[^/]*/(.*?)"', html)

    assert await shown() == ([], ["?line=1&amp;to=3#marked"])
    changed = await borrow(stock, handbook, {NAME: "Staff get 30 days."})
    assert await shown() == (["has changed"], [""])
    await borrow(documents.remove, changed[NAME])
    assert await shown() == (["no longer there"], [])


async def test_a_source_opens_only_for_its_reader_while_they_have_the_right(
    handbook, cited, owner, teammate, outsider
):
    assert (await get(None, cited["source"])).url.startswith("/accounts/login/")
    await borrow(collections.update, handbook, restricted=True)
    for user in (owner, teammate, outsider):
        assert (await get(user, cited["source"])).status_code == 404
    assert "Staff get" not in await drawn(owner, cited)


async def test_the_consoles_transcript_has_the_citations_and_staff_can_open_them(cited, owner):
    manager = await borrow(users.add, "manager", owner.tenant, staff=True)
    html = (await get(manager, f"/admin/chatapp/conversation/{cited['conversation_id']}/change/")).text
    assert (html.count(f'href="{cited["source"]}"'), HOSTILE in html) == (2, False)
    assert "Staff get 25 days" in (await get(manager, cited["source"])).text


async def test_a_nearest_topic_with_markup_stays_text(handbook, socket, owner):
    turn = await socket.ask("Which wine would a sommelier leave beside grilled salmon?", agent="strict")
    [topic] = re.findall(r"topics are:</p>\s*<ul[^>]*>(.*?)</ul>", await drawn(owner, turn), re.DOTALL)
    assert "&lt;img src=x onerror=alert(1)&gt;" in topic
    assert set(re.findall(r"<(\w+)", topic)) <= {"li", "p", "code"}


async def test_a_number_that_proves_to_cite_nothing_is_redrawn_as_a_reload_shows_it(handbook, served, owner):
    served.reply("A ` tick\nand `25 days [1]` or so`.")
    _, opening = await page_socket(owner)
    async with opening as socket:
        turn = await socket.send("How many days of leave do staff get?", agent="strict")
        live = await html_until(socket, "and cited none")
    [text] = re.findall(r"hx-disable>(.*?)</div>", await drawn(owner, turn), re.DOTALL)
    assert 'class="citation"' not in text
    assert text in live.rpartition('<a class="citation"')[2]
