import json

import pytest
from django.contrib.admin.models import CHANGE, LogEntry
from django.db import connection
from django.urls import reverse

from chatapp.conversations.search import indexing
from chatapp.core.errors import Unavailable
from chatapp.knowledge import collections
from chatapp.models import Agent, AuditEntry, Conversation, Gap, Message, Run, Session, Source, Tenant
from chatapp.models.conversations import REDACTED
from chatapp.models.transactions import borrow
from chatapp.porting import forks, reader, shares, shares_reading
from chatapp.porting.shares_cut import Included
from chatapp.runs import actions
from tests.admin.pages import ask, url
from tests.attachments.test_sending import LONG, ask_and_read
from tests.runs.cast import Cast, calls, vote
from tests.runs.cast import ask as ask_member
from tests.support.api import Api
from tests.support.documents import stock
from tests.support.everywhere import holders
from tests.support.model_server import Call, Gate, Think
from tests.web.pages import html_until, page_socket

WORD = "zq7xvplk"
SECRET = f'The code is {WORD}, "naïvely".\nKeep it.'

pytestmark = pytest.mark.usefixtures("uploads")


def redact(client, *message_ids):
    conversation_id = Message.objects.get(pk=message_ids[0]).conversation_id
    page = reverse("admin:chatapp_conversation_redact", args=[conversation_id])
    return client.post(f"{page}?message={message_ids[0]}", {"messages": message_ids})


async def read(api, receipt):
    return (await api.acall("GET", f"conversations/{receipt['conversation_id']}")).json()


async def test_a_questions_text_leaves_every_table_and_file(socket, api, model, staff, teammate, settings):
    settings.MODEL_CONTEXT_TOKENS = 8000
    await borrow(Agent.objects.update, needs_approval=["echo"])
    colleague = await borrow(Api, teammate)
    model.reply(
        Think(f"They said: {SECRET}"), Call("grep", pattern="vault"), Call("calculate", expression=SECRET)
    )
    model.reply(f"You wrote: {SECRET} Noted.")
    files = [
        {"content": f"{LONG}The vault is {WORD}.\n", "name": "large.txt"},
        {"content": f"pin={WORD}", "name": f"{WORD}.txt"},
    ]
    turn = await ask_and_read(socket, SECRET, attachments=files)
    where, question = turn["conversation_id"], turn["message_id"]
    answer = (await read(api, turn))["messages"][-1]["id"]
    model.reply(Call("echo", value_json="1"))
    later = await socket.send("Echo.", turn)
    asked = await socket.until("approval_requested")
    await socket.ok("approve", tool_execution_id=asked["tool_execution_id"], approved=False, reason=SECRET)
    await socket.finished(later)
    await api.acall("PUT", f"messages/{answer}/feedback", {"rating": "down", "comment": f"Leaks {SECRET}"})
    body = {"audience": "tenant", "with_tools": True, "with_thinking": True}
    link = (await api.acall("POST", f"conversations/{where}/shares", body)).json()
    key = link["url"].rstrip("/").rpartition("/")[2]
    assert (await colleague.acall("POST", f"shared/{key}/copy")).status_code == 201
    between = (await api.acall("POST", f"conversations/{where}/fork", {})).json()["id"]
    deleted = (await api.acall("POST", f"conversations/{between}/fork", {})).json()["id"]
    await api.acall("DELETE", f"conversations/{between}")
    await api.acall("POST", "sidebar", {"action": "delete", "ids": [deleted]})

    def what_the_engine_would_leave():
        conversation = Conversation.objects.get(pk=where)
        Session.objects.filter(conversation=where).update(summary=f"Their code: {WORD}", summary_after=answer)
        Message.objects.filter(pk=answer).update(memo=json.dumps({"signed": WORD}))
        Run.objects.filter(question=question).update(error_message=f"Refused: {WORD}")
        conversation.gaps.create(agent_name="assistant", question=SECRET)
        LogEntry.objects.log_actions(staff.user.pk, [conversation], CHANGE)
        indexing.catch_up(seconds=30)

    await borrow(what_the_engine_would_leave)
    index = "entry_terms" if connection.vendor == "sqlite" else "entry"
    tables = "message event conversation session run share gap approval feedback attachment chunk source"
    expected = {*tables.split(), "sentpart", "fulltext", index, "django_admin_log", "uploads"}
    assert expected <= await borrow(holders, WORD)

    response = await borrow(redact, staff, question)

    assert response.status_code == 302
    assert await borrow(holders, WORD) == set()
    shown = (await socket.until("snapshot"))["conversation"]
    assert (shown["title"], shown["messages"][0]["content"]) == (REDACTED, REDACTED)
    assert f"You wrote: {REDACTED} Noted." in (await colleague.acall("GET", f"shared/{key}")).text
    entries = await borrow(lambda: list(AuditEntry.objects.filter(action="message.redacted")))
    assert len({entry.subject_id for entry in entries}) == 3

    assert (await socket.ask("And now?", turn))["status"] == "completed"
    sent = model.requests[-1]["messages"]
    assert WORD not in str(sent)
    assert [each["role"] for each in sent[1:5]] == ["user", "assistant", "tool", "tool"]
    assert sent[1]["content"] == REDACTED


