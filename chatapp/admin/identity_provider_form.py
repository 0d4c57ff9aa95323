"""The form for a sign-on provider. It guards its secret, the private network, and its people's accounts."""

import re
from typing import Any

from django import forms
from django.core.validators import RegexValidator
from unfold.widgets import UnfoldAdminPasswordWidget, UnfoldAdminTextareaWidget, UnfoldBooleanSwitchWidget

from chatapp.accounts.oidc import claims
from chatapp.admin import private_addresses
from chatapp.admin.secret_fields import KEY_CHARS, SecretsForm
from chatapp.core.errors import Invalid
from chatapp.models import Group, IdentityProvider, Tenant

_DISCOVERY = "/.well-known/openid-configuration"
_ASCII = RegexValidator(r"\A[ -~]*\Z", "It holds only ASCII letters, digits and symbols.")


def _switch(label: str, help_text: str = "") -> forms.BooleanField:
    return forms.BooleanField(
        label=label, help_text=help_text, required=False, widget=UnfoldBooleanSwitchWidget
    )


class IdentityProviderForm(SecretsForm[IdentityProvider]):
    secret_fields = {"client_secret": "the secret"}
    client_secret = forms.CharField(
        required=False,
        max_length=KEY_CHARS,
        validators=[_ASCII],
        widget=UnfoldAdminPasswordWidget({"autocomplete": "new-password"}),
        help_text="Stored encrypted, and never shown again. Leave empty for a public client.",
    )
    remove_secret = _switch("Remove the secret")
    has_moved = _switch(
        "The same provider has moved",
        "Needed to change the address: whoever answers there can sign in to the accounts connected so far.",
    )

    class Meta:
        widgets = dict.fromkeys(
            ["required_values", "group_names", "tenant_names"], UnfoldAdminTextareaWidget({"rows": 3})
        )
        help_texts = {
            "tenant": "A tenant's own provider signs people in to that tenant alone, and never a superuser.",
            "name": "The button says “Continue with” and this.",
            "issuer": "Its issuer, such as https://accounts.google.com or https://sso.example.org/realms/staff.",
            "allow_private": "For a provider in your own network. It also allows http://.",
            "is_active": "Off, it signs nobody in, but you can still try it here.",
            "scopes": "Separated by spaces. Some providers send groups only for the scope “groups”.",
            "creates_accounts": "Off, it admits only those who have connected it to their account.",
            "required_claim": "Such as hd or groups. Leave empty to admit everyone whom the provider knows: "
            "for Google, that is the whole world.",
            "required_values": "One a line. The claim must hold one of them.",
            "groups_claim": "Such as groups or realm_access.roles. Read again at each sign-in.",
            "group_names": "One a line, as: the claim's value = the group's name. "
            "Leave empty to match groups by their names.",
            "tenant_claim": "Leave empty to put new people in the tenant “default”.",
            "tenant_names": "One a line, as: the claim's value = the tenant's short name. "
            "Leave empty to match tenants by their short names.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        provider = self.instance
        if tenant := self.fields.get("tenant"):
            tenant.empty_label = "The whole installation"  # type: ignore[attr-defined]
        if provider.encrypted_secret:
            self.fields["client_secret"].help_text = "A secret is stored. Leave empty to keep it."
        # The callback is registered at the provider before this form can be filled in, so it must not change.
        shown = self.data.get("key", "")
        is_free = (
            re.fullmatch("[0-9a-f]{16}", shown) and not IdentityProvider.objects.filter(key=shown).exists()
        )
        if provider.pk is None and is_free:
            provider.key = shown

    def clean_issuer(self) -> str:
        issuer: str = self.cleaned_data["issuer"].removesuffix(_DISCOVERY)
        if "?" in issuer or "#" in issuer:
            raise forms.ValidationError("An issuer's address holds no ? and no #.")
        return issuer

    def clean_client_id(self) -> str:
        _ASCII(self.cleaned_data["client_id"])
        return str(self.cleaned_data["client_id"])

    def clean_scopes(self) -> str:
        _ASCII(self.cleaned_data["scopes"])
        if "openid" not in self.cleaned_data["scopes"].split():
            raise forms.ValidationError("The scope “openid” is needed.")
        return str(self.cleaned_data["scopes"])

    def clean(self) -> None:
        super().clean()
        self._check_secret()
        self._check_claims()
        if "issuer" in self.cleaned_data:
            self._check_address()

    def save(self, commit: bool = True) -> IdentityProvider:
        if self.cleaned_data["client_secret"] or self.cleaned_data["remove_secret"]:
            self.instance.secret = self.cleaned_data["client_secret"]
        return super().save(commit)

    def _has_new_address(self) -> bool:
        before = self.instance.issuer
        return bool(before) and self.cleaned_data.get("issuer", before).rstrip("/") != before.rstrip("/")

    def _check_secret(self) -> None:
        typed, removing = self.cleaned_data.get("client_secret"), self.cleaned_data.get("remove_secret")
        if typed and removing:
            self.add_error("remove_secret", "Either type a new secret or remove the old one.")
        if self.instance.encrypted_secret and not (typed or removing) and self._has_new_address():
            self.add_error("client_secret", "The address has changed: type the secret again, or remove it.")

    def _check_address(self) -> None:
        data = self.cleaned_data
        problem = private_addresses.problem(self)
        if not (problem or data.get("allow_private") or data["issuer"].lower().startswith("https://")):
            problem = "It must start with https://."
        if (
            not problem
            and self._has_new_address()
            and not data["has_moved"]
            and self.instance.identities.exists()
        ):
            problem = (
                "Accounts are connected to it. Switch on “The same provider has moved”, or add a new one."
            )
        if problem:
            self.add_error("issuer", problem)

    def _check_claims(self) -> None:
        data = self.cleaned_data
        tenant_id = self.instance.tenant_id
        if "tenant" in data:
            tenant_id = data["tenant"].pk if data["tenant"] else None
        if data.get("required_claim") and data.get("required_values") == "":
            self.add_error("required_values", "Give at least one value.")
        if tenant_id and data.get("tenant_claim"):
            self.add_error("tenant_claim", "Only a provider of the whole installation can choose the tenant.")
        for claim, table in [
            ("required_claim", "required_values"),
            ("groups_claim", "group_names"),
            ("tenant_claim", "tenant_names"),
        ]:
            if data.get(table) and data.get(claim) == "":
                self.add_error(claim, "Name the claim that holds the values below.")
        groups = Group.objects.filter(tenant=tenant_id) if tenant_id else Group.objects.all()
        self._check_table("group_names", groups, "name")
        self._check_table("tenant_names", Tenant.objects.all(), "slug")

    def _check_table(self, field: str, rows: Any, column: str) -> None:
        try:
            names = {name for _, name in claims.pairs(self.cleaned_data.get(field, ""))}
        except Invalid as error:
            self.add_error(field, error.message)
            return
        if unknown := names - set(rows.filter(**{f"{column}__in": names}).values_list(column, flat=True)):
            self.add_error(field, f"There is no {rows.model._meta.verbose_name} “{min(unknown)[:100]}”.")
