"""Staff follow a transcript live."""

import re

import pytest

from chatapp.conversations import tickets
from chatapp.models import Agent, Conversation, User
from chatapp.models.transactions import borrow
from tests.admin.pages import act, ask, url
from tests.support import sockets
from tests.support.model_server import Call, Gate, Refuse
from tests.web.pages import OURS, html_until


def watch_socket(client, headers=OURS):
    return sockets.in_process(
        "/ws/console/", headers | {"Cookie": f"sessionid={client.cookies['sessionid'].value}"}
    )


async def test_staff_see_all_that_happens_without_the_owners_controls(socket, api, model, staff):
    await borrow(Agent.objects.update, needs_approval=["echo"])
    model.reply("Half", gate := Gate(), " and whole.", Call("echo", value_json="1"))
    model.reply(Refuse(400, '{"error": {"message": "No such luck"}}'))
    turn = await socket.send("Hello")
    await socket.until_text("Half")
    conversation = Conversation(pk=turn["conversation_id"])
    page = await borrow(staff.get, url(conversation, "change"))
    async with watch_socket(staff) as watcher:
        await watcher.ok("watch", ticket=page.context["ticket"], after=page.context["page"].snapshot.seq)
        await html_until(watcher, "Half")
        waiting = await socket.send("Later", turn)
        await html_until(watcher, "Waiting its turn")
        gate.open()
        await html_until(watcher, "needs the user's approval")
        call = (await socket.until("approval_requested"))["tool_execution_id"]
        for request, fields in {
            "approve": {"tool_execution_id": call, "approved": True},
            "send": {"content": "Mine", "conversation_id": turn["conversation_id"]},
            "seen": {"conversation_id": turn["conversation_id"]},
        }.items():
            assert (await watcher.request(request, **fields))["code"] == "invalid"
        await socket.ok("approve", tool_execution_id=call, approved=True)
        await html_until(watcher, "No such luck")
        await socket.finished(waiting)
        answer = (await api.snapshot(turn))["messages"][-1]["id"]
        await api.acall("PUT", f"messages/{answer}/feedback", {"rating": "down", "comment": "Poor"})
        html = await html_until(watcher, "Poor")
        html += (await borrow(staff.get, url(conversation, "change"))).text.partition('id="thread"')[2]
        assert not re.search("data-(do|request|verdict)=|hx-post", html)
        assert (await borrow(Conversation.objects.get)).unread
        await borrow(act, staff, "delete_selected", conversation, post="yes")
        await watcher.until("conversation_deleted")


async def test_only_who_may_read_it_and_has_opened_its_page_follows(served, owner, staff, stranger):
    conversation = await borrow(ask, owner, "Hello")
    ticket = tickets.issue(staff.user, conversation.pk)
    async with watch_socket(stranger) as watcher:
        for wrong in ticket, "nonsense", "\ud83d":
            assert (await watcher.request("watch", ticket=wrong, after=0))["code"] == "forbidden"
        await watcher.ok("watch", ticket=tickets.issue(stranger.user, conversation.pk), after=0)
        assert (await watcher.frame())["type"] == "conversation_deleted"
    with pytest.raises(sockets.Closed):
        async with watch_socket(staff, OURS | {"Origin": "http://localhost:8001"}):
            pass
    async with watch_socket(staff) as watcher:
        await watcher.ok("watch", ticket=ticket, after=0)
        await borrow(User.objects.filter(pk=staff.user.pk).update, role="analyst")
        assert (await watcher.request("ping"))["code"] == "unauthorized"
        with pytest.raises(sockets.Closed):
            await watcher.frame()
