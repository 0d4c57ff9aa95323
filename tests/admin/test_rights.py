import pkgutil
from importlib import import_module

import pytest
from django.contrib.admin.models import CHANGE, LogEntry
from django.test import Client

from chatapp.accounts import tokens, users
from chatapp.admin import console
from chatapp.agents import chat_models, defaults
from chatapp.models import (
    Agent,
    AllowedHost,
    AllowedOrigin,
    ApiToken,
    ChatModel,
    Collection,
    Conversation,
    EmbeddingModel,
    Gap,
    Group,
    McpServer,
    Provider,
    SearchService,
    Tenant,
    User,
)
from tests.admin import hidden as areas
from tests.admin.conftest import signed_in
from tests.admin.pages import AGENT, PROVIDER, act, ask, errors, listed, url
from tests.support.documents import add

MODELS = list(console._registry)
every_model = pytest.mark.parametrize("registered", MODELS, ids=lambda model: model.__name__)


@pytest.fixture
def hidden(db):
    """A row of every registered model, each with "hush" in its name. A new model's goes into `hidden/`."""
    chat_models.register()
    tenant = defaults.tenant("hush")
    user = users.add("hush-user", tenant)
    provider = Provider.objects.create(tenant=tenant, name="hush-provider", base_url="https://hush.example")
    agent = Agent.objects.create(tenant=tenant, name="hush-agent")
    collection = Collection.objects.create(tenant=tenant, name="hush-collection")
    rows = [
        collection,
        add(collection, "hush.md", "hush"),
        Group.objects.create(tenant=tenant, name="hush-group"),
        tenant,
        user,
        provider,
        agent,
        provider.chat_models.create(name="hush-model"),
        EmbeddingModel.objects.create(provider=provider, name="hush-embedder"),
        McpServer.objects.create(tenant=tenant, name="hush-server", url="https://hush.example"),
        SearchService.objects.create(tenant=tenant, base_url="https://hush.example"),
        AllowedHost.objects.create(tenant=tenant, host="hush.internal"),
        AllowedOrigin.objects.create(tenant=tenant, origin="https://hush.example"),
        tokens.issue(user, name="hush-token")[0],
        conversation := ask(user, "hush-question", agent=agent.name),
        Gap.objects.create(conversation=conversation, agent_name=agent.name, question="hush-gap"),
        conversation.shares.create(title="hush-link"),
        conversation.feedback.create(message=conversation.messages.get(), rating="down", comment="hush"),
    ]
    known = {type(row): row for row in rows}
    for area in pkgutil.iter_modules(areas.__path__):
        known |= {type(row): row for row in import_module(f"{areas.__name__}.{area.name}").rows(known)}
    return known


def stored():
    return [list(model._base_manager.order_by("pk").values()) for model in MODELS]


def test_only_the_apps_own_models_are_registered():
    assert {model._meta.app_label for model in MODELS} == {"chatapp"}


@every_model
def test_a_superuser_opens_every_page(root, hidden, registered):
    row = hidden[registered]
    listing = root.get(url(registered))
    assert "hush" in listing.text.lower()
    for page in [url(row, "change"), url(row, "history")]:
        assert "hush" in root.get(page, follow=True).text.lower(), page
    deletable = console.get_model_admin(registered).has_delete_permission(listing.wsgi_request, row)
    assert root.get(url(row, "delete")).status_code == (200 if deletable else 403)


@every_model
def test_staff_of_another_tenant_see_and_change_nothing(stranger, hidden, registered):
    row = hidden[registered]
    LogEntry.objects.log_actions(stranger.user.pk, [row], CHANGE)  # As if once a superuser.
    before = stored()
    model_admin = console.get_model_admin(registered)
    responses = [
        stranger.get(url(registered)),
        stranger.get(url(registered), {"q": "us"}),
        stranger.get(url(registered), {"tenant__id__exact": hidden[Tenant].pk}),
        stranger.get(url(registered, "add")),
        stranger.get("/admin/"),
        *(stranger.get(url(row, page), follow=True) for page in ["change", "history", "delete"]),
        stranger.post(url(row, "change"), {"name": "taken"}),
        stranger.post(url(row, "delete"), {"post": "yes"}),
        *(
            act(stranger, action, row, post="yes")
            for action in [*(model_admin.actions or ()), "delete_selected"]
        ),
        act(stranger, "delete_selected", row),
    ]
    for field in [*registered._meta.fields, *registered._meta.many_to_many]:
        source = {"app_label": "chatapp", "model_name": registered._meta.model_name, "field_name": field.name}
        responses.append(stranger.get("/admin/autocomplete/", source))
    for response in responses:
        assert b"hush" not in response.getvalue().lower(), response.request
    assert stored() == before


def test_the_overview_counts_only_the_own_tenant(stranger, hidden):
    counts = {opts.model: count for opts, count in stranger.get("/admin/").context["counts"]}
    agents = len(defaults.shipped())
    assert counts == {Conversation: 0, Agent: agents, Provider: 0, ChatModel: 0, User: 1, ApiToken: 0}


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
