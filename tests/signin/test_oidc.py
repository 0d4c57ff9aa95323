import base64
import hashlib
from concurrent.futures import ThreadPoolExecutor

import flask
import jwt
import pytest
from django.contrib.auth import get_user
from django.db import connection
from django.test import Client

from chatapp.accounts.oidc import claims, identities
from chatapp.models import AuditEntry, Group, IdentityProvider, User
from chatapp.models.signin import Identity
from chatapp.web import oidc
from tests.admin.conftest import signed_in
from tests.support.server import PASSWORD

pytestmark = pytest.mark.slow  # They start a provider.

DISCOVERY, TOKEN = "/.well-known/openid-configuration", "/oauth2/token"


def start(browser, provider, **form):
    return browser.post(f"/accounts/oidc/{provider.key}/", form)


@pytest.fixture
def sign_in(idp):
    """A new browser's whole way. Gives the last response, with whom it signed in as `user`."""

    def go(provider, subject="s-1", **claimed):
        idp.knows(subject, **claimed)
        browser = Client()
        response = browser.get(idp.authorize(start(browser, provider), sub=subject))
        response.user = user if (user := get_user(browser)).is_authenticated else None
        return response

    return go


def connect(idp, user, provider, subject="s-1", **claimed):
    idp.knows(subject, **claimed)
    browser = signed_in(user)
    leaving = browser.post(f"/accounts/oidc/{provider.key}/connect/", {"password": PASSWORD})
    return browser.get(idp.authorize(leaving, sub=subject))


def groups_of(user):
    return {group.name for group in user.member_of.all()}


@pytest.mark.parametrize("method", ["client_secret_basic", "client_secret_post"])
def test_the_first_sign_in_makes_an_account_and_the_next_finds_it(add_provider, sign_in, method):
    provider = add_provider(method, secret_method="" if "basic" in method else method)
    first = sign_in(provider, preferred_username="ada", email="ada@example.org", is_staff=True)
    ada = first.user
    assert (first.url, ada.username, ada.email, ada.tenant) == (
        "/",
        "ada",
        "ada@example.org",
        provider.tenant,
    )
    assert (ada.is_staff, ada.has_usable_password()) == (False, False)
    assert sign_in(provider, preferred_username="renamed").user == ada


def test_the_code_is_bound_to_its_request_by_pkce(add_provider, sign_in, idp):
    sign_in(add_provider())
    sent = dict(idp.requests)
    digest = hashlib.sha256(sent[TOKEN]["code_verifier"].encode()).digest()
    assert sent["/oauth2/authorize"]["code_challenge"] == base64.urlsafe_b64encode(digest).decode().rstrip(
        "="
    )


def test_a_name_or_an_address_takes_over_no_account(add_provider, sign_in, owner):
    User.objects.filter(pk=owner.pk).update(email="owner@example.org")
    alike = {"preferred_username": "Owner", "email": "owner@example.org", "email_verified": True}
    first, second = sign_in(add_provider(), **alike).user, sign_in(add_provider(), **alike).user
    assert len({owner, first, second}) == 3
    assert first.username.startswith("Owner-")


def test_a_disabled_user_stays_out(add_provider, sign_in):
    user = sign_in(provider := add_provider()).user
    User.objects.filter(pk=user.pk).update(is_active=False)
    refused = sign_in(provider)
    assert (refused.status_code, refused.user, "disabled" in refused.text) == (403, None, True)
    assert AuditEntry.objects.get(action="sign_in.refused").subject_id == str(user.pk)


def test_a_tenants_provider_reaches_no_other_tenant_and_no_superuser(add_provider, sign_in, outsider):
    user = sign_in(provider := add_provider(tenant_claim="org"), org="other").user
    assert user.tenant == provider.tenant
    User.objects.filter(pk=user.pk).update(is_staff=True, is_superuser=True)
    assert sign_in(provider).user is None


def test_the_installations_provider_maps_a_claim_to_the_tenant(add_provider, sign_in, owner, outsider):
    provider = add_provider(tenant=None, tenant_claim="org", tenant_names="Acme = other\nHome = default")
    theirs, moved = sign_in(provider, org=["Acme", "else"]).user, sign_in(provider, org="Home").user
    assert (theirs.tenant, moved.tenant) == (outsider.tenant, owner.tenant)
    for org in ["other", ["Acme", "Home"], None]:
        assert sign_in(provider, org=org).status_code == 403
    assert sign_in(add_provider(tenant=None)).user.tenant == owner.tenant


