"""The form for a search service. SearXNG has an address and Brave a key, so a key goes to Brave alone."""

from typing import Any

from django import forms
from django.core.validators import RegexValidator
from unfold.widgets import UnfoldAdminPasswordWidget

from chatapp.admin.base import ConsoleForm
from chatapp.admin.provider_form import KEY_CHARS
from chatapp.core.errors import ChatError, Forbidden
from chatapp.models import SearchService


class SearchServiceForm(ConsoleForm[SearchService]):
    api_key = forms.CharField(
        label="API key",
        required=False,
        max_length=KEY_CHARS,
        validators=[RegexValidator(r"\A[ -~]*\Z", "A key holds only ASCII letters, digits and symbols.")],
        widget=UnfoldAdminPasswordWidget({"autocomplete": "new-password"}),
        help_text="For Brave. Stored encrypted, and never shown again.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if tenant := self.fields.get("tenant"):
            tenant.empty_label = "Shared by all tenants"  # type: ignore[attr-defined]
        if self.instance.encrypted_api_key:
            self.fields["api_key"].help_text = "A key is stored. Leave empty to keep it."

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        tenant = self.cleaned_data.get("tenant", self.instance.tenant)
        if self.instance.pk is None and SearchService.objects.filter(tenant=tenant).exists():
            whose = "This tenant has a" if tenant else "There is a shared"
            self.add_error(None, f"{whose} search service already. Change that one instead.")
        if self.cleaned_data["kind"] == SearchService.Kind.BRAVE:
            self._check_brave()
        else:
            self._check_searxng()

    def full_clean(self) -> None:
        super().full_clean()
        if self.errors and self.cleaned_data.get("api_key"):
            self.add_error("api_key", "Type the key again: it is never sent back to the browser.")

    def _check_brave(self) -> None:
        if self.cleaned_data["base_url"]:
            self.add_error("base_url", "Brave's address is built in. Leave this empty.")
        if not (self.cleaned_data["api_key"] or self.instance.encrypted_api_key):
            self.add_error("api_key", "Brave needs an API key.")

    def _check_searxng(self) -> None:
        if self.cleaned_data["api_key"]:
            self.add_error("api_key", "SearXNG takes no key. Leave this empty.")
        match vars(self.request)["address_refusal"]:
            case _ if not self.cleaned_data["base_url"]:
                self.add_error("base_url", "SearXNG needs an address.")
            case Forbidden() if self.cleaned_data.get("allow_private"):
                pass
            case Forbidden() if "allow_private" in self.fields:
                box = self.fields["allow_private"].label
                self.add_error("base_url", f"This is a private or local address. To use it, tick “{box}”.")
            case ChatError() as refusal:
                self.add_error("base_url", refusal.message)

    def save(self, commit: bool = True) -> SearchService:
        if self.instance.kind != SearchService.Kind.BRAVE:
            self.instance.api_key = ""
        else:
            self.instance.allow_private = False
            if self.cleaned_data["api_key"]:
                self.instance.api_key = self.cleaned_data["api_key"]
        return super().save(commit)
