"""The embedding models at providers: one a tenant, and one that is shared."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from chatapp.admin.base import ConsoleAdmin, ConsoleForm
from chatapp.admin.chat_models import offer_endpoints
from chatapp.admin.rights import viewer
from chatapp.knowledge import embedding
from chatapp.models import EmbeddingModel, Provider

# Their own APIs have no OpenAI-compatible `/embeddings`.
_WITHOUT_EMBEDDINGS = ("anthropic", "gemini")


class EmbeddingModelForm(ConsoleForm[EmbeddingModel]):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        offer_endpoints(choice := self.fields.get("provider"))
        if isinstance(choice, forms.ModelChoiceField) and choice.queryset is not None:
            choice.queryset = choice.queryset.exclude(vendor__in=_WITHOUT_EMBEDDINGS)

    def clean_provider(self) -> Provider:
        provider: Provider = self.cleaned_data["provider"]
        rivals = EmbeddingModel.objects.filter(provider__tenant=provider.tenant_id)
        if rival := rivals.exclude(pk=self.instance.pk).first():
            whose = "this tenant's" if provider.tenant_id else "the shared"
            raise forms.ValidationError(f"“{rival}” is {whose} embedding model already. Change that one.")
        return provider


class EmbeddingModelAdmin(ConsoleAdmin[EmbeddingModel]):
    form = EmbeddingModelForm
    tenant_path = "provider__tenant"
    superuser_only = ["offered_to"]
    fixed = []
    fields = ["provider", "name", "threshold"]
    list_display = ["name", "provider", "offered_to", "threshold"]
    list_select_related = ["provider__tenant"]
    search_fields = ["name", "provider__name"]
    actions = ["test"]
    list_before_template = "admin/chatapp/embeddingmodel/in_use.html"

    @admin.display(description="tenant", ordering="provider__tenant")
    def offered_to(self, model: EmbeddingModel) -> str:
        return str(model.provider.tenant or "Shared by all")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        tenant_id = viewer(request).tenant_id
        lack = embedding.lack(tenant_id)
        in_use = None if lack else embedding.choose(tenant_id).name
        return super().changelist_view(request, {"lack": lack, "in_use": in_use})

    @admin.action(description="Test the selected embedding model")
    def test(self, request: HttpRequest, queryset: QuerySet[EmbeddingModel]) -> None:
        models = list(queryset[:2])
        if len(models) != 1:
            messages.error(request, "Select one embedding model to test.")
            return
        try:
            size = embedding.try_out(models[0])
        except embedding.Lacking as error:
            messages.error(request, str(error))
        else:
            messages.success(request, f"{models[0]} works. Its vectors have {size:,} numbers.")
