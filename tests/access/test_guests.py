from dataclasses import replace
from datetime import timedelta

import pytest
from django.test import Client
from django.urls import get_resolver
from django.utils import timezone

from chatapp.accounts import guests, tokens, users
from chatapp.agents import chat_models
from chatapp.core.errors import Forbidden, NotFound
from chatapp.models import Agent, ApiToken, Budget, Collection, Conversation, Group, Run, Tenant, User
from chatapp.models.transactions import borrow
from chatapp.porting import shares
from chatapp.porting.shares_cut import Included
from chatapp.retention.guests import erase_idle
from chatapp.web.access import FOR_GUESTS
from tests.admin.conftest import signed_in
from tests.admin.pages import ask, errors, url
from tests.web.pages import page_socket

LINK = "/guest/default/"


@pytest.fixture
def host(owner, endpoint):
    """The owner's tenant, with one public agent."""
    Tenant.objects.update(allows_guests=True)
    guests.provide_budget(owner.tenant)
    Agent.objects.create(tenant=owner.tenant, name="reception", public=True)
    return owner.tenant


@pytest.fixture
def visitor(host):
    client = Client()
    client.post(LINK)
    client.user = User.objects.get(is_guest=True)
    return client


@pytest.fixture
def manager(owner):
    return signed_in(users.add("manager", owner.tenant, staff=True))


def test_guests_are_off_by_default_and_the_link_does_not_tell_which_tenants_exist(owner, client):
    Agent.objects.update(public=True)
    assert "/guest/" not in client.get("/accounts/login/").text
    closed, unknown = client.post(LINK), client.post("/guest/unknown/")
    assert (closed.status_code, closed.text) == (404, unknown.text)


def test_turning_them_on_gives_them_a_budget_and_shows_the_link(manager):
    page = url(manager.user.tenant, "change")
    assert "No guest gets in" in manager.post(page, {"allows_guests": "on"}, follow=True).text
    manager.post(page, {"allows_guests": "on"})
    assert list(Budget.objects.values_list("scope", "tokens")) == [("guests", guests.FIRST_BUDGET_TOKENS)]
    assert f"http://testserver{LINK}" in manager.get(page).text


def test_only_the_button_makes_a_guest_and_only_one(host, owner):
    client = Client(enforce_csrf_checks=True)
    assert LINK in client.get("/accounts/login/").text
    assert LINK not in client.get("/accounts/login/?tenant=other").text
    assert (client.get(LINK).status_code, client.post(LINK).status_code) == (200, 403)
    signed_in(owner).post(LINK)
    assert not User.objects.filter(is_guest=True).exists()
    for _ in range(2):
        client.post(LINK, {"csrfmiddlewaretoken": client.cookies["csrftoken"].value})
    assert client.get("/").context["user"] == User.objects.get(is_guest=True)


@pytest.mark.parametrize(("limit", "elsewhere"), [("PER_ADDRESS", 302), ("PER_TENANT", 429), ("MOST", 429)])
def test_new_guests_are_limited(host, monkeypatch, limit, elsewhere):
    monkeypatch.setattr(guests, limit, 2 if limit == "MOST" else replace(getattr(guests, limit), most=2))
    assert [Client().post(LINK).status_code for _ in range(3)] == [302, 302, 429]
    assert Client().post(LINK, REMOTE_ADDR="192.0.2.7").status_code == elsewhere


def test_a_guest_reaches_only_public_agents_and_collections_and_chooses_no_model(visitor, host):
    faq = Collection.objects.create(tenant=host, name="faq", public=True)
    inner = Collection.objects.create(tenant=host, name="inner")
    Agent.objects.filter(name="team").update(public=True)  # Its members are not.
    Agent.objects.filter(name="expert").update(public=True, restricted=True)
    page = visitor.get("/").context
    assert ([agent.name for agent in page["agents"]], page["models"]) == (["reception"], [])
    assert ask(visitor.user, "Hello").agent.name == "reception"
    for choice in [{"agent": "assistant"}, {"agent": "team"}, {"model": chat_models.register().name}]:
        with pytest.raises(NotFound):
            ask(visitor.user, "Hello", **choice)
    assert [visitor.get(f"/documents/{each.pk}/").status_code for each in (faq, inner)] == [200, 404]
    assert visitor.post(f"/documents/{faq.pk}/documents/").status_code == 403


