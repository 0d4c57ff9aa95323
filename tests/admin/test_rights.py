import pytest
from django.contrib.admin.models import CHANGE, LogEntry
from django.test import Client

from chatapp.accounts import tokens, users
from chatapp.admin import console
from chatapp.models import (
    Agent,
    ApiToken,
    AuditEntry,
    ChatModel,
    Conversation,
    Provider,
    Tenant,
    User,
)
from tests.admin.conftest import signed_in
from tests.admin.hidden import every_row
from tests.admin.pages import AGENT, PROVIDER, act, ask, errors, listed, url

MODELS = list(console._registry)


@pytest.fixture
def hidden(db):
    return every_row()


def stored():
    return [list(model._base_manager.order_by("pk").values()) for model in MODELS if model is not AuditEntry]


def test_only_the_apps_own_models_are_registered():
    assert {model._meta.app_label for model in MODELS} == {"chatapp"}


@pytest.mark.slow
def test_a_superuser_opens_every_page(root, hidden):
    """So the walk in `test_walk` would notice each of these rows."""
    for registered in MODELS:
        row, listing = hidden[registered], root.get(url(registered))
        assert "hush" in listing.text.lower(), registered
        assert "hush" in root.get(url(row, "change"), follow=True).text.lower(), registered
        assert root.get(url(row, "history")).status_code == 200, registered
        deletable = console.get_model_admin(registered).has_delete_permission(listing.wsgi_request)
        assert root.get(url(row, "delete")).status_code == (200 if deletable else 403), registered


def test_one_who_was_a_superuser_is_not_reminded_of_other_tenants(stranger, hidden):
    for row in hidden.values():
        LogEntry.objects.log_actions(stranger.user.pk, [row], CHANGE)
        if type(row) in (Agent, Conversation, Tenant):
            assert "hush" not in stranger.get("/admin/").text


def test_staff_cannot_point_a_new_row_at_another_tenant(stranger, hidden):
    assert "user" in errors(stranger.post(url(ApiToken, "add"), {"user": hidden[User].pk}))
    assert "model" in errors(stranger.post(url(Agent, "add"), AGENT | {"model": hidden[ChatModel].pk}))
    model = {"provider": hidden[Provider].pk, "name": "m", "context_tokens": 999}
    assert "provider" in errors(stranger.post(url(ChatModel, "add"), model))

    stranger.post(url(Agent, "add"), AGENT | {"tenant": hidden[Tenant].pk})
    stranger.post(url(Provider, "add"), PROVIDER | {"tenant": ""})
    assert Agent.objects.get(name="helper").tenant == stranger.user.tenant
    assert Provider.objects.get(name="Vendor").tenant == stranger.user.tenant


def test_a_superuser_of_the_same_tenant_is_out_of_staffs_reach(staff, root, owner):
    token, conversation = tokens.issue(root.user)[0], ask(root.user, "Private")
    root.post(url(owner, "change"), {"username": "renamed", "is_active": "on"})
    before = stored()
    for row in [root.user, token, conversation]:
        assert row not in listed(staff, type(row))
        assert staff.get(url(row, "change")).status_code in (302, 404)
    password = {"password1": "a new long phrase", "password2": "a new long phrase"}
    staff.post(url(root.user, "change"), {"username": "chief", "is_active": "on", **password})
    assert "user" in errors(staff.post(url(ApiToken, "add"), {"user": root.user.pk}))
    assert stored() == before
    history = staff.get(url(owner, "history")).text
    assert "A superuser" in history
    assert "chief" not in history


@pytest.mark.parametrize(
    ("registered", "lookup"),
    [(User, "password__startswith"), (Provider, "encrypted_api_key__gt"), (ApiToken, "digest__startswith")],
)
def test_a_url_cannot_probe_a_secret_column(root, registered, lookup):
    assert root.get(url(registered), {lookup: "a"}).status_code == 400


def test_a_stranger_is_led_to_the_one_sign_in_form(client, staff):
    response = client.get(url(Agent), follow=True)
    assert response.redirect_chain[-1][0] == f"/accounts/login/?next={url(Agent)}"
    client.post("/admin/login/", {"username": "manager", "password": "correct horse battery"})
    assert "_auth_user_id" not in client.session


def test_a_user_who_is_not_staff_is_told_so(owner):
    response = signed_in(owner).get("/admin/", follow=True)
    assert response.status_code == 403
    assert "for staff only" in response.text


def test_signing_out_warns_someone_without_a_password(staff, owner):
    assert staff.post("/admin/logout/").url == "/accounts/login/"
    assert "_auth_user_id" not in staff.session
    first = signed_in(users.add("first", owner.tenant, superuser=True))
    assert "no password yet" in first.post("/admin/logout/", follow=True).text


def test_an_action_needs_a_post_with_a_csrf_token(staff, owner):
    conversation = ask(owner, "Hello")
    strict = Client(enforce_csrf_checks=True)
    strict.force_login(staff.user)
    assert act(strict, "archive", conversation).status_code == 403
    assert strict.post(url(conversation, "delete"), {"post": "yes"}).status_code == 403
    staff.get(url(conversation, "delete"), {"post": "yes"})
    assert not Conversation.objects.get().archived
