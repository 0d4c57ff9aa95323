from decimal import Decimal
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from chatapp.accounts import tokens
from chatapp.management import base
from chatapp.models import AuditEntry, Budget
from tests.budgets.books import budget, spend


@pytest.fixture(autouse=True)
def already_migrated(monkeypatch):
    monkeypatch.setattr(base.Command, "prepare", lambda *args, **options: None)


def setbudget(line):
    call_command("setbudget", *line.split(), stdout=(out := StringIO()))
    return out.getvalue()


def test_it_sets_replaces_and_removes_a_budget(owner):
    spend(owner, 300)
    budget(owner, tokens=5)
    assert setbudget("--user owner --tokens 1000 --per day").endswith("UTC: 700 tokens.\n")
    assert Budget.objects.values_list("user", "tokens", "locked").get() == (owner.pk, 1000, True)
    setbudget("--user owner --remove")
    assert not Budget.objects.exists()
    assert AuditEntry.objects.filter(action__in=["budget.changed", "budget.deleted"]).count() == 2


def test_it_knows_every_holder(owner, outsider):
    prefix = tokens.issue(outsider)[0].prefix
    for whose in ("--tenant other", "--each-user", "--guests --tenant other", f"--api-token={prefix}"):
        setbudget(f"{whose} --cost 12.5 --per month")
    made = Budget.objects.filter(cost=Decimal("12.5"), per="month").values_list("scope", "tenant__slug")
    assert dict(made) == {"tenant": "other", "each_user": "default", "guests": "other", "token": "other"}


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("--tokens 5", "whose"),
        ("--user owner", "--tokens"),
        ("--user owner --tokens 5 --remove", "--remove"),
        ("--user owner --remove", "no such budget"),
        ("--user nobody --tokens 5", "nobody"),
        ("--tenant nowhere --tokens 5", "nowhere"),
        ("--user owner --tenant other --tokens 5", "not of the tenant"),
        ("--api-token x --tokens 5", "--api-token"),
        ("--user owner --tokens -5", "tokens:"),
        (f"--user owner --tokens {10**30}", "tokens:"),
        *((f"--user owner --cost={cost}", "cost:") for cost in ("x", "nan", "inf", "-1", "1e30", "0.00001")),
    ],
)
def test_bad_input_is_named(owner, outsider, line, fault):
    with pytest.raises(CommandError, match=fault):
        setbudget(line)
    assert not Budget.objects.exists()
