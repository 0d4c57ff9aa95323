from uuid import uuid4

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from chatapp.accounts import tokens, users
from chatapp.agents import chat_models
from chatapp.models import Budget, ModelCall, User
from tests.admin.conftest import signed_in
from tests.admin.pages import act, errors, listed, url
from tests.budgets.books import budget, spend


def add(client, **fields):
    return client.post(url(Budget, "add"), {"scope": "user", "per": "day", "tokens": 1000} | fields)


def test_an_administrator_sets_a_budget_and_sees_what_is_left(staff, owner):
    spend(owner, 300)
    assert errors(add(staff, user=owner.pk, locked="on")) == {}
    made = Budget.objects.get()
    for page in (url(Budget), url(made, "change")):
        assert all(text in staff.get(page).text for text in ("300 tokens", "700 tokens", "30%"))
    assert errors(staff.post(url(made, "change"), {"per": "month", "tokens": 5})) == {}
    assert Budget.objects.values_list("user", "per", "tokens", "locked").get() == (
        owner.pk,
        "month",
        5,
        False,
    )


def test_the_form_names_the_field(staff, root, owner, outsider):
    budget(owner, "tenant", tokens=1)
    for fields, faulty in [
        ({}, "user"),
        ({"user": outsider.pk}, "user"),
        ({"user": root.user.pk}, "user"),
        ({"scope": "token", "user": owner.pk}, "token"),
        ({"scope": "token", "token": tokens.issue(outsider)[0].pk}, "token"),
        ({"scope": "guests", "tokens": ""}, "tokens"),
        ({"scope": "guests", "tokens": 10**30}, "tokens"),
        ({"scope": "guests", "cost": "-1"}, "cost"),
        ({"scope": "tenant", "user": owner.pk}, "per"),
        ({"scope": "x"}, "scope"),
    ]:
        assert list(errors(add(staff, **fields))) == [faulty], fields


def test_a_superusers_budget_is_beyond_the_tenants_staff(root, stranger, outsider):
    assert errors(add(root, user=outsider.pk, tenant=root.user.tenant_id, locked="on")) == {}
    made = outsider.tenant.budgets.get()
    assert "Superusers only" in stranger.get(url(made, "change")).text
    assert stranger.post(url(made, "change"), {"per": "day", "tokens": 9999}).status_code == 403
    stranger.post(url(made, "delete"), {"post": "yes"})
    assert "only a superuser can remove" in act(stranger, "delete_selected", made, post="yes").text
    assert errors(add(stranger, user=outsider.pk, tokens=10)) == {}
    assert sorted(Budget.objects.values_list("tokens", "locked")) == [(10, False), (1000, True)]


def test_a_budget_in_money_warns_of_models_without_prices(staff):
    model = chat_models.register()
    add(staff, scope="tenant", tokens="", cost="5")
    assert f"spend nothing of this budget: {model.name}" in staff.get(url(Budget)).text


@pytest.mark.parametrize(
    ("role", "budgets", "ledger"), [("administrator", 200, 200), ("analyst", 403, 200), ("support", 403, 403)]
)
def test_each_role_sees_its_part_and_none_changes_the_ledger(staff, owner, role, budgets, ledger):
    User.objects.update(role=role)
    spend(owner, 1)
    call = ModelCall.objects.get()
    statuses = [staff.get(page).status_code for page in (url(Budget), url(ModelCall), url(call, "change"))]
    assert statuses == [budgets, ledger, ledger]
    for page in (url(call, "change"), url(call, "delete"), url(ModelCall, "add")):
        assert staff.post(page, {"post": "yes"}).status_code == 403


def test_the_ledger_is_searched_by_name_and_keeps_a_deleted_users_calls(
    staff, root, owner, teammate, outsider
):
    for amount, user in enumerate([owner, teammate, root.user, outsider]):
        spend(user, amount)
    teammate.delete()

    def found(**query):
        return [call.input_tokens for call in listed(staff, ModelCall, **query)]

    assert (found(), found(period="day"), found(period="last"), found(period="x")) == ([1, 0], [1, 0], [], [])
    assert (found(q="OWNER"), found(q="outsider"), found(q="chief")) == ([0], [], [])
    spend(owner, 7, conversation_id=(key := uuid4())), spend(outsider, 8, conversation_id=key)
    assert (found(q=key), found(q=uuid4())) == ([7], [])


@pytest.mark.parametrize("table", [Budget, ModelCall])
def test_a_list_takes_a_constant_number_of_queries(owner, table):
    counts, client = [], signed_in(users.add("chief", owner.tenant, superuser=True))
    for names in ("a", "bcd"):
        for user in (users.add(name, owner.tenant) for name in names):
            budget(user, tokens=9), budget(user, "token", token=tokens.issue(user)[0], cost=1), spend(user, 1)
        with CaptureQueriesContext(connection) as queries:
            client.get(url(table))
        counts.append(len(queries))
    assert counts[0] == counts[1]
