import re

import pytest
from django.contrib.admin.models import LogEntry

from chatapp.accounts import tokens, users
from chatapp.core.errors import Unauthorized
from chatapp.models import ApiToken, Conversation, Tenant, User
from chatapp.runs import dispatch
from tests.admin.pages import act, ask, errors, url

PHRASE = "a rather long phrase"
NEW = {"username": "newcomer", "password1": PHRASE, "password2": PHRASE, "is_active": "on"}


def test_staff_add_an_administrator_but_never_a_superuser(staff, outsider):
    assert "role" in errors(staff.post(url(User, "add"), NEW | {"role": "superuser"}))
    rights = {"role": "administrator", "is_superuser": "on", "tenant": outsider.tenant_id}
    assert not errors(staff.post(url(User, "add"), NEW | rights))
    user = User.objects.get(username="newcomer")
    assert (user.tenant, user.is_staff, user.is_superuser) == (staff.user.tenant, True, False)
    assert user.check_password(PHRASE)


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"username": "OWNER"}, "username"),
        ({"password2": "another"}, "password2"),
        ({"password1": "password", "password2": "password"}, "password1"),
        ({"password1": "", "password2": ""}, "password1"),
    ],
)
def test_a_bad_new_user_is_a_form_error(staff, change, field):
    assert field in errors(staff.post(url(User, "add"), NEW | change))


def test_an_empty_password_keeps_the_old_and_a_new_one_keeps_the_session(staff):
    own = {"username": "manager", "is_active": "on"}
    staff.post(url(staff.user, "change"), own)
    assert User.objects.get(username="manager").password == staff.user.password
    staff.post(url(staff.user, "change"), NEW | own)
    assert User.objects.get(username="manager").check_password(PHRASE)
    assert staff.get("/admin/").status_code == 200


def test_a_services_end_user_gets_no_rights_or_password(root, owner):
    secret = tokens.issue(owner, is_service=True)[1]
    user = tokens.authenticate(tokens.Credentials(secret, user_id="customer-7"))
    assert not errors(root.post(url(user, "change"), NEW | {"role": "superuser"}))
    user.refresh_from_db()
    assert (user.is_staff, user.is_superuser, user.has_usable_password()) == (False, False, False)


def test_the_last_superuser_stays(root):
    form = {"username": "chief", "is_active": "on", "role": "superuser"}
    for field in ["is_active", "role"]:
        assert "last superuser" in errors(root.post(url(root.user, "change"), form | {field: ""}))[field]
    assert "last superuser" in root.post(url(root.user, "delete"), {"post": "yes"}).text
    assert not errors(root.post(url(root.user, "change"), form))
    assert User.objects.get(username="chief").is_staff

    second = users.add("second", root.user.tenant, superuser=True)
    assert "last superuser" in act(root, "delete_selected", root.user, second, post="yes").text
    assert not errors(root.post(url(root.user, "change"), form | {"role": "support"}))


def test_deleting_a_user_stops_and_deletes_their_conversations(
    staff, owner, teammate, monkeypatch, django_capture_on_commit_callbacks
):
    run, kept = ask(owner, "Mine").runs.get(), ask(teammate, "Theirs")
    stopped = []
    monkeypatch.setattr(dispatch, "_listener", lambda conversation_id, run_id: stopped.append(run_id))
    assert "Conversations: 1" in staff.get(url(owner, "delete")).text
    with django_capture_on_commit_callbacks(execute=True):
        staff.post(url(owner, "delete"), {"post": "yes"})
    assert stopped == [run.id]
    assert list(Conversation.objects.all()) == [kept]
    assert not User.objects.filter(username="owner").exists()


def test_a_new_tenant_has_its_assistant_and_goes_only_without_users(root, staff):
    assert staff.get(url(Tenant, "add")).status_code == 403
    root.post(url(Tenant, "add"), {"slug": "acme"})
    acme = Tenant.objects.get(slug="acme")
    assert {"assistant", "team"} < {agent.name for agent in acme.agents.all()}
    assert "still has users" in root.post(url(root.user.tenant, "delete"), {"post": "yes"}).text
    root.post(url(acme, "delete"), {"post": "yes"})
    assert [tenant.slug for tenant in Tenant.objects.all()] == ["default"]


def test_a_token_is_shown_once_and_works_until_revoked(staff, owner):
    response = staff.post(url(ApiToken, "add"), {"user": owner.pk, "name": "Script", "scopes": "read"})
    secret = re.search(r'class="secret">(.+?)<', response.text)[1]
    assert tokens.authenticate(tokens.Credentials(secret)) == owner
    assert "no-store" in response["Cache-Control"]
    assert "messages" not in response.cookies
    token = ApiToken.objects.get()
    elsewhere = [staff.get(url(token, "change")).text, staff.session.items(), list(LogEntry.objects.values())]
    assert secret not in str(elsewhere)

    act(staff, "revoke", token)
    with pytest.raises(Unauthorized):
        tokens.authenticate(tokens.Credentials(secret))