def test_groups_follow_the_claims_and_those_given_by_staff_stay(add_provider, sign_in, owner, outsider):
    by_staff, *_ = (Group.objects.create(tenant=owner.tenant, name=name) for name in ["staff's", "a", "b"])
    Group.objects.create(tenant=outsider.tenant, name="theirs")
    provider = add_provider(groups_claim="realm.roles")
    user = sign_in(provider, realm={"roles": ["a", "theirs", "unknown"]}).user
    assert groups_of(user) == {"a"}
    by_staff.members.add(user)
    assert groups_of(sign_in(provider, realm={"roles": ["b"]}).user) == {"staff's", "b"}
    assert groups_of(sign_in(provider).user) == {"staff's"}
    changes = AuditEntry.objects.filter(action="user.regrouped").order_by("pk")
    assert [(each.details["joined"], each.details["left"]) for each in changes][1] == (["b"], ["a"])


def test_with_a_table_only_its_groups_are_given(add_provider, sign_in, owner):
    for name in "Legal", "Board":
        Group.objects.create(tenant=owner.tenant, name=name)
    provider = add_provider(groups_claim="https://acme.example/g", group_names="cn=law,dc=acme = Legal")
    assert groups_of(sign_in(provider, **{"https://acme.example/g": ["cn=law,dc=acme", "Board"]}).user) == {
        "Legal"
    }


def test_a_required_claim_is_checked_at_every_sign_in(add_provider, sign_in):
    provider = add_provider(required_claim="hd", required_values="acme.example\nacme.test")
    assert sign_in(provider, hd="acme.test").user
    assert [sign_in(provider, hd="else.example").user, sign_in(provider).user] == [None, None]


@pytest.mark.parametrize(
    ("given", "name", "email"),
    [
        ({"preferred_username": "Ada <b> L\0\ud800"}, "Ada.b.L", ""),
        ({"preferred_username": [], "email": "a@example.org", "email_verified": False}, "a@example.org", ""),
        ({"name": "x" * 999, "email": 7}, "x" * 140, ""),
        ({"name": "!"}, "user", ""),
    ],
    ids=["odd letters", "unverified", "long", "nothing"],
)
def test_odd_claims_still_give_a_name(given, name, email):
    assert (claims.name(given), claims.email(given)) == (name, email)


def test_two_first_sign_ins_at_once_make_one_account(transactional_db, add_provider):
    provider = add_provider()

    def admit(_):
        try:
            return identities.admit(provider, {"sub": "s-1"})
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(admit, range(4)))) == 1


def test_a_callback_works_once_in_the_browser_and_for_the_provider_that_began(add_provider, idp, client):
    provider, other = add_provider(), add_provider()
    back = idp.authorize(start(client, provider, next="/documents/"), sub="s-1")
    assert Client().get(back).status_code == 403
    assert client.get(back.replace(provider.key, other.key)).status_code == 403
    assert TOKEN not in dict(idp.requests)
    assert client.get(back).url == "/documents/"
    assert client.get(back).status_code == 403


@pytest.mark.parametrize(
    "onward", ["//elsewhere.example", "https://elsewhere.example", "/\\elsewhere.example"]
)
def test_it_leads_on_only_to_our_own_pages(add_provider, idp, client, onward):
    assert client.get(idp.authorize(start(client, add_provider(), next=onward), sub="s-1")).url == "/"


def test_another_site_cannot_start_it(add_provider, idp):
    provider, strict = add_provider(), Client(enforce_csrf_checks=True)
    assert "refresh" not in strict.get(f"/accounts/oidc/{provider.key}/").text
    assert start(strict, provider).status_code == 403


def test_saying_no_at_the_provider_is_explained(add_provider, idp, client):
    client.get(f"/accounts/oidc/{(provider := add_provider()).key}/")
    start(client, provider)
    (state,) = client.session["socialaccount_states"]
    back = client.get(f"/accounts/oidc/{provider.key}/callback/", {"state": state, "error": "access_denied"})
    assert "was cancelled" in back.text


def test_a_provider_that_is_switched_off_finishes_no_sign_in(add_provider, idp, client):
    back = idp.authorize(start(client, provider := add_provider()), sub="s-1")
    IdentityProvider.objects.update(is_active=False)
    assert [client.get(back).status_code, start(client, provider).status_code] == [403, 404]


def id_token_with(**changes):
    def fault(tokens):
        given = jwt.decode(tokens["id_token"], options={"verify_signature": False})
        return tokens | {"id_token": jwt.encode(given | changes, "k" * 32)}

    return {TOKEN: fault}


