"""Forking, through the API and the page."""

import json
from uuid import uuid4

import pytest
from django.test import Client

from chatapp.agents import chat_models
from chatapp.knowledge.attachments import uploads as stored
from chatapp.models import ChatModel, Conversation, Session
from chatapp.models.transactions import borrow
from tests.runs.cast import ask, calls, statuses
from tests.support.api import Api
from tests.support.attachments import png, uploaded
from tests.support.documents import files_in
from tests.support.model_server import Call, Gate, Think
from tests.support.replica import story


async def forked(api, turn, **body):
    response = await api.acall("POST", f"conversations/{turn['conversation_id']}/fork", body)
    assert response.status_code == 201, response.content
    return response.json()


async def test_a_fork_holds_the_members_work_up_to_its_message_and_goes_on_alone(api, socket, cast):
    await cast.add("ada", [Think("Hm."), "So.", Call("calculate", expression="6*7")], ["42."])
    await cast.add("lead", ["Asking.", ask("ada", "Multiply.")], ["It is 42."], members=["ada"])
    first = await socket.ask("Go.", agent="lead")
    before = await api.snapshot(first)
    await socket.ask("Later.", first)
    summary = {"summary": "Of later.", "summary_after": (await api.snapshot(first))["messages"][-1]["id"]}
    await borrow(Session.objects.filter(parent=None).update, **summary)

    fork = await forked(api, first, message_id=before["messages"][-1]["id"])

    assert (fork["title"], fork["agent"], fork["summary"]) == ("Go. (fork)", "lead", None)
    assert story(fork) == story(before)
    assert story(fork, calls(fork, "ask_agent")[0]["id"]) == story(
        before, calls(before, "ask_agent")[0]["id"]
    )
    assert [(r["model"], r["usage"]) for r in fork["runs"]] == [
        (r["model"], r["usage"]) for r in before["runs"]
    ]
    assert not any(message["id"] in json.dumps(fork) for message in before["messages"])
    await api.acall("DELETE", f"conversations/{first['conversation_id']}")
    await socket.ask("And now?", {"conversation_id": fork["id"]})
    assert cast.heard("lead") == ["Go.", "Asking.", "42.", "It is 42.", "And now?"]


async def test_a_fork_of_an_answer_under_way_is_at_rest_and_a_cursor_gets_a_snapshot(api, socket, served):
    served.reply("Half", Gate(), " more.")
    turn = await socket.send("Go.")
    await socket.until("message_chunk")
    await socket.send("Waiting.", turn)

    fork = await forked(api, turn)

    assert [(m["content"], m["status"]) for m in fork["messages"]] == [
        ("Go.", "complete"),
        ("Half", "cancelled"),
    ]
    assert statuses(fork) == ["cancelled"]
    async with api.socket() as other:
        await other.ok("subscribe", conversation_id=fork["id"], after=0)
        assert (await other.frame())["type"] == "snapshot"


async def test_attachments_are_copied_so_that_either_can_be_deleted(api, socket, uploads, monkeypatch):
    await borrow(lambda: (chat_models.register(), ChatModel.objects.update(supports_images=True)))
    ids = [await uploaded(api, "a.txt", "Alpha."), await uploaded(api, "b.png", png(), "image/png")]
    turn = await socket.ask("Look.", attachments=[{"id": each} for each in ids])
    fork = await forked(api, turn)
    assert len(files_in(uploads)) == 6

    await api.acall("DELETE", f"conversations/{turn['conversation_id']}")
    text, picture = fork["messages"][0]["attachments"]
    assert (text["delivery"], picture["delivery"], len(files_in(uploads))) == ("text", "image", 3)
    assert (await api.acall("GET", f"attachments/{text['id']}/file")).getvalue() == b"Alpha."

    monkeypatch.setattr(stored, "BYTES_PER_USER", 100)
    assert (await api.acall("POST", f"conversations/{fork['id']}/fork")).status_code == 413
    assert len(files_in(uploads)) == 3


@pytest.mark.parametrize(("method", "action"), [("POST", "fork"), ("GET", "export")])
def test_only_the_owner_forks_and_exports(api, owner, teammate, outsider, method, action):
    own = api.call("POST", "conversations").json()["id"]
    page, route = f"/c/{own}/{action}/", f"conversations/{own}/{action}"
    assert "/accounts/login/" in Client().generic(method, page).url
    assert Client().generic(method, f"/api/v1/{route}").status_code == 401
    for user in (teammate, outsider):
        (client := Client()).force_login(user)
        assert client.generic(method, page).status_code == Api(user).call(method, route).status_code == 404
    assert Conversation.objects.count() == 1


def test_the_page_opens_the_fork_and_names_a_wrong_message(api, owner, client):
    own = api.call("POST", "conversations").json()["id"]
    client.force_login(owner)
    assert client.post(f"/c/{own}/fork/").url == f"/c/{Conversation.objects.exclude(pk=own).get().pk}/"
    for wrong in ("x", uuid4()):
        refusal = client.post(f"/c/{own}/fork/", {"message": wrong})
        assert (refusal.status_code, "no such message" in refusal.text) == (404, True)
