import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from chatapp.accounts import users
from chatapp.models import AuditEntry, Group, Invitation, User
from tests.admin.conftest import signed_in
from tests.admin.pages import act, errors, url
from tests.signin.conftest import PUBLIC
from tests.support.server import PASSWORD

NEWCOMER = {"username": "ada", "password1": PASSWORD, "password2": PASSWORD}


def invite(browser, **fields):
    page = browser.post(url(Invitation, "add"), {"days": 7, **fields})
    return re.search(r"/accounts/invitation/[\w-]+/", page.text)[0]


def test_an_invitation_makes_one_account_with_its_role_and_groups(staff, client):
    group = Group.objects.create(tenant=staff.user.tenant, name="Legal")
    link = invite(staff, role="support", groups=[group.pk], email="ada@example.org")
    assert client.get(link).status_code == 200
    more = {"email": "other@example.org", "role": "administrator", "is_superuser": "on"}
    assert 'name="content"' in client.post(link, NEWCOMER | more, follow=True).text
    ada = User.objects.get(username="ada")
    assert (ada.tenant, ada.email, list(ada.member_of.all())) == (group.tenant, "ada@example.org", [group])
    assert (ada.is_staff, ada.role, ada.is_superuser, ada.check_password(PASSWORD)) == (
        True,
        "support",
        False,
        True,
    )
    assert Client().post(link, NEWCOMER | {"username": "eve"}).status_code == 404
    assert AuditEntry.objects.get(action="invitation.accepted").details["groups"] == ["Legal"]


def test_the_link_is_shown_once_and_stored_nowhere(staff):
    key = invite(staff).split("/")[-2]
    pages = [staff.get(url(Invitation)).text, staff.get(url(Invitation.objects.get(), "change")).text]
    assert key not in str([*pages, *Invitation.objects.values(), *AuditEntry.objects.values()])
    assert all("Open" in page for page in pages)


def test_by_default_it_gives_no_rights(staff, client):
    client.post(invite(staff), NEWCOMER)
    assert not User.objects.get(username="ada").is_staff


@pytest.mark.parametrize("end", ["revoked", "expired", "demoted", "disabled", "deleted"])
def test_it_ends_with_its_time_its_revocation_or_its_makers_rights(staff, client, end):
    link, maker = invite(staff, role="administrator"), User.objects.filter(pk=staff.user.pk)
    {
        "revoked": lambda: act(staff, "revoke", Invitation.objects.get()),
        "expired": lambda: Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1)),
        "demoted": lambda: maker.update(role="support"),
        "disabled": lambda: maker.update(is_active=False),
        "deleted": maker.delete,
    }[end]()
    assert [client.get(link).status_code, client.post(link, NEWCOMER).status_code] == [404, 404]


def test_deleting_the_account_does_not_free_the_link(staff, client):
    client.post(link := invite(staff), NEWCOMER)
    User.objects.get(username="ada").delete()
    assert Client().get(link).status_code == 404


@pytest.mark.parametrize(
    ("typed", "field"),
    [
        ({"username": "OWNER"}, "username"),
        ({"username": "a b"}, "username"),
        ({"username": "a\0"}, "username"),
        ({"email": "nowhere"}, "email"),
        ({"password1": "password"}, "password1"),
        ({"password2": "something else"}, "password2"),
    ],
)
def test_a_mistake_names_its_field_and_leaves_the_link_usable(staff, client, typed, field):
    page = client.post(link := invite(staff), NEWCOMER | typed)
    assert list(page.context["form"].errors) == [field]
    assert PASSWORD not in page.text
    assert client.post(link, NEWCOMER).status_code == 302


def test_it_cannot_grant_more_than_its_maker_has(staff, root, outsider):
    foreign = Group.objects.create(tenant=outsider.tenant, name="Theirs")
    for browser in staff, root:
        form = {"days": 91, "tenant": staff.user.tenant_id, "groups": [foreign.pk], "role": "superuser"}
        assert errors(browser.post(url(Invitation, "add"), form)).keys() == {"groups", "role", "days"}
    invite(staff, tenant=outsider.tenant_id)
    invitation = Invitation.objects.get()
    assert invitation.tenant == staff.user.tenant
    assert staff.post(url(invitation, "change"), {"role": "administrator"}).status_code == 403


@pytest.mark.parametrize("role", ["support", "analyst"])
def test_only_administrators_invite(owner, role):
    user = users.add("lesser", owner.tenant, staff=True)
    User.objects.filter(pk=user.pk).update(role=role)
    assert signed_in(user).post(url(Invitation, "add"), {"days": 7}).status_code == 403


def test_a_superuser_invites_to_any_tenant_and_stays_unnamed(root, stranger, client):
    client.post(invite(root, tenant=stranger.user.tenant_id), NEWCOMER)
    assert User.objects.get(username="ada").tenant == stranger.user.tenant
    assert "chief" not in stranger.get(url(Invitation)).text


def test_of_several_who_use_it_at_once_one_gets_in(transactional_db, staff):
    link, together = invite(staff), Barrier(4)

    def join(name):
        together.wait()
        try:
            return Client().post(link, NEWCOMER | {"username": name}).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as threads:
        assert sorted(threads.map(join, "abcd")) == [302, 404, 404, 404]


def test_it_is_mailed_when_mail_is_set_up(staff, mailbox):
    link = invite(staff, email="ada@example.org")
    mail = mailbox.next()
    assert (mail["To"], mail["Subject"]) == ("ada@example.org", "You are invited to chatapp")
    assert PUBLIC + link in mail.get_content().split()


def test_if_the_mail_fails_the_link_can_still_be_passed_on(staff, mailbox):
    mailbox.refusal = "554 No"
    page = staff.post(url(Invitation, "add"), {"days": 7, "email": "ada@example.org"}).text
    assert "refused the mail with code 554" in page
    assert f"{PUBLIC}/accounts/invitation/" in page
