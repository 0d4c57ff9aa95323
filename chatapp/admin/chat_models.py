"""The models at each provider."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from chatapp.admin import defaults
from chatapp.admin.base import ConsoleAdmin, ConsoleForm
from chatapp.admin.rights import viewer
from chatapp.models import ChatModel, Provider


def offer_endpoints(choice: Any) -> None:
    """Narrow a form's choice of provider, if it has one, to those that staff have added."""
    if choice:
        choice.queryset = choice.queryset.filter(kind=Provider.Kind.OPENAI).select_related("tenant")
        choice.label_from_instance = lambda provider: f"{provider} ({provider.tenant or 'shared'})"


class ChatModelForm(ConsoleForm[ChatModel]):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        offer_endpoints(self.fields.get("provider"))

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        provider = self.cleaned_data.get("provider") or self.instance.provider_id
        if ChatModel.objects.filter(provider=provider, name=name).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError(f"This provider already has a model named “{name}”.")
        return name


class ChatModelAdmin(ConsoleAdmin[ChatModel]):
    form = ChatModelForm
    tenant_path = "provider__tenant"
    superuser_only = ["offered_to"]
    fixed = ["provider"]
    fields = [
        "provider",
        "name",
        "is_default",
        "selectable",
        "context_tokens",
        "thinking",
        "supports_tools",
        "supports_images",
    ]
    list_display = [
        "name",
        "provider",
        "offered_to",
        "default",
        "selectable",
        "supports_tools",
        "supports_images",
    ]
    list_select_related = ["provider__tenant"]
    search_fields = ["name", "provider__name"]
    list_before_template = "admin/chatapp/answering.html"

    @admin.display(description="tenant", ordering="provider__tenant")
    def offered_to(self, model: ChatModel) -> str:
        return str(model.provider.tenant or "Shared by all")

    @admin.display(ordering="is_default")
    def default(self, model: ChatModel) -> str:
        return "Default" if model.is_default else ""

    def get_fields(self, request: HttpRequest, obj: ChatModel | None = None) -> Any:
        # The server's settings, not the row, say what a managed model can do.
        return ["provider", "name"] if _is_managed(obj) else self.fields

    def has_change_permission(self, request: HttpRequest, obj: ChatModel | None = None) -> bool:
        return super().has_change_permission(request, obj) and not _is_managed(obj)

    def has_delete_permission(self, request: HttpRequest, obj: ChatModel | None = None) -> bool:
        return self.has_change_permission(request, obj)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        answering = defaults.Answering.for_tenant(viewer(request).tenant_id)
        return super().changelist_view(request, {"answering": answering})

    def save_model(self, request: HttpRequest, obj: ChatModel, form: Any, change: bool) -> None:
        defaults.save_model(obj)

    def obstacles(self, request: HttpRequest, rows: QuerySet[ChatModel]) -> Iterator[str]:
        for model in rows.exclude(provider__kind=Provider.Kind.OPENAI):
            yield f"“{model}” follows the server's own settings."


def _is_managed(model: ChatModel | None) -> bool:
    return bool(model and model.provider.kind != Provider.Kind.OPENAI)
