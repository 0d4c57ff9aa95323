import json
from datetime import UTC, datetime

import pytest
from django.test import Client
from django.utils import timezone
from PIL import Image

from chatapp.accounts import tokens
from chatapp.models import ApiToken, User
from tests.support.api import Api
from tests.support.model_server import Call
from tests.support.server import PASSWORD, ROOT

PAGES = ["/account/", "/accounts/password/", "/account/tokens/", "/account/usage/", "/account/delete/"]
NEW_PASSWORD = {"password1": "another good one", "password2": "another good one"}


@pytest.fixture
def visitor(client, owner):
    client.force_login(owner)
    return client


def test_a_stranger_reaches_nothing(client, api):
    for path in PAGES:
        assert client.get(path).url.startswith("/accounts/login/")
    assert client.post(f"/account/tokens/{api.stored_token.pk}/revoke/").url.startswith("/accounts/login/")
    for path in ("", "/tokens", "/usage"):
        assert client.get(f"/api/v1/account{path}").status_code == 401
    assert client.post("/api/v1/account/delete").status_code == 401


def test_the_theme_is_in_the_html_of_every_page(visitor, api, owner):
    User.objects.update(is_staff=True)
    assert 'data-theme="system"' in visitor.get("/").text
    assert api.call("PATCH", "account", {"theme": "dark"}).json()["theme"] == "dark"
    for path in (*PAGES, "/", "/documents/", "/accounts/logout/", "/nowhere/"):
        assert 'data-theme="dark"' in visitor.get(path).text
    assert 'class="dark"' in visitor.get("/admin/").text
    assert 'data-theme="system"' in Client().get("/accounts/login/").text


def test_times_are_shown_in_the_users_zone_and_the_apis_stay_in_utc(visitor, api):
    ApiToken.objects.update(last_used_at=datetime(2025, 7, 6, 23, 30, tzinfo=UTC))
    visitor.post("/account/", {"time_zone": "Asia/Tokyo"})
    assert "7 Jul 2025, 08:30" in visitor.get("/account/tokens/").text
    assert timezone.get_current_timezone_name() == "UTC"
    assert api.call("GET", "account/tokens").json()["items"][0]["created_at"].endswith("+00:00")


async def test_the_clock_tells_the_users_time_unless_asked_for_another(api, socket, model):
    await api.acall("PATCH", "account", {"time_zone": "Asia/Tokyo"})
    model.reply(Call("current_time"), Call("current_time", timezone="UTC"))
    model.reply("Late.")
    await socket.ask("What time is it?")
    own, other = (message["content"] for message in model.requests[-1]["messages"][-2:])
    assert own.endswith("in Asia/Tokyo (UTC+09:00).")
    assert other.endswith("in UTC.")


@pytest.mark.parametrize("bad", [{"theme": "pink"}, *({"time_zone": z} for z in ("", "EST", "../UTC", "\0"))])
def test_a_bad_preference_changes_nothing(visitor, api, bad):
    changes = {"theme": "dark", "time_zone": "Europe/Paris"} | bad
    assert visitor.post("/account/", changes).status_code == 422
    assert api.call("PATCH", "account", changes).json()["error"]["message"].startswith(*bad)
    expected = {"name": "owner", "tenant": "default", "theme": "system", "time_zone": "UTC"}
    assert api.call("GET", "account").json() == expected | {"retention_days": None}


def test_a_new_password_signs_out_the_other_sessions(visitor, owner):
    (elsewhere := Client()).force_login(owner)
    changed = visitor.post("/accounts/password/", NEW_PASSWORD | {"oldpassword": PASSWORD}, follow=True)
    assert "Your password is changed" in changed.text
    assert elsewhere.get("/account/").status_code == 302
    assert User.objects.get().check_password("another good one")


@pytest.mark.parametrize(("password", "cause"), [("password", "too common"), ("xy" * 501, "at most 1000")])
def test_a_poor_password_is_refused(visitor, password, cause):
    form = {"oldpassword": PASSWORD, "password1": password, "password2": password}
    assert cause in visitor.post("/accounts/password/", form).text


