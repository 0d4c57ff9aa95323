"""Tokens, passwords and the ways in."""

import re
from datetime import timedelta
from pkgutil import resolve_name
from uuid import uuid4

from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.db.models import F
from django.utils import timezone

from chatapp import models
from chatapp.accounts import invitations, resets
from chatapp.models.signin import Attempt
from tests.limits import table
from tests.limits.server import multiply, until
from tests.limits.table import case, trial, trials
from tests.support.server import PASSWORD


@trials(
    "body",
    case("a token's name", ["ApiToken.name"], lambda n: {"name": "x" * n}),
    case(
        "a token's expiry", ["accounts.grants.LONGEST_DAYS"], lambda n: {"name": "a", "expires_at": f"{n}d"}
    ),
)
def test_a_token(door, most, body):
    door.refuses("POST", "account/tokens", body(most + 1))
    door.ok("POST", "account/tokens", body(most))


@trial(
    "a user's tokens; revoked ones that are kept",
    "accounts.tokens.MOST_HELD",
    "accounts.tokens._REVOKED_KEPT",
)
def test_tokens(door, row):
    held, kept = row.values
    revoked = [None] * (held - 2) + [timezone.now()] * (kept + 1)
    models.ApiToken.objects.bulk_create(
        models.ApiToken(user=door.user, digest=f"{door.user}{n}", revoked_at=at)
        for n, at in enumerate(revoked)
    )
    door.ok("POST", "account/tokens", {"name": "Last"})
    door.refuses("POST", "account/tokens", {"name": "More"})
    assert door.user.tokens.count() == held + kept


def give_password(door):
    door.user.password = PBKDF2PasswordHasher().encode(PASSWORD, "salt", iterations=1)
    door.user.email = f"{door.user}@example.org"
    door.user.save()


@trial("a password", 8, "accounts.users.PASSWORD_CHARS")
def test_a_password(door, row):
    least, most = row.values
    give_password(door)
    door.api("POST", "account/password", {"password": PASSWORD, "new_password": ""})  # Hashes it anew.
    for size in (least - 1, most + 1):
        door.refuses("POST", "account/password", {"password": PASSWORD, "new_password": "z" * size})
    door.ok("POST", "account/password", {"password": PASSWORD, "new_password": "z" * most})


def open_up(door):
    models.Tenant.objects.filter(pk=door.tenant.pk).update(open_signup=True, allows_guests=True)
    models.Budget.objects.create(tenant=door.tenant, scope="guests", tokens=1000)
    door.agent(public=True)


def address(door):
    return f"{door.address.removesuffix('1')}/64"


def sign_in(door):
    return door.page("/accounts/login/", {"login": door.user.username, "password": "wrong"}, signed_in=False)


def sign_up(door):
    form = {"username": f"new-{uuid4().hex}", "password1": PASSWORD, "password2": PASSWORD}
    return door.page(f"/accounts/signup/{door.tenant.slug}/", form, signed_in=False)


def visit(door):
    return door.page(f"/guest/{door.tenant.slug}/", {}, signed_in=False)


def forget(door):
    return door.page("/accounts/password/reset/", {"who": door.user.username}, signed_in=False)


def sign_on(door):
    """Its address is private and not allowed, so it is never asked."""
    provider, _ = models.IdentityProvider.objects.get_or_create(
        tenant=door.tenant, name="ID", issuer=door.model.url, is_active=True
    )
    return door.page(f"/accounts/oidc/{provider.key}/", {}, signed_in=False)


def use_up(limit, whom, *, spare):
    """Returns those tries, which are dated ahead so that a slow machine does not outlast them."""
    key, later = limit.of(whom).key, timezone.now() + timedelta(hours=1)
    Attempt.objects.bulk_create(Attempt(key=key, expires_at=later) for _ in range(limit.most - spare))
    return Attempt.objects.filter(key=key)


