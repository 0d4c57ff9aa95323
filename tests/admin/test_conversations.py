import asyncio
import json
import re
from datetime import timedelta

import pytest
from asgiref.sync import sync_to_async
from django.db import connection, connections
from django.test import AsyncClient
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from chatapp.admin import conversation_filters
from chatapp.agents import members
from chatapp.conversations import export
from chatapp.conversations.search import staff as search
from chatapp.events import replay
from chatapp.models import Agent, Conversation, Event, Message, Provider, Run
from chatapp.models.transactions import borrow
from chatapp.rendering.turns import TURNS_AT_ONCE
from chatapp.runs import actions
from tests.admin.pages import act, ask, listed, url
from tests.support.model_server import Call, Gate, Refuse, Think


async def logged(conversation, text):
    """Wait for an event whose frame holds `text`."""
    async with asyncio.timeout(30):
        while not await borrow(conversation.events.filter(frame__contains=text).exists):  # noqa: ASYNC110
            await asyncio.sleep(0.01)


def test_a_search_finds_title_text_user_and_id(staff, owner, teammate):
    first, second = ask(owner, "About pears"), ask(teammate, "Plums")
    ask(teammate, "And 100% quince jam", conversation_id=second.pk)
    for phrase, found in [("PEARS", first), ("% quince", second), ("teamm", second), (str(first.pk), first)]:
        assert listed(staff, Conversation, q=phrase) == [found]
    for key in first.head_id, first.runs.get().pk:
        assert listed(staff, Conversation, q=str(key)) == [first]
    for nothing in '" OR *', "pears plums", "'&!":
        assert listed(staff, Conversation, q=nothing) == []


def test_a_search_keeps_to_the_tenant_and_says_when_it_left_older_hits_out(
    staff, root, owner, teammate, outsider, monkeypatch
):
    older, newer, chiefs, foreign = (ask(user, "Otters") for user in (teammate, owner, root.user, outsider))
    assert listed(staff, Conversation, q="otter") == [newer, older]
    assert listed(root, Conversation, q="otter") == [foreign, chiefs, newer, older]
    monkeypatch.setattr(search, "HITS", 4)  # A title and a message each.
    assert "Only the latest" in staff.get(url(Conversation), {"q": "otter"}).text
    assert listed(staff, Conversation, q="otter") == [newer]
    assert listed(staff, Conversation, q="otter", user="teammate") == [older]
    assert listed(staff, Conversation, q="otter", flag="no") == [newer, older]
    assert listed(staff, Conversation, q="otter", flag="nonsense") == []


@pytest.mark.parametrize("few", [conversation_filters.FEW, 0])
def test_each_filter_narrows_the_list(root, owner, outsider, monkeypatch, few):
    monkeypatch.setattr(conversation_filters, "FEW", few)
    provider = Provider.objects.create(tenant=owner.tenant, name="Vendor", base_url="https://vendor.example")
    Agent.objects.create(tenant=owner.tenant, name="helper")
    plain, special = ask(outsider, "Plain"), ask(owner, "Special", agent="helper")
    actions.stop_all(special.pk)
    long_ago = timezone.now() - timedelta(days=40)
    marks = {"archived": True, "is_eval": True, "flagged_at": long_ago, "locked_at": long_ago}
    Conversation.objects.filter(pk=special.pk).update(**marks, updated_at=long_ago)
    plain.runs.update(model_name=provider.chat_models.create(name="small").name)
    special.runs.update(fallback_name=provider.chat_models.create(name="large").name)
    special.feedback.create(message_id=special.head_id, rating="down")
    assert listed(root, Conversation, since=long_ago.date(), until=long_ago.date()) == [special]
    assert listed(root, Conversation, since=long_ago.date() + timedelta(days=1), until="9999-12-31") == [
        plain
    ]
    [row] = listed(root, Conversation, feedback="down")
    assert (row.run_status, row.rated_down) == ("cancelled", True)
    assert "takes a date such as" in root.get(url(Conversation), {"since": "soon"}).text
    for name, one, other in [
        ("agent", "assistant", "helper"),
        ("run", "unfinished", "cancelled"),
        ("archived__exact", 0, 1),
        ("user", "Outsider", "owner"),
        ("model", "small", "large"),
        ("feedback", "none", "down"),
        *((name, "no", "yes") for name in ("flag", "locked", "eval")),
        ("days", 7, "older"),
        ("tenant__id__exact", outsider.tenant_id, owner.tenant_id),
    ]:
        assert [
            list(root.get(url(Conversation), {name: value}).context["cl"].result_list)
            for value in (one, other)
        ] == [[plain], [special]]


