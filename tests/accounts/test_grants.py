"""Choosing a token's scopes and expiry."""

import io
from datetime import UTC, datetime, timedelta
from typing import get_args

import pytest
from django.core.management import CommandError, call_command
from django.db import IntegrityError
from django.utils import timezone

from chatapp.accounts import grants, tokens
from chatapp.core.errors import Forbidden, Invalid, Unauthorized
from chatapp.models import ApiToken, User

ALL = ["read", "chat", "manage", "account"]
ADD = "/admin/chatapp/apitoken/add/"


def in_days(days):
    return timezone.now() + timedelta(days)


def added(*arguments):
    call_command("addtoken", *arguments, stdout=(printed := io.StringIO()))
    return tokens.identify(tokens.Credentials(printed.getvalue().strip())).token


@pytest.fixture
def end_user(owner):
    return tokens.authenticate(tokens.Credentials(tokens.issue(owner, is_service=True)[1], user_id="ada"))


def test_the_scopes_that_are_checked_are_those_that_are_offered():
    assert list(get_args(grants.Scope)) == ApiToken.Scope.values == ALL


def test_a_token_needs_one_of_the_scopes_asked_for(owner):
    credentials = tokens.Credentials(tokens.issue(owner, scopes=["chat"])[1])
    assert tokens.authenticate(credentials, "read", "chat") == owner
    with pytest.raises(Forbidden, match="lacks the scope `read` or `manage`"):
        tokens.authenticate(credentials, "read", "manage")


def test_an_expired_token_says_so(owner):
    credentials = tokens.Credentials(tokens.issue(owner, expires_at=in_days(1))[1])
    assert tokens.authenticate(credentials) == owner
    ApiToken.objects.update(expires_at=timezone.now())
    with pytest.raises(Unauthorized, match="has expired"):
        tokens.authenticate(credentials)


def test_a_token_makes_none_that_can_do_more_or_lasts_longer(owner):
    maker, _ = tokens.issue(owner, scopes=["account", "read"], expires_at=in_days(10))
    alike, _ = tokens.create(owner, "alike", by=maker)
    assert (alike.scopes, alike.expires_at) == (["read", "account"], maker.expires_at)
    lesser, _ = tokens.create(owner, "lesser", scopes=["read"], expires_at=(soon := in_days(1)), by=maker)
    assert (lesser.scopes, lesser.expires_at) == (["read"], soon)
    with pytest.raises(Forbidden, match=r"^scopes: .*chat"):
        tokens.create(owner, "wider", scopes=["read", "chat"], by=maker)
    with pytest.raises(Forbidden, match=r"^expires_at: "):
        tokens.create(owner, "longer", expires_at=in_days(11), by=maker)


@pytest.mark.parametrize("moment", [datetime(2030, 1, 1), datetime.min.replace(tzinfo=UTC)])  # noqa: DTZ001
def test_an_expiry_has_a_zone_and_lies_ahead(owner, moment):
    with pytest.raises(Invalid, match=r"^expires_at: "):
        tokens.create(owner, "bad", expires_at=moment)


def test_addtoken_gives_all_for_ever_unless_told_otherwise(transactional_db, owner):
    plain = added("owner")
    assert (plain.scopes, plain.expires_at) == (ALL, None)
    narrow = added("owner", "--scope", "manage, read", "--scope", "read", "--expires", "48h")
    assert narrow.scopes == ["read", "manage"]
    assert in_days(1) < narrow.expires_at < in_days(2)
    day = in_days(30).date()
    assert added("owner", "--expires", str(day)).expires_at.isoformat() == f"{day}T00:00:00+00:00"


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--scope=admin", "'admin' is unknown. Use read, chat"),
        ("--scope=", "'' is unknown"),
        ("--expires=", "not like 30d"),
        ("--expires=soon", "not like 30d"),
        ("--expires=0d", "in the future"),
        ("--expires=999999d", "3,650 days"),
        ("--expires=9999-12-31T23:59-12:00", "3,650 days"),
    ],
)
def test_addtoken_names_what_it_does_not_understand(transactional_db, owner, option, cause):
    with pytest.raises(CommandError, match=cause):
        added("owner", option)
    assert not ApiToken.objects.exists()


def test_the_account_page_chooses_and_shows_them(client, owner):
    client.force_login(owner)
    made = client.post("/account/tokens/", {"name": "Bot", "scopes": ["chat", "read"], "expires": "7d"})
    assert in_days(6) < ApiToken.objects.get().expires_at < in_days(7)
    assert "<code>read, chat</code>" in made.text
    ApiToken.objects.update(expires_at=datetime(2025, 7, 6, tzinfo=UTC))
    assert "Expired 6 Jul 2025" in client.get("/account/tokens/").text


@pytest.mark.parametrize("bad", [{"scopes": []}, {"scopes": "<b>"}, {"expires": "<b>"}])
def test_the_account_page_refuses_and_keeps_what_was_typed(client, owner, bad):
    client.force_login(owner)
    refused = client.post("/account/tokens/", {"name": "Bot", "scopes": "read"} | bad)
    assert (refused.status_code, 'value="Bot"' in refused.text, "<b>" in refused.text) == (422, True, False)
    assert not ApiToken.objects.exists()


def test_the_console_chooses_them_once(client, outsider):
    client.force_login(outsider)
    form = {"user": outsider.pk, "scopes": ["chat"], "expires_at_0": "2020-01-01", "expires_at_1": "12:00"}
    assert "Must lie in the future" in client.post(ADD, form).text
    client.post(ADD, form | {"expires_at_0": str(day := in_days(5).date())})
    token = ApiToken.objects.get()
    changes = {"name": "Bot", "scopes": ALL, "expires_at_0": "", "expires_at_1": ""}
    client.post(f"/admin/chatapp/apitoken/{token.pk}/change/", changes)
    token.refresh_from_db()
    assert (token.name, token.scopes, token.expires_at.date()) == ("Bot", ["chat"], day)


def test_an_end_user_gets_no_token_of_their_own(transactional_db, client, owner, end_user):
    User.objects.filter(pk=owner.pk).update(is_staff=True)
    client.force_login(owner)
    assert "cannot hold a token" in client.post(ADD, {"user": end_user.pk, "scopes": "read"}).text
    with pytest.raises(CommandError, match="cannot hold a token"):
        added(end_user.username, "--service")


@pytest.mark.parametrize("right", ["is_staff", "is_superuser"])
def test_no_code_can_make_an_end_user_staff(end_user, right):
    with pytest.raises(IntegrityError):
        User.objects.filter(pk=end_user.pk).update(**{right: True})
