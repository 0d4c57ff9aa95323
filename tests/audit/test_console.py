import csv
import io
from datetime import UTC, datetime

import pytest
from django.contrib.admin.models import LogEntry

from chatapp import audit
from chatapp.accounts import tokens, users
from chatapp.accounts.oidc import identities
from chatapp.agents import defaults
from chatapp.audit import entries
from chatapp.models import Agent, AuditEntry, Budget, Group, IdentityProvider, Provider
from chatapp.porting import shares
from chatapp.porting.shares_cut import Included
from tests.admin.conftest import signed_in
from tests.admin.pages import AGENT, PROVIDER, act, ask, errors, listed, url
from tests.support.audit import told
from tests.support.trees import plant


def test_a_change_of_rights_has_its_old_and_new_values(staff, owner):
    group = Group.objects.create(tenant=owner.tenant, name="finance")
    form = {"username": "owner", "is_active": "on", "email": "owner@example.org"}
    form |= {"is_staff": "on", "role": "analyst", "member_of": [group.pk]}
    for _ in range(2):  # The second changes nothing.
        assert errors(staff.post(url(owner, "change"), form)) == {}
    [(who, _, about, *changes)] = told("user.changed")
    assert (who, about) == ("manager", "owner")
    assert set(changes) == {
        "Staff: no → yes",
        "Role: none → analyst",
        "Groups: added finance",
        "Email address: a new value, not recorded",
    }


def test_agents_and_providers_are_recorded_without_their_texts_and_keys(staff):
    staff.post(url(Agent, "add"), AGENT | {"instructions": "Private words"})
    agent = Agent.objects.get(name="helper")
    staff.post(url(agent, "change"), AGENT | {"max_rounds": 3, "instructions": "Other private words"})
    staff.post(url(agent, "delete"), {"post": "yes"})
    staff.post(url(Provider, "add"), PROVIDER | {"api_key": "private-1"})
    moved = {"api_key": "private-2", "base_url": "https://other.example/private/v1"}
    staff.post(url(Provider.objects.get(name="Vendor"), "change"), PROVIDER | moved)
    found = told("agent", "provider")
    assert [entry[1].partition(".")[2] for entry in found] == [
        "added",
        "changed",
        "deleted",
        "added",
        "changed",
    ]
    assert found[1][3:] == ("Instructions: a new value, not recorded", "Max rounds: 8 → 3")
    assert found[4][3:] == (
        "Address: https://vendor.example → https://other.example",
        "API key: a new value, not recorded",
    )
    assert "private" not in str(found).lower()


def test_no_log_keeps_the_title_of_a_deleted_conversation(staff, owner):
    conversation = ask(owner, "My diagnosis")
    act(staff, "archive", conversation)
    act(staff, "delete_selected", conversation, post="yes")
    assert [entry[1] for entry in told("conversation")] == ["conversation.archived", "conversation.deleted"]
    assert "diagnosis" not in str([*LogEntry.objects.values(), *AuditEntry.objects.values()])


def test_entries_outlive_their_user_and_tenant(root):
    ada = users.add("ada", tenant := defaults.tenant("acme"))
    audit.record(ada, "conversation.read", ask(ada, "Hello"))
    for row in ada, tenant:
        root.post(url(row, "delete"), {"post": "yes"})
    found = listed(root, AuditEntry, q="ada")
    assert [(entry.action, entry.tenant_name) for entry in found] == [
        ("user.deleted", "acme"),
        ("conversation.read", "acme"),
    ]
    assert all("acme" in root.get(url(entry, "change")).text for entry in found)


