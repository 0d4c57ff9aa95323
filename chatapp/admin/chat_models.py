"""The models at each provider."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from chatapp.admin import defaults
from chatapp.admin.access_fields import check_restriction, offer, ticks
from chatapp.admin.base import ConsoleAdmin, ConsoleForm
from chatapp.admin.rights import viewer
from chatapp.core.text import shorten
from chatapp.models import ChatModel, Group, Provider

_ABILITIES = ("is_default", "context_tokens", "thinking", "supports_tools", "supports_images")
_PRICES = ("input_price", "output_price")


def offer_endpoints(choice: Any) -> None:
    """Narrow a form's choice of provider, if it has one, to those that staff have added."""
    if choice:
        choice.queryset = choice.queryset.filter(kind=Provider.Kind.OPENAI).select_related("tenant")
        choice.label_from_instance = lambda provider: f"{provider} ({provider.tenant or 'shared'})"


class ChatModelForm(ConsoleForm[ChatModel]):
    groups = ticks("Groups", "Create them under Groups.")

    class Meta:
        help_texts = {
            "restricted": "Only administrators and the groups below may use it, or any agent that answers "
            "with it. For the default model, that is every agent that names none."
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        offer_endpoints(self.fields.get("provider"))
        for name in _PRICES:
            self.fields[name].required = False
        user = viewer(self.request)
        if self.instance.pk:
            self._offer_groups_of(self.instance.provider.tenant_id)
        else:
            self._offer_groups_of(None if user.is_superuser else user.tenant_id)

    def _offer_groups_of(self, tenant_id: int | None) -> None:
        """None stands for every tenant. Only a superuser gets to a shared provider's models."""
        field: Any = self.fields["groups"]
        if tenant_id:
            offer(field, Group.objects.filter(tenant=tenant_id))
        else:
            offer(field, Group.objects.select_related("tenant").order_by("tenant__slug", "name"))
            field.label_from_instance = lambda group: f"{group} ({group.tenant})"
            field.help_text = "A shared model that is restricted is offered only to these groups' tenants."

    def clean_provider(self) -> Provider:
        provider: Provider = self.cleaned_data["provider"]
        self._offer_groups_of(provider.tenant_id)
        return provider

    def clean(self) -> None:
        super().clean()
        check_restriction(self)
        for name in _PRICES:
            if name not in self.errors:
                self.cleaned_data[name] = self.cleaned_data[name] or 0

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
    list_display = [
        "name",
        "provider",
        "offered_to",
        "default",
        "selectable",
        "open_to",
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

    @admin.display(description="open to")
    def open_to(self, model: ChatModel) -> str:
        names = ["Administrators", *(group.name for group in model.groups.all())]
        return shorten(", ".join(names), 60) if model.restricted else "Everyone"

    def get_queryset(self, request: HttpRequest) -> QuerySet[ChatModel]:
        return super().get_queryset(request).prefetch_related("groups")

    def get_fieldsets(self, request: HttpRequest, obj: ChatModel | None = None) -> Any:
        # The server's settings, not the row, say what a managed model can do.
        return [
            (None, {"fields": ["provider", "name", *(() if _is_managed(obj) else _ABILITIES)]}),
            ("Who may use it", {"fields": ["selectable", "restricted", "groups"]}),
            ("Prices", {"fields": _PRICES}),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: ChatModel | None = None) -> Any:
        return [*super().get_readonly_fields(request, obj), *(["name"] if _is_managed(obj) else [])]

    def has_delete_permission(self, request: HttpRequest, obj: ChatModel | None = None) -> bool:
        return super().has_delete_permission(request, obj) and not _is_managed(obj)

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