async def test_an_answer_that_is_being_written_is_stopped_and_leaves_an_open_page(socket, api, model, staff):
    model.reply(f"It is {WORD} and", gate := Gate(), "more")
    turn = await socket.send("What is it?")
    chunk = await socket.until("message_chunk")
    waiting = await socket.send("Next.", turn)
    _, connecting = await page_socket(api.user)
    async with connecting as page:
        await page.ok("subscribe", conversation_id=turn["conversation_id"], after=0)
        await html_until(page, WORD)

        await borrow(redact, staff, chunk["message_id"])

        await html_until(page, REDACTED)
        assert 'data-swap="fill" data-id="thread"' in page.events[-1]["html"]
        assert WORD not in page.events[-1]["html"]
    gate.open()
    ended = await api.request("GET", f"runs/{waiting['run_id']}?wait=true")
    assert ended.json()["status"] == "completed"
    assert [run["status"] for run in (await read(api, turn))["runs"]] == ["cancelled", "completed"]
    assert await borrow(holders, WORD) == set()


async def test_a_members_answer_goes_with_the_call_that_repeats_it(socket, api, model, staff):
    cast = Cast(api.user.tenant, model)
    await cast.add("ada", [Think(WORD), "q7z"])
    await cast.add("lead", [ask_member("ada", f"Find {WORD}")], ["Done."], members=["ada"])
    turn = await socket.ask("Go.", agent="lead")
    _, call, said, _ = (await read(api, turn))["messages"]

    await borrow(redact, staff, said["id"])

    assert await borrow(holders, WORD) | await borrow(holders, "q7z") == set()
    [now] = calls(await read(api, turn), "ask_agent")
    assert (now["id"], now["tool_arguments"]) == (call["id"], {"agent": "ada"})


async def test_a_whole_council_can_be_redacted_and_still_be_read_forked_and_continued(
    socket, api, model, staff
):
    cast = Cast(api.user.tenant, model)
    await cast.add("ada", [f"About {WORD}."], [vote("agent2", f"{WORD}!")])
    await cast.add("bob", [f"{WORD}?"], [vote("agent2")], [f"It is {WORD}."])
    await cast.add("panel", members=["ada", "bob"], kind="council")
    turn = await socket.ask("6*7?", agent="panel")
    top = [m["id"] for m in (await read(api, turn))["messages"][1:] if not m["parent_message_id"]]

    await borrow(redact, staff, *top)

    assert await borrow(holders, WORD) == set()
    page = await borrow(staff.get, url(Conversation(pk=turn["conversation_id"]), "change"))
    assert "chosen by ada, bob" in page.text
    assert (await api.acall("POST", f"conversations/{turn['conversation_id']}/fork", {})).status_code == 201
    assert (await socket.ask("More.", turn, agent="ada"))["status"] == "completed"


