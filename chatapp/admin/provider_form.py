"""The form for an endpoint. It guards two things: the stored key, and the private network."""

from typing import Any

from django import forms
from unfold.widgets import (
    UnfoldAdminIntegerFieldWidget,
    UnfoldAdminTextInputWidget,
    UnfoldBooleanSwitchWidget,
)

from chatapp.admin import private_addresses
from chatapp.admin.secret_fields import SecretsForm, key_field
from chatapp.core import limits
from chatapp.models import ChatModel, Provider
from chatapp.providers import catalogue, vendors

_context_size: Any = ChatModel._meta.get_field("context_tokens")


class ProviderForm(SecretsForm[Provider]):
    api_key = key_field("Stored encrypted, and never shown again. Leave empty if the endpoint needs none.")
    remove_key = forms.BooleanField(label="Remove the key", required=False, widget=UnfoldBooleanSwitchWidget)

    class Meta:
        help_texts = {
            "name": "Any name that you will recognise.",
            "base_url": "Of its API, such as https://api.openai.com/v1 or http://localhost:11434/v1.",
            "tenant": "Who may use its models.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if tenant := self.fields.get("tenant"):
            tenant.empty_label = "Shared by all tenants"  # type: ignore[attr-defined]
        if self.instance.encrypted_api_key:
            self.fields["api_key"].help_text = "A key is stored. Leave empty to keep it."
        else:
            del self.fields["remove_key"]

    def clean(self) -> None:
        super().clean()
        if "base_url" in self.cleaned_data and (problem := private_addresses.problem(self)):
            self.add_error("base_url", problem)
        typed, removing = self.cleaned_data.get("api_key"), self.cleaned_data.get("remove_key")
        keeping = self.instance.encrypted_api_key and not (typed or removing)
        if typed and removing:
            self.add_error("remove_key", "Either type a new key or remove the old one.")
        if keeping and "base_url" in self.changed_data:
            self.add_error("api_key", "The address has changed: type the key again, or remove it.")

    def save(self, commit: bool = True) -> Provider:
        if self.cleaned_data["api_key"] or self.cleaned_data.get("remove_key"):
            self.instance.api_key = self.cleaned_data["api_key"]
        return super().save(commit)


class NewProviderForm(ProviderForm):
    """With its first model, so that one form is all it takes."""

    model_name = forms.CharField(
        label="Model",
        required=False,
        max_length=limits.NAME_CHARS,
        widget=UnfoldAdminTextInputWidget,
        help_text="Exactly as the provider spells it. Or leave it empty, and press “Fetch models”.",
    )
    is_default = forms.BooleanField(
        label="Make it the default",
        required=False,
        initial=True,
        widget=UnfoldBooleanSwitchWidget,
        help_text="From the next message on, it answers for every agent that names no model.",
    )
    context_tokens = _context_size.formfield(
        min_value=256, max_value=limits.CONTEXT_TOKENS, widget=UnfoldAdminIntegerFieldWidget
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # The presets choose it together with its address, so that no key goes to another vendor's.
        self.fields["vendor"].widget = forms.HiddenInput()

    def first_model(self) -> ChatModel | None:
        if not (name := self.cleaned_data["model_name"]):
            return None
        return ChatModel(
            provider=self.instance,
            name=name,
            supports_images=catalogue.sees_by_name(name, vendors.named(self.instance.vendor).api),
            is_default=self.cleaned_data["is_default"],
            context_tokens=self.cleaned_data["context_tokens"],
        )