def test_a_guest_gets_nothing_that_needs_an_account(visitor):
    own = f"/c/{ask(visitor.user, 'Hello').pk}"
    pages = ["/account/", "/account/tokens/", "/account/data/", "/account/instructions/", "/account/delete/"]
    for path in [
        *pages,
        "/accounts/password/",
        "/documents/new/",
        "/attachments/",
        f"{own}/share/",
        f"{own}/fork/",
    ]:
        assert visitor.post(path).status_code == 403, path
    assert visitor.get("/admin/", follow=True).status_code == 403
    assert 'href="/account/"' not in visitor.get(f"{own}/").text
    with pytest.raises(Forbidden):
        tokens.issue(visitor.user)


def test_the_routes_for_guests_exist():
    assert set(get_resolver().reverse_dict) >= FOR_GUESTS


def test_a_guest_is_no_colleague(visitor, owner):
    link = shares.create(owner, ask(owner, "Our plans").pk, "tenant", Included())
    assert visitor.get(link.path).status_code == 404


def test_the_console_gives_a_guest_no_role_password_token_or_group(visitor, manager):
    guest, phrase = visitor.user, "a rather long phrase"
    form = {"is_active": "on", "role": "administrator", "password1": phrase, "password2": phrase}
    assert not errors(manager.post(url(guest, "change"), form))
    guest.refresh_from_db()
    assert (guest.is_staff, guest.has_usable_password()) == (False, False)
    assert "user" in errors(manager.post(url(ApiToken, "add"), {"user": guest.pk, "scopes": "read"}))
    assert "members" in errors(manager.post(url(Group, "add"), {"name": "all", "members": guest.pk}))


def test_without_their_budget_guests_neither_come_nor_ask(visitor):
    Budget.objects.all().delete()
    assert Client().post(LINK).status_code == 404
    with pytest.raises(Forbidden):
        ask(visitor.user, "Hello")


async def test_a_guest_chats_until_the_budget_is_spent_and_attaches_nothing(served, visitor):
    async with (await page_socket(visitor.user))[1] as page:
        note = {"type": "log", "name": "a.log", "content": "text"}
        assert (await page.request("send", content="Hello", attachments=[note]))["code"] == "forbidden"
        await page.send("Hello")
        while not await Run.objects.filter(status="completed").aexists():
            await page.frame()
        await Budget.objects.aupdate(tokens=1)
        assert (await page.request("send", content="More"))["code"] == "over_budget"
        await borrow(User.objects.filter(is_guest=True).update, is_active=False)
        assert (await page.request("send", content="More"))["code"] == "unauthorized"


def test_turning_them_off_ends_them_for_good(visitor, manager, host):
    conversation = ask(visitor.user, "Hello")
    manager.post(url(host, "change"), {})
    assert conversation.runs.get().status == "cancelled"
    manager.post(url(host, "change"), {"allows_guests": "on"})
    assert visitor.get("/").url.startswith("/accounts/login/")


def test_idle_guests_are_erased_unless_under_a_hold(visitor, host, owner):
    busy = guests.admit(host.slug, "an address")
    ask(visitor.user, "Hello")
    long_ago = timezone.now() - timedelta(guests.IDLE_DAYS, 60)
    User.objects.update(date_joined=long_ago)
    Conversation.objects.update(updated_at=long_ago)
    ask(busy, "Hello")
    new = guests.admit(host.slug, "an address")
    Tenant.objects.update(legal_hold=True)
    assert erase_idle() == 0
    Tenant.objects.update(legal_hold=False)
    assert erase_idle() == 1
    assert set(User.objects.all()) == {owner, busy, new}
    assert Conversation.objects.get().user == busy
