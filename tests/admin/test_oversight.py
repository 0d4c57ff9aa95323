"""Locking, flagging and reassigning, and who may."""

import json

import pytest
from django.urls import reverse

from chatapp.accounts import users
from chatapp.admin import conversation_actions
from chatapp.conversations import folders
from chatapp.conversations.search import hits, indexing
from chatapp.knowledge.attachments import uploads as stored
from chatapp.knowledge.attachments.sending import Inline
from chatapp.models import AuditEntry, Collection, Conversation, Share, Tenant, User
from chatapp.models.inspection import SentRequest
from chatapp.models.transactions import borrow
from chatapp.runs import actions, tidying
from tests.admin.conftest import signed_in
from tests.admin.pages import act, ask, listed, url
from tests.attachments.test_sending import LONG, ask_and_read
from tests.support.api import Api
from tests.support.model_server import Call, Gate
from tests.web.pages import drawn, html_until, page_socket

pytestmark = pytest.mark.usefixtures("uploads")


def of(receipt):
    return Conversation(pk=receipt["conversation_id"])


def recorded():
    return list(AuditEntry.objects.filter(subject_type="conversation").values_list("action", flat=True))


def told(client, response):
    return " ".join(map(str, client.get(response.url).context["messages"]))


async def test_a_lock_stops_the_run_shows_at_once_and_cannot_be_got_round(socket, api, model, staff):
    first = await socket.ask("One")
    where = f"conversations/{first['conversation_id']}"
    link = (await api.acall("POST", f"{where}/shares", {"audience": "tenant"})).json()
    model.reply("Half", Gate())
    second = await socket.send("Two", first)
    await socket.until_text("Half")
    _, connecting = await page_socket(api.user)
    async with connecting as page:
        await page.ok("subscribe", conversation_id=first["conversation_id"], after=0)
        await html_until(page, "Half")
        await borrow(act, staff, "lock", of(first))
        await html_until(page, 'data-locked="true"')
    assert (await socket.finished(second))["status"] == "cancelled"
    await socket.until("conversation_updated", locked=True)
    assert (await api.snapshot(first))["locked"]
    assert 'data-locked="true"' in await drawn(api.user, first)

    for method, path, body in [
        ("POST", f"{where}/messages", {"content": "More"}),
        ("POST", f"messages/{first['message_id']}/edit", {"content": "Other"}),
        ("POST", f"messages/{first['message_id']}/regenerate", {}),
        ("POST", f"runs/{second['run_id']}/retry", {}),
        ("POST", f"{where}/fork", {}),
        ("POST", f"{where}/shares", {"audience": "tenant"}),
        ("POST", f"shared/{link['url'].rstrip('/').rpartition('/')[2]}/copy", None),
        ("POST", "sidebar", {"action": "delete", "ids": [first["conversation_id"]]}),
        ("DELETE", where, None),
    ]:
        refusal = await api.acall(method, path, body)
        assert (refusal.status_code, "locked" in refusal.text) == (403, True), path
    assert (await api.acall("PATCH", where, {"locked": False})).status_code == 422

    await borrow(act, staff, "unlock", of(first))
    assert (await socket.ask("Three", first))["status"] == "completed"
    assert set(await borrow(recorded)) == {"conversation.locked", "conversation.unlocked"}


def test_a_flags_note_is_for_staff_alone(staff, api, owner):
    one, other, _ = ask(owner, "One"), ask(owner, "Other"), ask(owner, "Plain")
    assert "Flag 2 conversations" in act(staff, "flag", one, other).text
    refused = act(staff, "flag", one, post="yes", note="x" * 2001).text
    assert "Note: Ensure this value has at most 2000" in refused
    assert "x" * 2001 in refused

    act(staff, "flag", one, other, post="yes", note="<b>Rude")

    assert set(listed(staff, Conversation, flag="yes")) == {one, other}
    for page in staff.get(url(one, "change")), act(staff, "flag", one):
        assert "&lt;b&gt;Rude" in page.text
    theirs = [signed_in(owner).get(f"/c/{one.pk}/").text, api.call("GET", f"conversations/{one.pk}").text]
    theirs += one.events.values_list("frame", flat=True)
    theirs += [b"".join(api.call("GET", f"conversations/{one.pk}/export?format=json")).decode()]
    assert not any("Rude" in text or "flagged" in text for text in theirs)
    assert "Rude" not in str(AuditEntry.objects.values())
    act(staff, "unflag", one)
    assert list(Conversation.objects.exclude(flag_note=None)) == [other]


def takes_off_the_list(event, conversation_id):
    """A snapshot comes instead of a change if the new folder is heard of in the same breath."""
    if event["type"] == "list_snapshot":
        return conversation_id not in str(event)
    return conversation_id in event.get("deleted", ())


