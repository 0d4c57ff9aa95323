"""All of the console, as staff who must not see or change the hidden tenant's rows."""

import re

import pytest
from django.db import transaction
from django.urls import reverse

from chatapp.accounts import users
from chatapp.admin import console
from chatapp.agents import chat_models
from chatapp.models import (
    ApiToken,
    AuditEntry,
    Case,
    CaseSet,
    Conversation,
    Evaluation,
    Feedback,
    Gap,
    ModelCall,
    Share,
    ShieldHit,
    Tenant,
    User,
)
from tests.admin import walking
from tests.admin.conftest import signed_in
from tests.admin.hidden import every_row
from tests.admin.pages import url
from tests.admin.walking import MODELS, body

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

SEEN_BY = {
    "support": {Conversation, Feedback, Share, Gap, ShieldHit, CaseSet, Case, Evaluation},
    "analyst": {ModelCall},
}
"""Every other list is the administrators' alone."""
CSRF_TOKEN = re.compile(r"\b[A-Za-z0-9]{64}\b")
"""One in 15,000 spells "hush" by chance, and a walk meets thousands."""
SAID = re.compile("hush-(question|gap|link|comment)|hush\\?")


def stored(tenant, models=MODELS):
    return {
        model.__name__: list(
            model._base_manager.filter(**{console.get_model_admin(model).tenant_path: tenant.pk})
            .order_by("pk")
            .values()
        )
        for model in models
    }


def walk(client, hidden, spared=()):
    """Each response with the model whose page it is, if any."""
    for model, pattern in walking.custom_patterns():
        if model not in spared:
            yield from ((model, each) for each in walking.of_custom(client, pattern, model, hidden))
    for model in MODELS:
        if model not in spared:
            yield from ((model, each) for each in walking.of_model(client, model, hidden))


def asked(response):
    return "{REQUEST_METHOD} {PATH_INFO}?{QUERY_STRING:.60}".format(**{"QUERY_STRING": ""} | response.request)


@pytest.mark.parametrize("role", User.Role.values)
def test_staff_of_another_tenant_see_and_change_nothing(outsider, role):
    hidden = every_row()
    client = signed_in(users.add("stranger", outsider.tenant, role=role))
    before = stored(hidden[Tenant])
    # The one parameter that spells it is the tenant's own name, which a page may give back in its links.
    leaks = [
        asked(response)
        for _, response in walk(client, hidden)
        if "hush" in CSRF_TOKEN.sub("", body(response)).lower().replace("tenant=hush", "")
    ]
    assert not leaks, "\n".join(leaks)
    assert stored(hidden[Tenant]) == before


def test_no_count_or_figure_moves_with_another_tenants_rows(stranger):
    chat_models.register()
    plain = [(model, each) for model, each in walking.custom_patterns() if not each.pattern.regex.groups]
    addresses = [*map(url, MODELS), *(reverse(f"admin:{each.name}") for _, each in plain)]

    def pages():
        with transaction.atomic():
            texts = {address: body(stranger.get(address)) for address in addresses}
            transaction.set_rollback(True)  # An export would add to the audit record.
        return {key: re.sub(r"\w{64}|\d+:\d\d[\d:.]*", "", text) for key, text in texts.items()}

    before = pages()
    every_row()
    assert [address for address, text in pages().items() if text != before[address]] == []


@pytest.mark.parametrize("role", SEEN_BY)
def test_the_tenants_own_staff_keep_to_their_role(db, role):
    hidden = every_row()
    client = signed_in(users.add("colleague", hidden[Tenant], role=role))
    assert {model for model in MODELS if client.get(url(model)).status_code == 200} == SEEN_BY[role]
    # The walk would delete, of what support manages, what the rest of it needs.
    managed = SEEN_BY[role] - {ShieldHit, Evaluation, ModelCall}
    others = [model for model in MODELS if model is not AuditEntry]
    before, leaks = stored(hidden[Tenant], others), []
    for model, response in walk(client, hidden, managed):
        is_closed = model and model not in SEEN_BY[role] and "autocomplete" not in asked(response)
        if is_closed and response.status_code not in (403, 404, 405):
            leaks.append(f"{response.status_code} for {asked(response)}")
        elif role == "analyst" and SAID.search(body(response)):
            leaks.append(f"text in {asked(response)}")
        elif "autocomplete" in asked(response) and response.status_code == 200:
            field = model._meta.get_field(response.wsgi_request.GET["field_name"])
            assert field.related_model in SEEN_BY[role]
    assert not leaks, "\n".join(leaks)
    assert stored(hidden[Tenant], others) == before


@pytest.mark.parametrize("role", ["administrator", "support"])
def test_what_a_superuser_of_the_same_tenant_has_is_out_of_reach(db, role):
    hidden = every_row()
    User.objects.filter(pk=hidden[User].pk).update(is_staff=True, is_superuser=True)
    client = signed_in(users.add("colleague", hidden[Tenant], role=role))
    theirs = [User, ApiToken, Conversation, Feedback, Share, Gap, ShieldHit]
    before = stored(hidden[Tenant], theirs)
    walked = walk(client, hidden, spared=set(MODELS) - set(theirs))
    leaks = [
        asked(each) for _, each in walked if re.search("hush-(question|gap|link|comment|token)", body(each))
    ]
    leaks += [url(model) for model in MODELS if "hush-question" in client.get(url(model)).text]
    assert not leaks, "\n".join(leaks)
    assert stored(hidden[Tenant], theirs) == before
