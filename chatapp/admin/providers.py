"""Providers. Those that chatapp keeps itself are read-only."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.utils.decorators import method_decorator
from django.utils.html import format_html, format_html_join
from django.views.decorators.debug import sensitive_post_parameters

from chatapp.admin import defaults, private_addresses, provider_models
from chatapp.admin.provider_form import NewProviderForm, ProviderForm
from chatapp.admin.rights import viewer
from chatapp.agents import trials
from chatapp.core.errors import ChatError
from chatapp.core.text import counted
from chatapp.models import ChatModel, Provider
from chatapp.providers import vendors

_ENDPOINT = ["vendor", "name", "base_url", "allow_private", "api_key"]


class ProviderAdmin(private_addresses.AddressedAdmin[Provider]):
    superuser_only = ["tenant", "offered_to", "allow_private"]
    fixed = ["offered_to", "address", "models"]
    list_display = ["name", "offered_to", "address", "models", "has_key"]
    list_select_related = ["tenant"]
    list_filter = ["tenant"]
    search_fields = ["name", "base_url"]
    list_before_template = "admin/chatapp/answering.html"
    change_form_before_template = "admin/chatapp/provider/notes.html"

    @admin.display(description="tenant", ordering="tenant")
    def offered_to(self, provider: Provider) -> str:
        return str(provider.tenant or "Shared by all")

    def address(self, provider: Provider) -> str:
        if provider.kind == Provider.Kind.ENVIRONMENT:
            return "From CHATAPP_MODEL_BASE_URL" if settings.MODEL_BASE_URL else "Not set: switched off"
        return provider.base_url or "On this server"

    def models(self, provider: Provider) -> str:
        links = (
            (reverse("admin:chatapp_chatmodel_change", args=[m.pk]), m.name, " (default)" * m.is_default)
            for m in provider.chat_models.all()
        )
        return format_html(
            "<span>{}</span>", format_html_join(", ", '<a class="link" href="{}">{}</a>{}', links)
        )

    @admin.display(description="key")
    def has_key(self, provider: Provider) -> str:
        return "Stored" if provider.encrypted_api_key else ""

    def get_queryset(self, request: HttpRequest) -> QuerySet[Provider]:
        return super().get_queryset(request).prefetch_related("chat_models")

    def get_fieldsets(self, request: HttpRequest, obj: Provider | None = None) -> Any:
        if obj is None:
            main = [*_ENDPOINT, "model_name", "is_default", "tenant"]
            more = ["context_tokens", "silence_seconds"]
        elif self.has_change_permission(request, obj):
            main = [*_ENDPOINT, *(["remove_key"] if obj.encrypted_api_key else []), "models", "offered_to"]
            more = ["silence_seconds"]
        else:
            return [(None, {"fields": self.allowed(request, ["name", "address", "models", "offered_to"])})]
        return [(None, {"fields": self.allowed(request, main)}), ("Limits", {"fields": more})]

    def get_form(
        self, request: HttpRequest, obj: Provider | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        return super().get_form(request, obj, change, form=ProviderForm if obj else NewProviderForm, **kwargs)

    def has_change_permission(self, request: HttpRequest, obj: Provider | None = None) -> bool:
        if obj and obj.kind != Provider.Kind.OPENAI:
            return False
        return super().has_change_permission(request, obj)

    def get_urls(self) -> list[Any]:
        listing = self.admin_site.admin_view(self.models_view)
        return [path("<object_id>/models/", listing, name="chatapp_provider_models"), *super().get_urls()]

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        if not (vendor := vendors.named(request.GET.get("vendor", ""))).key:
            return {}
        preset = {"vendor": vendor.key, "name": vendor.label, "base_url": vendor.address}
        return preset | {"allow_private": vendor.local}

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **options: Any
    ) -> Any:
        saved = options["obj"].vendor if options["obj"] else request.GET.get("vendor", "")
        context["vendor"] = vendors.named(request.POST.get("vendor", saved))
        context["vendors"] = vendors.VENDORS.values()
        return super().render_change_form(request, context, *args, **options)

    @method_decorator(sensitive_post_parameters("api_key"))
    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        private_addresses.judge(request, "base_url")
        response = super().changeform_view(request, *args, **kwargs)
        if provider := vars(request).get("saved_provider"):
            if "_fetch" in request.POST:
                waits = "is_default" in request.POST and not provider.chat_models.exists()
                query = {"as_default": "on"} if waits else None
                return redirect(reverse("admin:chatapp_provider_models", args=[provider.pk], query=query))
            if "_test" in request.POST:
                _test(request, provider)
                return redirect("admin:chatapp_provider_change", provider.pk)
            if not provider.chat_models.exists():
                messages.warning(request, f"“{provider}” has no models yet. Open it to fetch or add one.")
        return response

    def models_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        if (provider := self.get_object(request, object_id)) is None:
            raise Http404
        if not self.has_change_permission(request, provider):
            raise PermissionDenied
        return provider_models.view(self, request, provider)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        answering = defaults.Answering.for_tenant(viewer(request).tenant_id)
        return super().changelist_view(request, {"answering": answering})

    def save_model(self, request: HttpRequest, obj: Provider, form: Any, change: bool) -> None:
        obj.save()
        if not change and (model := form.first_model()):
            defaults.save_model(model)
        vars(request)["saved_provider"] = obj

    def also_deleted(self, rows: QuerySet[Provider]) -> dict[str, int]:
        embedding = rows.exclude(embedding_model=None).count()
        return {"models": ChatModel.objects.filter(provider__in=rows).count() + embedding}

    def obstacles(self, request: HttpRequest, rows: QuerySet[Provider]) -> Iterator[str]:
        for provider in rows.exclude(kind=Provider.Kind.OPENAI):
            yield f"“{provider}” follows the server's own settings."
        yield from super().obstacles(request, rows.filter(kind=Provider.Kind.OPENAI))


def _test(request: HttpRequest, provider: Provider) -> None:
    try:
        if model := provider.chat_models.order_by("-is_default", "pk").first():
            trials.ask(model)
            messages.success(request, f"Connected. {model} answered.")
        else:
            count = len(trials.list_models(provider))
            report = f"Connected. It lists {counted(count, 'model')}."
            messages.success(request, f"{report} Press “Fetch models” to choose.")
    except ChatError as error:
        messages.error(request, f"The connection failed. {error.message}")