@trials(
    "whom, attempt",
    case(
        "failed sign-ins for a name", ["web.login.FAILURES_BY_NAME"], lambda door: door.user.username, sign_in
    ),
    case("failed sign-ins from an address", ["web.login.FAILURES_BY_ADDRESS"], address, sign_in),
    case("sign-ins by password from an address", ["web.login.TRIES"], address, sign_in),
    case(
        "confirming one's password",
        ["accounts.passwords.CONFIRMATIONS"],
        lambda door: door.user.pk,
        lambda door: door.api("POST", "account/delete", {"password": "wrong"}),
    ),
    case("single sign-ons begun from an address", ["web.oidc.STARTS"], address, sign_on),
    case("tries at making an account, from an address", ["accounts.signups.TRIES"], address, sign_up),
    case("open sign-ups from an address", ["accounts.signups.BY_ADDRESS"], address, sign_up),
    case("open sign-ups in a tenant", ["accounts.signups.BY_TENANT"], lambda door: door.tenant.pk, sign_up),
    case("new guests from an address", ["accounts.guests.PER_ADDRESS"], address, visit),
    case("new guests of a tenant", ["accounts.guests.PER_TENANT"], lambda door: door.tenant.slug, visit),
    case("resets asked for from an address", ["accounts.resets.BY_ADDRESS"], address, forget),
)
def test_a_rate(door, row, whom, attempt):
    open_up(door)
    give_password(door)
    tries = use_up(resolve_name(f"chatapp.{table.SOURCES[row.name][0]}"), whom(door), spare=1)
    assert attempt(door).status_code != 429
    with door.unchanged():
        refusal = attempt(door)
    assert (refusal.status_code, "Retry-After" in refusal.headers) == (429, True)
    row.hears(refusal.text)
    tries.update(expires_at=timezone.now())
    assert attempt(door).status_code != 429


@trial("reset mails to a recipient", "accounts.resets.BY_RECIPIENT")
def test_reset_mails(door, most):
    give_password(door)
    tries = use_up(resets.BY_RECIPIENT, door.user.email, spare=1)
    assert [forget(door).status_code for _ in range(2)] == [302, 302]
    until(lambda: door.server.mailbox.next()["To"] == door.user.email)
    assert tries.count() == most
    assert all(mail["To"] != door.user.email for mail in list(door.server.mailbox.received.queue))


def invite(door, **fields):
    return door.page("/admin/chatapp/invitation/add/", {"days": 7, "tenant": door.tenant.pk} | fields)


@trial("invitations that a tenant mails", "accounts.invitations.MAILS")
def test_invitation_mails(door, row):
    use_up(invitations.MAILS, door.tenant.pk, spare=0)
    page = invite(door, email="new@example.org").words
    row.hears(page)
    assert "/accounts/invitation/" in page


@trial("an invitation", "accounts.invitations.MOST_DAYS")
def test_an_invitation(door, row, most):
    with door.unchanged():
        row.hears(invite(door, days=most + 1).words)
    link = re.search(r"/accounts/invitation/[\w-]+/", invite(door, days=most).words)[0]
    assert door.page(link, signed_in=False).status_code == 200
    models.Invitation.objects.filter(tenant=door.tenant).update(expires_at=F("expires_at") - timedelta(most))
    assert door.page(link, signed_in=False).status_code == 404


@trial(
    "a reset link: mailed; handed over by staff",
    "accounts.resets.MAILED_FOR",
    "accounts.resets.HANDED_OVER_FOR",
)
def test_a_reset_link(door, row):
    for seconds in row.values:
        for age, status in [(seconds - 300, 200), (seconds + 1, 404)]:
            link = resets._link(door.user, 0, timedelta(seconds=seconds - age))
            assert door.page(f"/accounts/password/reset/{link.key}/", signed_in=False).status_code == status


@trial("a tenant's active guests", "accounts.guests.MOST")
def test_guests(door, row, most):
    open_up(door)
    multiply(door.tenant.users.create(username="guest", is_guest=True), most - 2, "username")
    assert visit(door).status_code == 302
    with door.unchanged():
        row.hears(visit(door).words)


@trial("a new account's name; its e-mail address", "User.username", "User.email")
def test_a_newcomer(door, row):
    name, email = row.values
    open_up(door)
    form = {"username": "x" * (name + 1), "email": "@example.org".rjust(email + 1, "x")}
    with door.unchanged():
        row.hears(door.page(f"/accounts/signup/{door.tenant.slug}/", form, signed_in=False).words)
