import re
import threading
from datetime import timedelta

import pytest
from django.test import Client

from chatapp.accounts import resets, users
from chatapp.models import AuditEntry, User
from tests.admin.conftest import signed_in
from tests.admin.pages import url
from tests.signin.conftest import PUBLIC
from tests.support.server import PASSWORD

FORGOT = "/accounts/password/reset/"
NEW = {"password1": "a brand new phrase", "password2": "a brand new phrase"}


def link_in(text):
    return re.search(rf"{FORGOT}[\w.-]+/", text)[0]


def hand_over(browser, user):
    return browser.post(url(user, "reset_link"))


def ask(who, **meta):
    response = Client(**meta).post(FORGOT, {"who": who}, follow=True)
    for thread in threading.enumerate():
        if thread.name == "reset":
            thread.join()
    return response


@pytest.fixture
def reachable(transactional_db, owner):
    owner.email = "owner@example.org"
    owner.save()
    return owner


def test_a_link_from_staff_works_once_and_ends_other_sessions(staff, owner, client):
    elsewhere = signed_in(owner)
    assert url(owner, "reset_link") in staff.get(url(owner, "change")).text
    link, second = (link_in(hand_over(staff, owner).text) for _ in range(2))
    assert (
        "password1" in client.post(link, {"password1": "short", "password2": "short"}).context["form"].errors
    )
    assert 'name="content"' in client.post(link, NEW, follow=True).text
    assert User.objects.get(pk=owner.pk).check_password(NEW["password1"])
    assert [Client().post(each, NEW).status_code for each in (link, second)] == [404, 404]
    assert elsewhere.get("/").status_code == 302
    assert {"password.link_made", "password.reset"} <= set(
        AuditEntry.objects.values_list("action", flat=True)
    )


def test_a_reset_lifts_the_lock_on_the_name(staff, owner, client):
    for _ in range(5):
        client.post("/accounts/login/", {"login": "owner", "password": "wrong"})
    client.post(link_in(hand_over(staff, owner).text), NEW)
    assert Client().post("/accounts/login/", {"login": "owner", "password": NEW["password1"]}).url == "/"


def test_no_link_is_made_for_someone_with_more_rights_or_no_password_to_have(staff, root, stranger, owner):
    support, analyst = (
        signed_in(users.add(role, owner.tenant, role=role)) for role in ("support", "analyst")
    )
    guest = User.objects.create(username="guest", tenant=owner.tenant, is_guest=True)
    end_user = User.objects.create(username="end", tenant=owner.tenant, external_id="e")
    tries = [
        (staff, root.user),
        (stranger, owner),
        (support, owner),
        (analyst, owner),
        (root, guest),
        (root, end_user),
    ]
    assert [hand_over(*each).status_code for each in tries] == [404, 404, 403, 403, 403, 403]
    assert staff.get(url(owner, "reset_link")).status_code == 405


@pytest.mark.parametrize("end", ["promoted", "disabled", "maker demoted", "signed in", "expired"])
def test_what_ends_a_link(staff, owner, client, monkeypatch, end):
    if end == "expired":
        monkeypatch.setattr(resets, "HANDED_OVER_FOR", timedelta(seconds=-1))
    link, theirs = link_in(hand_over(staff, owner).text), User.objects.filter(pk=owner.pk)
    {
        "promoted": lambda: theirs.update(is_staff=True, is_superuser=True),
        "disabled": lambda: theirs.update(is_active=False),
        "maker demoted": lambda: User.objects.filter(pk=staff.user.pk).update(is_staff=False),
        "signed in": lambda: signed_in(owner),
        "expired": lambda: None,
    }[end]()
    assert client.post(link, NEW).status_code == 404


def test_a_changed_link_opens_nothing(staff, owner, teammate, client):
    key = link_in(hand_over(staff, owner).text).split("/")[-2]
    user, maker, rest = key.split("-", 2)
    for changed in [
        f"{teammate.pk}-{maker}-{rest}",
        f"{user}-0-{rest}",
        key[:-1],
        "9" * 30 + key,
        "²-0-1.x",
        "x",
    ]:
        assert client.get(f"{FORGOT}{changed}/").status_code == 404


def test_without_mail_the_page_says_whom_to_ask(client, db):
    assert "Ask an administrator" in client.get("/accounts/login/").text
    assert client.post(FORGOT, {"who": "owner"}).status_code == 404


def test_the_mailed_link_ignores_the_host_header(reachable, mailbox, client):
    assert FORGOT in client.get("/accounts/login/").text
    ask("OWNER@example.org", HTTP_HOST="localhost:666")
    text = mailbox.next().get_content()
    assert PUBLIC + link_in(text) in text.split()
    assert client.post(link_in(text), NEW).url == "/"


def test_the_answer_is_the_same_for_everyone_and_only_some_get_mail(reachable, mailbox):
    users.add("no-address", reachable.tenant, password=PASSWORD)
    User.objects.filter(pk=users.add("no-password", reachable.tenant).pk).update(email="a@example.org")
    disabled = users.add("disabled", reachable.tenant, password=PASSWORD)
    User.objects.filter(pk=disabled.pk).update(email="b@example.org", is_active=False)
    answers = {ask(who).text for who in ["nobody", "no-address", "no-password", "disabled", "owner"]}
    assert (len(answers), mailbox.next()["To"], mailbox.received.qsize()) == (1, reachable.email, 0)
    mailbox.refusal = "554 No"
    assert {ask("owner").text} == answers


def test_asking_is_limited_by_recipient_in_silence_and_by_address(reachable, mailbox):
    assert [ask("owner").status_code for _ in range(11)] == [200] * 10 + [429]
    assert mailbox.received.qsize() == 5
