"""Setting a provider up in the console."""

import pytest
from django.contrib.auth import get_user

from chatapp.accounts import users
from chatapp.models import AuditEntry, Group, IdentityProvider, User
from tests.admin.conftest import names, signed_in  # noqa: F401
from tests.admin.pages import errors, url

SECRET = "sh-very-secret"
FORM = {"name": "Acme ID", "issuer": "https://sso.example", "client_id": "chat", "scopes": "openid"}
FORM |= {"is_active": "on", "creates_accounts": "on"}
ADD = url(IdentityProvider, "add")


def form_of(provider, **changes):
    return (
        FORM | {"issuer": provider.issuer, "client_id": provider.client_id, "allow_private": "on"} | changes
    )


def test_the_callback_is_shown_before_saving_and_stays(staff):
    shown = staff.get(ADD).context
    assert staff.post(ADD, {"key": shown["key"]}).context["callback"] == shown["callback"]
    for _ in range(2):
        staff.post(ADD, FORM | {"key": shown["key"]})
    first, second = IdentityProvider.objects.order_by("pk")
    assert shown["callback"] == f"http://testserver/accounts/oidc/{first.key}/callback/"
    assert second.key != first.key


def test_the_secret_is_write_only_and_goes_to_no_new_address(staff):
    refused = staff.post(ADD, FORM | {"client_secret": SECRET, "name": ""})
    staff.post(ADD, FORM | {"client_secret": SECRET})
    page = url(IdentityProvider.objects.get(), "change")
    assert errors(staff.post(page, FORM)) == {}
    assert "client_secret" in errors(staff.post(page, FORM | {"issuer": "https://else.example"}))
    stored = [*IdentityProvider.objects.values(), *AuditEntry.objects.values()]
    assert SECRET not in str([refused.text, staff.get(page).text, stored])
    assert IdentityProvider.objects.get().secret == SECRET
    staff.post(page, FORM | {"remove_secret": "on"})
    assert IdentityProvider.objects.get().secret == ""


@pytest.mark.parametrize(
    ("typed", "field"),
    [
        ({"issuer": "https://sso.internal", "allow_private": "on"}, "issuer"),
        ({"issuer": "http://sso.example"}, "issuer"),
        ({"issuer": "sso.example"}, "issuer"),
        ({"scopes": "email"}, "scopes"),
        ({"client_id": "ü"}, "client_id"),
        ({"required_claim": "hd"}, "required_values"),
        ({"required_values": "acme.example"}, "required_claim"),
        ({"groups_claim": "groups", "group_names": "no sign"}, "group_names"),
        ({"groups_claim": "groups", "group_names": "a = Theirs"}, "group_names"),
    ],
)
def test_a_mistake_names_its_field(staff, outsider, typed, field):
    Group.objects.create(tenant=outsider.tenant, name="Theirs")
    assert list(errors(staff.post(ADD, FORM | typed))) == [field]


def test_only_a_superuser_maps_tenants(staff, root):
    mapping = FORM | {"tenant": "", "tenant_claim": "org"}
    staff.post(ADD, mapping)
    assert "tenant_claim" in errors(root.post(ADD, mapping | {"tenant": staff.user.tenant_id}))
    root.post(ADD, mapping)
    own, wide = IdentityProvider.objects.order_by("pk")
    assert (own.tenant, own.tenant_claim, wide.tenant, wide.tenant_claim) == (
        staff.user.tenant,
        "",
        None,
        "org",
    )
    assert staff.get(url(wide, "change")).status_code in (302, 404)


def test_one_with_a_private_address_is_a_superusers_to_change(staff, add_provider):
    provider = add_provider()
    assert "only a superuser" in staff.get(url(provider, "change")).text
    assert staff.post(url(provider, "change"), FORM).status_code == 403
    staff.post(url(provider, "delete"), {"post": "yes"})
    assert IdentityProvider.objects.exists()


def test_connected_accounts_follow_a_new_address_only_if_it_is_the_same_provider(staff, owner):
    staff.post(ADD, FORM)
    provider = IdentityProvider.objects.get()
    provider.identities.create(subject="1", tenant=owner.tenant, user=owner)
    moved = FORM | {"issuer": "https://new.example/.well-known/openid-configuration"}
    assert "issuer" in errors(staff.post(url(provider, "change"), moved))
    staff.post(url(provider, "change"), moved | {"has_moved": "on"})
    assert IdentityProvider.objects.get().issuer == "https://new.example"
    staff.post(url(provider, "delete"), {"post": "yes"})
    assert (IdentityProvider.objects.exists(), User.objects.filter(pk=owner.pk).exists()) == (False, True)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({}, "raises no objection"),
        ({"client_secret": "wrong"}, "refuses the client ID"),
        ({"secret_method": "client_secret_post"}, "refuses the client ID"),
    ],
)
def test_the_test_button_checks_the_client(root, add_provider, changes, said):
    provider = add_provider()
    assert (
        said in root.post(url(provider, "change"), form_of(provider, _test="", **changes), follow=True).text
    )


def test_the_test_button_says_when_nothing_is_there(root, idp):
    form = FORM | {"issuer": f"{idp.url}/realm", "allow_private": "on", "_test": ""}
    assert "localhost answered with status 404" in root.post(ADD, form, follow=True).text


def test_a_trial_shows_the_claims_and_signs_nobody_in(root, stranger, add_provider, idp):
    provider = add_provider()
    Group.objects.create(tenant=provider.tenant, name="Legal")
    idp.knows("s-9", groups=["Legal", "<b>"])
    form = form_of(provider, _try="", groups_claim="groups", is_active="")
    page = root.get(idp.authorize(root.post(url(provider, "change"), form), sub="s-9"), follow=True)
    assert (page.context["groups"], "&lt;b&gt;" in page.text) == (["Legal"], True)
    assert (get_user(root), provider.identities.count()) == (root.user, 0)
    support = signed_in(users.add("helper", provider.tenant, role="support"))
    assert [each.get(url(provider, "trial")).status_code for each in (stranger, support)] == [404, 403]


def test_the_page_says_when_a_provider_admits_everyone(staff):
    for rule, warns in [({}, True), ({"required_claim": "hd", "required_values": "acme.example"}, False)]:
        page = staff.post(ADD, FORM | rule | {"_continue": ""}, follow=True).text
        assert ("Everyone whom this provider knows can" in page) == warns
