import pytest
from django.test import Client

from chatapp.accounts import attempts, signups
from chatapp.models import Tenant, User
from tests.signin.test_invitations import NEWCOMER


@pytest.mark.parametrize("path", ["/accounts/signup/", "/accounts/signup/other/", "/accounts/signup/none/"])
def test_sign_up_is_closed_by_default(client, owner, outsider, path):
    assert [client.get(path).status_code, client.post(path, NEWCOMER).status_code] == [404, 404]
    assert "/accounts/signup/" not in client.get("/accounts/login/").text


def test_a_tenant_opens_it_for_itself_and_gives_no_rights(client, owner, outsider):
    Tenant.objects.filter(slug="other").update(open_signup=True)
    assert client.post("/accounts/signup/", NEWCOMER).status_code == 404
    assert client.post("/accounts/signup/other/", NEWCOMER | {"is_staff": "on"}).url == "/"
    ada = User.objects.get(username="ada")
    assert (ada.tenant, ada.is_staff, ada.member_of.count()) == (outsider.tenant, False, 0)


def test_sign_ups_are_limited_by_address_and_by_tenant(owner, monkeypatch):
    Tenant.objects.update(open_signup=True)
    monkeypatch.setattr(signups, "BY_TENANT", attempts.Limit("tenant", 6, 60))

    def join(name, address):
        return Client(REMOTE_ADDR=address).post("/accounts/signup/", NEWCOMER | {"username": name})

    assert [join(name, "192.0.2.1").status_code for name in "abcdef"] == [302] * 5 + [429]
    assert join("g", "192.0.2.2").status_code == 302
    refused = join("late", "192.0.2.3")
    assert (refused.status_code, 'value="late"' in refused.text) == (429, True)