def test_staff_get_their_tenants_entries_and_no_superusers_name(staff, root, stranger, owner):
    audit.record(root.user, "conversation.read", ask(owner, "Hello"))
    audit.record(root.user, "conversation.read", ask(root.user, "Hello"))
    shown = listed(staff, AuditEntry)
    assert [entry.action for entry in shown] == ["conversation.read", "user.signed_in"]
    for page in staff.get(url(AuditEntry)), staff.get(url(shown[0], "change")), act(staff, "export", *shown):
        assert b"A superuser" in (content := page.getvalue())
        assert b"chief" not in content
    assert listed(staff, AuditEntry, q="chief") == []
    assert len(listed(root, AuditEntry, q="Chief")) == 3


@pytest.mark.parametrize("role", ["support", "analyst"])
def test_only_administrators_read_it(owner, role):
    browser = signed_in(users.add("someone", owner.tenant, role=role))
    entry = AuditEntry.objects.get()
    pages = browser.get(url(AuditEntry)), browser.get(url(entry, "change")), act(browser, "export", entry)
    assert [page.status_code for page in pages] == [403, 403, 403]


def test_not_even_a_superuser_is_offered_a_change(root):
    entry = AuditEntry.objects.get()
    for page in url(AuditEntry, "add"), url(entry, "change"), url(entry, "delete"):
        assert root.post(page, {"post": "yes"}).status_code == 403


def test_entries_are_found_by_kind_time_name_and_id(staff, owner):
    old = AuditEntry.objects.create(tenant=owner.tenant, created_at=datetime(2020, 12, 31, 23, tzinfo=UTC))
    audit.record(staff.user, "conversation.read", conversation := ask(owner, "Hello"))
    read = AuditEntry.objects.latest("pk")
    assert (
        listed(staff, AuditEntry, topic="reading") == listed(staff, AuditEntry, q=conversation.pk) == [read]
    )
    assert listed(staff, AuditEntry, q="2020-12-31") == listed(staff, AuditEntry, q="2020-12") == [old]
    assert listed(staff, AuditEntry, q=conversation.pk.hex[:8]) == [read]
    assert old not in listed(staff, AuditEntry, days=30)
    for nothing in "2020-13-01", "9999-12", "x" * 2000:
        assert listed(staff, AuditEntry, q=nothing) == []


def test_the_export_has_every_entry_once_and_no_formula(staff, owner, monkeypatch):
    monkeypatch.setattr(entries, "_AT_ONCE", 2)
    moment = datetime(2020, 1, 1, tzinfo=UTC)
    made = [AuditEntry(tenant=owner.tenant, actor_name=f"={n}+1", created_at=moment) for n in range(5)]
    response = act(staff, "export", *AuditEntry.objects.bulk_create(made))
    table = list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"))))
    assert [row["Who"] for row in table] == [f"'={n}+1" for n in range(5)]
    assert "Count: 5" in told("audit_record.exported")[0]


def test_no_entry_of_a_tenant_names_a_superuser(root, owner):
    act(root, "reassign", ask(owner, "Hello"), post="yes", owner="chief")
    token, _ = tokens.issue(root.user, name="chief's")
    budget = {"tenant": owner.tenant_id, "per": "day", "tokens": 5, "user": root.user.pk, "token": token.pk}
    for scope in "user", "token":
        assert not errors(root.post(url(Budget, "add"), budget | {"scope": scope}))
    Group.objects.create(tenant=owner.tenant, name="sales")
    provider = IdentityProvider.objects.create(name="Everyone's", groups_claim="groups")
    identities.connect(provider, {"sub": "1", "groups": "sales"}, root.user)
    assert len(told("conversation.owner_changed", "budget.added", "user.regrouped")) == 4
    assert "chief" not in str(list(AuditEntry.objects.exclude(tenant=None).values("subject_name", "details")))


def test_staff_do_not_read_unrecorded_by_a_shared_link(staff, owner, teammate):
    link = shares.create(owner, plant(owner, "Question Answer")[0], "tenant", Included()).path
    for reader in signed_in(owner), signed_in(teammate), staff:
        assert "Answer" in reader.get(link).text
    assert [(entry[0], entry[-1]) for entry in told("conversation.read")] == [
        ("manager", "Through: a shared link")
    ]