def test_the_list_takes_as_many_queries_for_many_as_for_one(root, owner, outsider):
    def queries():
        with CaptureQueriesContext(connection) as made:
            root.get(url(Conversation))
        return len(made)

    ask(owner, "First")
    for_one = queries()
    for user in [owner, outsider] * 5:
        ask(user, "More")
    assert queries() == for_one


async def test_a_turn_under_way_is_read_exported_and_stopped(served, staff, owner):
    served.reply(Think("Pondering"), "Let me <b>check</b>.", Call("calculate", expression="6*7"))
    served.reply("It is **42**, so far", Gate())
    conversation = await borrow(ask, owner, "Six sevens?")
    await logged(conversation, "so far")

    page = (await borrow(staff.get, url(conversation, "change"))).text
    story = [
        "Pondering",
        "&lt;b&gt;check",
        "6*7",
        "Result",
        'data-status="streaming" data-phase="post"',
        "<strong>42</strong>",
        "Running",
    ]
    assert re.search(".*".join(map(re.escape, story)), page, re.DOTALL)

    browser = AsyncClient()
    browser.cookies = staff.cookies
    download = await act(browser, "export", conversation)
    await sync_to_async(connections.close_all)()  # A real server does; the test client does not.
    assert download.is_async
    document = json.loads(b"".join([piece async for piece in download]))
    assert (document["format"], document["version"]) == ("chatapp.conversations", 1)
    [exported] = document["conversations"]
    messages = exported["messages"]
    assert [message["content"] for message in messages][2:] == ["42", "It is **42**, so far"]
    assert [m["previous_id"] for m in messages] == [None, *(m["id"] for m in messages[:-1])]
    assert [(run["status"], run["attempts"]) for run in exported["runs"]] == [("running", 1)]

    response = await borrow(act, staff, "stop", conversation, _return=1)
    assert response.url == url(conversation, "change")
    assert (await borrow(Run.objects.get)).status == "cancelled"


async def test_the_transcript_shows_why_a_run_failed(served, staff, owner):
    served.reply(Refuse(400, '{"error": {"message": "No such luck"}}'))
    conversation = await borrow(ask, owner, "Hello")
    await logged(conversation, "No such luck")
    assert "No such luck" in (await borrow(staff.get, url(conversation, "change"))).text


def test_a_long_transcript_is_paged(staff, owner):
    conversation = ask(owner, "Title")
    for number in range(TURNS_AT_ONCE + 1):
        actions.stop_all(conversation.pk)
        ask(owner, f"Question {number}.", conversation_id=conversation.pk)
    latest = staff.get(url(conversation, "change")).text
    earlier = staff.get(url(conversation, "change") + re.search(r'"(\?before=.+?)"', latest)[1]).text
    assert ("Question 0." in latest, "Question 1." in latest) == (False, True)
    assert ("Question 0." in earlier, "Question 1." in earlier) == (True, False)
    assert staff.get(url(conversation, "change"), {"before": "nonsense"}).status_code == 404
    first = staff.get(url(conversation, "change"), {"message": conversation.head_id}).text
    assert ("Question 9." in first, "Question 10." in first, "data-ticket" in first) == (True, False, False)
    later = staff.get(url(conversation, "change") + re.search(r'"(\?message=[^"]+)">Later', first)[1]).text
    assert ("Question 10." in later, "Question 20." in later, "data-ticket" in later) == (True, True, True)