FAULTS = {
    "audience": id_token_with(aud="another"),
    "party": id_token_with(azp="another"),
    "issuer": id_token_with(iss="https://else.example"),
    "expiry": id_token_with(exp=1),
    "nonce": id_token_with(nonce="another"),
    "subject": id_token_with(sub=""),
    "no ID token": {TOKEN: lambda tokens: tokens | {"id_token": None}},
    "no object": {TOKEN: lambda _: ["access_token"]},
    "redirect": {TOKEN: lambda _: flask.redirect("/jwks", 307)},
    "someone else": {"/userinfo": lambda info: info | {"sub": "another"}},
    "too large": {"/userinfo": lambda info: info | {"more": "x" * 2**20}},
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_answer_signs_nobody_in(add_provider, sign_in, idp, fault):
    idp.faults = FAULTS[fault]
    refused = sign_in(add_provider())
    assert (refused.status_code, refused.user, Identity.objects.count()) == (503, None, 0)
    assert "/jwks" not in dict(idp.requests)


def test_the_faults_above_are_what_is_refused(add_provider, sign_in, idp):
    idp.faults = id_token_with()
    assert sign_in(add_provider()).user


@pytest.mark.parametrize(
    "changes", [{"issuer": "https://else.example"}, {"authorization_endpoint": "javascript:alert(1)"}]
)
def test_a_faulty_description_sends_the_browser_nowhere(add_provider, idp, client, changes):
    idp.faults = {DISCOVERY: lambda config: config | changes}
    assert start(client, add_provider()).status_code == 503


def test_an_endpoint_may_have_a_query(add_provider, sign_in, idp):
    idp.faults = {DISCOVERY: lambda all: all | {"authorization_endpoint": f"{idp.url}/oauth2/authorize?p=1"}}
    assert sign_in(add_provider()).user


@pytest.mark.parametrize(("scheme", "cause"), [("http", "https://"), ("https", "private or local")])
def test_a_private_address_is_not_asked_unless_allowed(add_provider, idp, client, caplog, scheme, cause):
    provider = add_provider(
        allow_private=False, issuer=idp.url.replace("http://localhost", f"{scheme}://127.0.0.1")
    )
    idp.reset()
    refused = start(client, provider)
    assert (refused.status_code, idp.requests) == (503, [])
    assert cause in caplog.text
    assert "127.0.0.1" not in refused.text


def test_an_account_with_a_password_connects_and_disconnects(add_provider, sign_in, idp, owner):
    Group.objects.create(tenant=owner.tenant, name="a")
    provider = add_provider(creates_accounts=False, groups_claim="groups")
    page, browser = f"/accounts/oidc/{provider.key}/connect/", signed_in(owner)
    assert sign_in(provider).user is None
    assert page in browser.get("/accounts/password/").text
    assert browser.post(page, {"password": "wrong"}).status_code == 403
    assert connect(idp, owner, provider).url == "/accounts/password/"
    assert (sign_in(provider, groups=["a"]).user, groups_of(owner)) == (owner, {"a"})
    browser.post(page, {"password": PASSWORD})
    assert (sign_in(provider).user, groups_of(owner)) == (None, set())


def test_what_cannot_be_connected(add_provider, sign_in, idp, owner, root, stranger):
    provider = add_provider()
    for browser in root, stranger:
        assert (
            browser.post(f"/accounts/oidc/{provider.key}/connect/", {"password": PASSWORD}).status_code == 403
        )
    sign_in(provider)
    assert "connected already" in connect(idp, owner, provider).text
    wide = add_provider(tenant=None, tenant_claim="org")
    assert connect(idp, owner, wide, org="other").status_code == 403
    assert connect(idp, root.user, wide, org="default").status_code == 302


def test_an_account_made_by_a_provider_cannot_give_itself_a_password(add_provider, sign_in):
    done = sign_in(add_provider())
    form = {"username": "ada", "new_password1": PASSWORD, "new_password2": PASSWORD}
    assert "no password here" in done.client.post("/accounts/password/", form).text
    assert not User.objects.get(pk=done.user.pk).has_usable_password()
    assert "Choose a password" not in done.client.get("/").text


def test_such_an_account_is_deleted_only_just_after_signing_in(add_provider, sign_in, monkeypatch):
    done = sign_in(add_provider())
    with monkeypatch.context() as later:
        later.setattr(oidc, "FRESH_SECONDS", 0)
        assert done.client.post("/account/delete/").status_code == 403
    assert "is deleted" in done.client.post("/account/delete/").text


def test_the_sign_in_page_offers_one_tenants_providers_and_the_installations(add_provider, sign_in, outsider):
    (
        add_provider(name="Ours"),
        add_provider(name="Wide", tenant=None),
        add_provider(name="Off", is_active=False),
    )
    theirs = add_provider(name="Theirs", tenant=outsider.tenant)

    def offered(browser, **query):
        return [each.name for each in browser.get("/accounts/login/", query).context["providers"]]

    assert offered(Client()) == offered(Client(), tenant="\0") == ["Ours", "Wide"]
    returning = sign_in(theirs).client
    returning.post("/accounts/logout/")
    assert offered(Client(), tenant="other") == offered(returning) == ["Theirs", "Wide"]
