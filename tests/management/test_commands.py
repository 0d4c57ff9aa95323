from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from chatapp.accounts import tokens
from chatapp.models import ApiToken, Tenant, User


def run(*arguments):
    call_command(*arguments, stdout=(out := StringIO()))
    return out.getvalue()


def test_adduser_creates_the_tenant_with_its_assistant(db):
    run("adduser", "lead", "--tenant", "acme", "--staff", "--password", "secret")
    user = User.objects.get()
    assert (user.tenant.slug, user.is_staff, user.is_superuser) == ("acme", True, False)
    assert user.check_password("secret")
    assert user.tenant.agents.filter(name="assistant").exists()


def test_adduser_without_a_password_says_how_to_set_one(db):
    assert "changepassword root" in run("adduser", "root", "--superuser")
    user = User.objects.get()
    assert (user.tenant.slug, user.is_staff, user.has_usable_password()) == ("default", True, False)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["adduser", "Owner", "--tenant", "new"], "already a user"),
        (["adduser", "two words", "--tenant", "new"], "cannot name a user"),
        (["adduser", ""], "cannot name a user"),
        (["adduser", "x", "--tenant", "two words"], "cannot name a tenant"),
        (["addtoken", "nobody"], "no user named 'nobody'"),
    ],
)
def test_a_refused_command_names_the_cause_and_changes_nothing(owner, arguments, cause):
    with pytest.raises(CommandError, match=cause):
        run(*arguments)
    assert (User.objects.count(), Tenant.objects.count()) == (1, 1)


def test_addtoken_prints_only_the_token_and_stores_only_its_digest(owner):
    (secret,) = run("addtoken", "owner", "--service").splitlines()
    assert tokens.authenticate(tokens.Credentials(secret)) == owner
    assert secret not in str(ApiToken.objects.values().get())
    assert ApiToken.objects.get().is_service


def test_the_migrations_match_the_models(db):
    assert "No changes" in run("makemigrations", "--check", "--dry-run")


def test_djangos_own_checks_pass(db):
    assert "no issues" in run("check")
