from datetime import timedelta

import pytest
from django.test import Client

from chatapp.accounts import users
from chatapp.models import User
from tests.support.server import PASSWORD


def test_the_first_link_makes_a_superuser_once_and_sets_no_password(client, db):
    link = f"/welcome/{users.welcome_key()}/"
    assert 'name="content"' in client.get(link, follow=True).text
    first = User.objects.get()
    assert (first.is_superuser, first.has_usable_password(), users.welcome_key()) == (True, False, None)
    assert Client().get(link).status_code == 404


def test_a_forged_or_old_link_makes_nobody(client, db, monkeypatch):
    key = users.welcome_key()
    assert client.get(f"/welcome/{key[:-1]}/").status_code == 404
    monkeypatch.setattr(users, "WELCOME_VALID_FOR", timedelta(seconds=-1))
    assert client.get(f"/welcome/{key}/").status_code == 404
    assert not User.objects.exists()


def test_the_first_user_chooses_a_name_and_a_password(client, db):
    client.get(f"/welcome/{users.welcome_key()}/")
    users.add("taken", User.objects.get().tenant)
    form = {"new_password1": PASSWORD, "new_password2": PASSWORD}
    assert "already a user" in client.post("/accounts/password/", form | {"username": "Taken"}).text
    assert 'name="content"' in client.post("/accounts/password/", form | {"username": "me"}, follow=True).text
    assert Client().post("/accounts/login/", {"login": "me", "password": PASSWORD}).url == "/"


def test_changing_a_password_needs_the_old_one(client, owner):
    client.force_login(owner)
    form = {"password1": "another good one", "password2": "another good one"}
    assert client.post("/accounts/password/", form).status_code == 200
    assert client.post("/accounts/password/", form | {"oldpassword": PASSWORD}).status_code == 302


def test_signing_in_and_out(client, owner):
    assert "not correct" in client.post("/accounts/login/", {"login": "owner", "password": "wrong"}).text
    signed_in = client.post(
        "/accounts/login/", {"login": "owner", "password": PASSWORD, "next": "//elsewhere.example"}
    )
    assert signed_in.url == "/"
    client.post("/accounts/logout/")
    assert client.get("/").status_code == 302


def test_someone_who_is_signed_in_is_sent_on(client, owner):
    client.force_login(owner)
    assert client.get("/accounts/login/", {"next": "/documents/"}).url == "/documents/"
    assert client.get("/accounts/login/", {"next": "//elsewhere.example"}).url == "/"


@pytest.mark.parametrize("names", [["owner"] * 5, [f"guess{n}" for n in range(10)]], ids=["name", "address"])
def test_guessing_a_password_is_slowed_down(client, owner, names):
    for name in names:
        assert "Too many" not in client.post("/accounts/login/", {"login": name, "password": "wrong"}).text
    assert "Too many" in client.post("/accounts/login/", {"login": "owner", "password": PASSWORD}).text


def test_an_address_may_try_to_sign_in_30_times_a_minute(owner):
    form = {"login": "owner", "password": PASSWORD}
    assert [Client().post("/accounts/login/", form).status_code for _ in range(31)] == [302] * 30 + [429]
