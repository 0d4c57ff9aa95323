import asyncio
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.utils import timezone

from chatapp.models import Attachment, Conversation, Share, Tenant
from chatapp.models.transactions import borrow
from chatapp.retention import expiry
from chatapp.workers import periodic
from tests.admin.conftest import signed_in
from tests.admin.pages import ask, url
from tests.support.attachments import uploaded
from tests.support.audit import tables_holding, told
from tests.support.trees import plant


def aged(user, days, **fields):
    key = plant(user, "Q A")[0]
    Conversation.objects.filter(pk=key).update(updated_at=timezone.now() - timedelta(days), **fields)
    return key


def left():
    return {str(key) for key in Conversation.with_deleted.values_list("pk", flat=True)}


@pytest.fixture
def month(owner):
    Tenant.objects.filter(pk=owner.tenant_id).update(retention_days=30)


def test_only_what_is_past_its_own_tenants_period_goes(owner, outsider, month, monkeypatch):
    monkeypatch.setattr(expiry, "AT_ONCE", 2)
    for fields in {}, {"pinned": True}, {"deleted_at": timezone.now()}:
        aged(owner, 31, **fields)
    answering = ask(owner, "Hello").pk
    Conversation.objects.filter(pk=answering).update(updated_at=timezone.now() - timedelta(31))
    kept = {aged(owner, 29), aged(outsider, 999), str(answering)}
    assert [expiry.erase_some() for _ in range(3)] == [True, True, False]
    assert left() == kept
    assert [(entry[0], entry[3]) for entry in told("conversations.expired")] == [
        ("The server", "Count: 2"),
        ("The server", "Count: 1"),
    ]


@pytest.mark.parametrize("change", [{"legal_hold": True}, {"retention_days": 365}])
def test_a_change_of_mind_stops_a_batch(owner, month, monkeypatch, change):
    aged(owner, 50)
    second = aged(owner, 40)

    @contextmanager
    def then_change():
        yield
        Tenant.objects.update(**change)

    monkeypatch.setattr(expiry, "paced", then_change)
    expiry.erase_some()
    assert left() == {second}


async def test_the_server_erases_a_conversation_with_all_that_hangs_on_it(api, socket, uploads):
    receipt = await socket.send("Zanzibar?", attachments=[await uploaded(api, "a.txt", "Zanzibar")])
    await socket.finished(receipt)
    await api.acall("POST", f"conversations/{receipt['conversation_id']}/shares", {})
    assert await borrow(Share.objects.exists)
    await borrow(Conversation.objects.update, updated_at=timezone.now() - timedelta(2))
    await borrow(Tenant.objects.update, retention_days=1)

    task = asyncio.create_task(periodic.run())
    await socket.until("conversation_deleted")
    task.cancel()
    assert await borrow(tables_holding, "Zanzibar") <= {"chatapp_entry_terms_data"}
    assert not await borrow(Attachment.objects.exists)


def test_users_are_told_of_the_period(owner):
    browser, pages = signed_in(owner), ["/", "/account/", "/account/data/"]
    assert not any("are erased" in browser.get(page).text for page in pages)
    Tenant.objects.update(retention_days=30)
    assert all("erased 30 days after" in browser.get(page).text for page in pages)


def test_shortening_the_period_says_first_how_much_will_go(staff, owner, stranger):
    aged(owner, 40, pinned=True), aged(owner, 50), aged(owner, 5)
    page = url(owner.tenant, "change")
    assert "Conversations: " not in stranger.post(page, {"retention_days": 30}).text
    assert "retention_days" in staff.post(page, {"retention_days": 0}).context["adminform"].form.errors
    assert staff.post(page, {"retention_days": 60}).status_code == 302

    asked = staff.post(page, {"retention_days": 30}).text
    assert all(count in asked for count in ["Conversations: 2", "among them: 1", "Messages: 4"])
    assert Tenant.objects.get(slug="default").retention_days == 60
    staff.post(page, {"retention_days": 30, "_erase": "yes"})
    assert told("tenant.changed")[-1][3:] == ("Days to keep conversations: 60 → 30",)