def test_archiving_goes_through_the_log(staff, owner):
    conversation = ask(owner, "Hello")
    act(staff, "archive", conversation)
    act(staff, "unarchive", conversation)
    frames = [json.loads(entry.frame) for entry in replay.read(conversation.pk, conversation.seq)]
    assert [frame["archived"] for frame in frames] == [True, False]


def test_an_export_skips_what_is_deleted_meanwhile(owner):
    gone, kept = ask(owner, "Gone"), ask(owner, "Kept")
    pieces = export.pieces([gone.pk, kept.pk])
    head = next(pieces)
    actions.delete_conversation(gone.pk)
    assert [found["title"] for found in json.loads(head + "".join(pieces))["conversations"]] == ["Kept"]


def test_deleting_says_how_much_will_go_without_reading_messages(staff, owner):
    doomed, kept = ask(owner, "Doomed"), ask(owner, "Kept")
    ask(owner, "More", conversation_id=doomed.pk)
    with CaptureQueriesContext(connection) as made:
        page = act(staff, "delete_selected", doomed).text
    assert re.search("Conversations: 1.*Messages: 2.*Runs: 2", page, re.DOTALL)
    assert '"chatapp_message"."content"' not in str(made.captured_queries)
    act(staff, "delete_selected", doomed, post="yes")
    for model in [Message, Run, Event]:
        assert set(model.objects.values_list("conversation", flat=True)) == {kept.pk}


def test_a_whole_list_larger_than_a_form_can_be_deleted(staff, owner, settings):
    settings.DATA_UPLOAD_MAX_NUMBER_FIELDS = 10
    doomed, kept = [ask(owner, "Doomed") for _ in range(11)], ask(owner, "Kept")
    found = url(Conversation) + "?q=doomed"
    page = staff.post(
        found, {"action": "delete_selected", "_selected_action": doomed[0].pk, "select_across": 1}
    )
    assert "Conversations: 11" in page.text
    staff.post(found, dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', page.text)))
    assert list(Conversation.objects.all()) == [kept]


async def test_members_are_nested_in_the_transcript_the_runs_and_the_export(served, staff, owner):
    await borrow(Agent.objects.filter(name="expert").update, tools=["echo"], needs_approval=["echo"])
    agents = await borrow(lambda: {agent.name: agent for agent in Agent.objects.all()})
    await borrow(members.replace, agents["team"], [agents["council"], agents["analyst"]])
    served.reply(
        Call("ask_agent", agent="council", task="<b>Vote"), Call("ask_agent", agent="analyst", task="?")
    )
    served.respond = lambda body: (
        [Call("echo", value_json="1")] if "You are an expert" in str(body) else ["Fine."]
    )
    conversation = await borrow(ask, owner, "Decide.", agent="team")
    await logged(conversation, "run_waiting")

    page = (await borrow(staff.get, url(conversation, "change"))).text
    rows = re.findall(r"<tr>\s*<td>((?:<span.*?</span>)*)(\w+)</td>", page)
    depths = [(name, indents.count("<span")) for indents, name in rows]
    assert depths == [("team", 0), ("council", 1), ("assistant", 2), ("expert", 2), ("analyst", 1)]
    assert "&lt;b&gt;Vote" in page
    assert "<strong>echo</strong> needs the user's approval" in page
    assert "data-verdict" not in page

    [exported] = json.loads(await borrow(lambda: "".join(export.pieces([conversation.pk]))))["conversations"]
    runs = {run["agent"]: run for run in exported["runs"]}
    [call] = [message for message in exported["messages"] if message["tool_name"] == "echo"]
    assert runs["expert"]["parent_id"] == runs["council"]["id"]
    assert call["parent_message_id"] == runs["expert"]["question_id"]