async def test_a_short_question_takes_its_gap_and_sources_but_not_its_look_alikes(socket, api, staff):
    def handbook():
        stock(
            collection := collections.create(api.user.tenant_id, "handbook"),
            {"a.md": "# Leave\n\n25 days.\n"},
        )
        agent = Agent.objects.create(tenant=api.user.tenant, name="strict", documents_only=True, max_rounds=0)
        agent.collections.add(collection)

    await borrow(handbook)
    first = await socket.ask("Leave days?", agent="strict")
    short, _ = await socket.ask("Wine", first), await socket.ask("Wine list of the canteen", first)
    assert await borrow(Gap.objects.count) == 2

    await borrow(redact, staff, short["message_id"])

    final = await read(api, first)
    asked = [message["content"] for message in final["messages"] if message["role"] == "user"]
    assert (final["title"], asked) == ("Leave days?", ["Leave days?", REDACTED, "Wine list of the canteen"])
    assert (await borrow(Gap.objects.get)).question == "Wine list of the canteen"
    assert await borrow(Source.objects.filter(question=first["message_id"]).exists)
    await borrow(redact, staff, first["message_id"])
    assert not await borrow(Source.objects.filter(question=first["message_id"]).exists)


async def test_a_copy_that_lacks_the_call_loses_what_it_quotes_of_it(socket, api, model, staff):
    model.reply(Call("echo", value_json=f'"{WORD}"'))
    model.reply(f"It said {WORD}.")
    turn = await socket.ask("Echo.")
    link = await borrow(shares.create, api.user, turn["conversation_id"], "tenant", Included())
    copy = await borrow(shares_reading.copy, api.user, link.key)

    await borrow(redact, staff, calls(await read(api, turn), "echo")[0]["id"])

    assert await borrow(holders, WORD) == set()
    assert (await borrow(copy.messages.get, role="assistant")).content == f"It said {REDACTED}."


def test_a_withdrawn_message_is_listed_and_can_be_redacted(staff, owner):
    conversation = ask(owner, "First")
    receipt = actions.send(owner, actions.Question(content=SECRET, conversation_id=conversation.pk))
    actions.cancel(owner, receipt.run_id)
    assert f"redact/?message={receipt.message_id}" in staff.get(url(conversation, "change")).text
    assert staff.get(redact(staff, receipt.message_id).url).status_code == 200
    assert holders(WORD) == set()


@pytest.mark.parametrize("copy", [forks.fork, lambda *whose: shares.create(*whose, "tenant", Included())])
def test_a_copy_that_was_read_before_a_redaction_is_not_stored(staff, owner, monkeypatch, copy):
    conversation, read_branch = ask(owner, SECRET), reader.branch

    def overtaken(*args):
        record = read_branch(*args)
        redact(staff, conversation.head_id)
        return record

    monkeypatch.setattr(reader, "branch", overtaken)
    with pytest.raises(Unavailable):
        copy(owner, conversation.pk)
    assert holders(WORD) == set()


def test_a_copy_that_the_viewer_may_not_see_is_left_alone(staff, root, owner):
    conversation = ask(owner, SECRET)
    theirs = forks.fork(owner, conversation.pk)
    Conversation.objects.filter(pk=theirs.pk).update(user=root.user)
    redact(staff, conversation.head_id)
    assert theirs.messages.get().content == SECRET
    redact(root, conversation.head_id)
    assert holders(WORD) == set()


def test_a_legal_hold_and_a_bad_choice_are_refused(staff, owner):
    conversation, other = ask(owner, SECRET), ask(owner, "Another")
    page = reverse("admin:chatapp_conversation_redact", args=[conversation.pk])
    assert "Tick at least one" in staff.post(f"{page}?message={conversation.head_id}").text
    assert "Choose among" in redact(staff, conversation.head_id, other.head_id).text
    for wrong in ["", "nonsense", other.head_id]:
        assert staff.get(page, {"message": wrong}).status_code == 404
    Tenant.objects.update(legal_hold=True)
    assert "legal hold" in redact(staff, conversation.head_id).text
    assert not Message.objects.filter(content=REDACTED).exists()
