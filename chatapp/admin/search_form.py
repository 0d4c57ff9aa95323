"""The form for a search service. SearXNG has an address and Brave a key, so a key goes to Brave alone."""

from typing import Any

from chatapp.admin import private_addresses
from chatapp.admin.secret_fields import SecretsForm, key_field
from chatapp.models import SearchService


class SearchServiceForm(SecretsForm[SearchService]):
    api_key = key_field("For Brave. Stored encrypted, and never shown again.")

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

    def _check_brave(self) -> None:
        if self.cleaned_data["base_url"]:
            self.add_error("base_url", "Brave's address is built in. Leave this empty.")
        if not (self.cleaned_data["api_key"] or self.instance.encrypted_api_key):
            self.add_error("api_key", "Brave needs an API key.")

    def _check_searxng(self) -> None:
        if self.cleaned_data["api_key"]:
            self.add_error("api_key", "SearXNG takes no key. Leave this empty.")
        if not self.cleaned_data["base_url"]:
            self.add_error("base_url", "SearXNG needs an address.")
        elif problem := private_addresses.problem(self):
            self.add_error("base_url", problem)

    def save(self, commit: bool = True) -> SearchService:
        if self.instance.kind != SearchService.Kind.BRAVE:
            self.instance.api_key = ""
        else:
            self.instance.allow_private = False
            if self.cleaned_data["api_key"]:
                self.instance.api_key = self.cleaned_data["api_key"]
        return super().save(commit)