async def test_a_reassigned_conversation_is_wholly_the_new_owners(
    socket, api, model, staff, teammate, settings
):
    settings.MODEL_CONTEXT_TOKENS = 8000
    heir = await borrow(Api, teammate)
    turn = await ask_and_read(
        socket, "Otters?", attachments=[{"content": LONG, "name": "a.txt"}], client_id="1"
    )
    where = f"conversations/{turn['conversation_id']}"
    folder = await borrow(folders.create, api.user, "Work")
    await borrow(tidying.apply, api.user, "move", [turn["conversation_id"]], folder.id)
    await api.acall("PATCH", where, {"always_approved": ["pay"]})
    await api.acall("POST", f"{where}/shares", {"audience": "tenant"})
    await borrow(indexing.catch_up)
    model.reply("Half", Gate())
    await socket.send("More", turn)
    await socket.until_text("Half")
    await socket.ok("subscribe_list")
    await socket.until("list_snapshot")
    _, connecting = await page_socket(api.user)
    async with connecting as page, heir.socket() as theirs:
        await page.ok("subscribe", conversation_id=turn["conversation_id"], after=0)
        await html_until(page, "Half")
        await theirs.ask("Their own", client_id="1")
        await theirs.ok("subscribe_list")
        await theirs.until("list_snapshot")

        await borrow(act, staff, "reassign", of(turn), post="yes", owner="TeamMate")

        await page.until("conversation_deleted")
        while not any(event["type"] == "conversation_deleted" for event in socket.events):
            await socket.frame()
        while not any(takes_off_the_list(event, turn["conversation_id"]) for event in socket.events):
            await socket.frame()
        while turn["conversation_id"] not in str(await theirs.until("list_changed")):
            pass
        assert (await api.acall("GET", where)).status_code == 404
        assert (await borrow(hits.find, api.user, "otters")).items == []
        await borrow(api.user.delete)

        model.reply(Call("grep", pattern="Entry 399"))
        await theirs.ask("Go on", turn)
    assert "attachments/a.txt:399" in model.requests[-1]["messages"][-1]["content"]
    final = (await heir.acall("GET", where)).json()
    assert [run["status"] for run in final["runs"]] == ["completed", "cancelled", "completed"]
    assert final["always_approved"] == []
    await borrow(stored.find, teammate, final["messages"][0]["attachments"][0]["id"])
    assert len((await borrow(hits.find, teammate, "otters")).items) == 2
    assert (await borrow(Collection.objects.get)).owner_id == teammate.pk
    assert not await borrow(Share.objects.exists)


def test_reassigning_names_what_is_wrong(staff, root, owner, teammate, outsider, monkeypatch):
    conversation = ask(owner, "Hello", attachments=[Inline(content="Twelve bytes")])
    User.objects.filter(pk=users.add("gone", owner.tenant).pk).update(is_active=False)
    for name, error in [("outsider", "no user called"), ("chief", "no user called"), ("gone", "is disabled")]:
        page = act(staff, "reassign", conversation, post="yes", owner=name).text
        assert (error in page, f'value="{name}"' in page) == (True, True)
    assert (
        "several tenants"
        in act(root, "reassign", conversation, ask(outsider, "Hi"), post="yes", owner="x").text
    )
    monkeypatch.setattr(stored, "BYTES_PER_USER", 5)
    response = act(staff, "reassign", conversation, post="yes", owner="teammate")
    assert "1 conversation could not be reassigned. A user's attachments" in told(staff, response)
    assert owner.conversations.get().running


def test_too_many_at_once_change_nothing(staff, owner, monkeypatch):
    monkeypatch.setattr(conversation_actions, "MOST_AT_ONCE", 1)
    response = act(staff, "lock", ask(owner, "One"), ask(owner, "Two"))
    assert "Choose up to 1 conversation" in told(staff, response)
    assert listed(staff, Conversation, locked="yes") == []


def test_under_a_hold_nothing_is_deleted_and_what_its_owner_deleted_can_be_read(staff, owner):
    kept, deleted = ask(owner, "Kept"), ask(owner, "Evidence")
    Tenant.objects.update(legal_hold=True)
    tidying.apply(owner, "delete", [deleted.pk])
    assert "legal hold" in act(staff, "delete_selected", kept).text
    act(staff, "delete_selected", kept, post="yes")
    assert set(listed(staff, Conversation)) == {kept, deleted}
    assert "Deleted by its owner" in staff.get(url(deleted, "change")).text
    exported = json.loads(b"".join(act(staff, "export", deleted)))
    assert exported["conversations"][0]["title"] == "Evidence"


async def test_each_page_and_action_is_for_administrators_and_support_of_the_tenant(socket, api, stranger):
    turn = await socket.ask("Hello")

    def try_them():
        conversation, key = of(turn), SentRequest.objects.get().key
        pages = [
            url(conversation, "change"),
            reverse("admin:chatapp_conversation_run", args=[conversation.pk, turn["run_id"]]),
            reverse("admin:chatapp_conversation_request", args=[conversation.pk, key]),
            reverse("admin:chatapp_conversation_redact", args=[conversation.pk])
            + f"?message={turn['message_id']}",
        ]
        analyst, support = (
            signed_in(users.add(role, api.user.tenant, staff=True, role=role))
            for role in ("analyst", "support")
        )
        for client, status in (signed_in(api.user), 302), (analyst, 403), (stranger, 404):
            assert [client.get(page).status_code for page in pages] == [status] * 4
            assert client.post(pages[-1], {"messages": turn["message_id"]}).status_code == status
            for action in "lock", "flag", "reassign", "export":
                assert (
                    not act(client, action, conversation, post="yes", owner="support").streaming
                    or status == 404
                )
        assert recorded() == []
        assert [support.get(page).status_code for page in pages] == [200] * 4
        act(support, "lock", conversation)
        assert sorted(recorded()) == [
            "conversation.locked",
            "conversation.read",
            "conversation.read",
            "request.read",
            "run.inspected",
        ]
        own = ask(stranger.user, "Theirs")
        actions.stop_all(own.pk)
        for page in pages[1:]:
            assert stranger.get(page.replace(str(conversation.pk), str(own.pk))).status_code == 404

    await borrow(try_them)