def test_guesses_at_the_password_share_one_limit(visitor, api):
    for _ in range(5):
        assert visitor.post("/accounts/password/", NEW_PASSWORD | {"oldpassword": "no"}).status_code == 200
        assert api.call("POST", "account/delete", {"password": "no"}).status_code == 403
    assert visitor.post("/account/delete/", {"password": PASSWORD}).status_code == 429
    assert visitor.post("/accounts/password/", NEW_PASSWORD | {"oldpassword": PASSWORD}).status_code == 429


def test_a_token_is_shown_once_works_and_is_revoked(visitor, api):
    made = visitor.post("/account/tokens/", {"name": " <b>cron</b>\n", "scopes": "account"})
    api.token = made.context["secret"]
    assert (api.token in made.text, "<b>" in made.text) == (True, False)
    assert "no-store" in made["Cache-Control"]
    reloaded = visitor.post("/account/tokens/", {"name": "<b>cron</b>"})
    assert ("already have" in reloaded.text, api.token in reloaded.text) == (True, False)

    listed = api.call("GET", "account/tokens")
    newest = listed.json()["items"][0]
    assert (newest["name"], bool(newest["last_used_at"])) == ("<b>cron</b>", True)
    assert api.token not in listed.text
    assert "<b>" not in visitor.post(f"/account/tokens/{newest['id']}/revoke/", follow=True).text
    assert api.call("GET", "account").status_code == 401


def test_tokens_are_limited_in_name_and_number(api, owner, monkeypatch):
    monkeypatch.setattr(tokens, "MOST_HELD", 2)
    monkeypatch.setattr(tokens, "_REVOKED_KEPT", 1)

    def create(name):
        return api.call("POST", "account/tokens", {"name": name})

    assert [create(name).status_code for name in (" ", "x" * 201)] == [422, 413]
    for _ in range(4):
        made = create("a\0").json()
        assert "Revoke one first" in create("b").text
        assert api.call("DELETE", f"account/tokens/{made['id']}").status_code == 204
    assert owner.tokens.count() == 3


def test_a_service_token_makes_no_token_for_another_and_no_service_token(owner):
    service = Api(owner, service=True)
    assert service.call("POST", "account/tokens", {"name": "a"}, x_user_id="ada").status_code == 403
    assert service.call("POST", "account/tokens", {"name": "a", "is_service": True}).status_code == 422
    assert service.call("POST", "account/tokens", {"name": "a"}).json()["is_service"] is False
    assert ApiToken.objects.count() == owner.tokens.count() == 2


def test_anothers_token_is_not_found(client, api, teammate, outsider):
    for other in (teammate, outsider):
        client.force_login(other)
        for token_id in (api.stored_token.pk, 10**30):
            assert client.post(f"/account/tokens/{token_id}/revoke/").status_code == 404
            assert Api(other).call("DELETE", f"account/tokens/{token_id}").status_code == 404
        assert api.stored_token not in client.get("/account/tokens/").context["tokens"]
    assert api.call("GET", "account").status_code == 200


def test_a_stranger_gets_the_manifest_and_icons_of_the_stated_sizes(client, db):
    folder = "/static/chatapp/app/"
    login = client.get("/accounts/login/").text
    assert f'rel="manifest" href="{folder}manifest.webmanifest"' in login
    assert "manifest-src 'self'" in client.get("/accounts/login/")["Content-Security-Policy"]
    manifest = client.get(f"{folder}manifest.webmanifest")
    assert manifest["Content-Type"].startswith("application/manifest+json")
    for icon in [*json.loads(manifest.content)["icons"], {"src": "apple-touch-icon.png", "sizes": "180x180"}]:
        assert client.get(folder + icon["src"])["Content-Type"] == "image/png"
        with Image.open(ROOT / folder[1:] / icon["src"]) as picture:
            assert icon["sizes"] == f"{picture.width}x{picture.height}"


def test_the_api_changes_a_password_only_for_one_who_knows_it(visitor, api):
    def change(current, new):
        return api.call("POST", "account/password", {"password": current, "new_password": new}).status_code

    tries = [("wrong", "another good one"), (PASSWORD, "password"), (PASSWORD, "x" * 1001)]
    assert [change(*each) for each in tries] == [403, 422, 413]
    assert visitor.get("/account/").status_code == 200
    assert change(PASSWORD, "another good one") == 204
    assert User.objects.get().check_password("another good one")
    assert (visitor.get("/account/").status_code, api.call("GET", "account").status_code) == (302, 200)
