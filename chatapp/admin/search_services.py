"""The services behind `web_search`: one a tenant, and one that is shared."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from chatapp.admin import private_addresses
from chatapp.admin.rights import viewer
from chatapp.admin.search_form import SearchServiceForm
from chatapp.core.errors import ChatError
from chatapp.core.text import shorten
from chatapp.models import SearchService
from chatapp.tools.web import search


class SearchServiceAdmin(private_addresses.AddressedAdmin[SearchService]):
    form = SearchServiceForm
    superuser_only = ["tenant", "offered_to", "allow_private"]
    fixed = ["offered_to"]
    list_display = ["kind", "offered_to", "base_url", "has_key"]
    list_select_related = ["tenant"]
    list_filter = ["tenant"]
    search_fields = ["kind", "base_url"]
    actions = ["test"]
    list_before_template = "admin/chatapp/searchservice/in_use.html"
    change_form_outer_before_template = "admin/chatapp/searchservice/notes.html"

    @admin.display(description="tenant", ordering="tenant")
    def offered_to(self, service: SearchService) -> str:
        return str(service.tenant or "Shared by all")

    @admin.display(description="key")
    def has_key(self, service: SearchService) -> str:
        return "Stored" if service.encrypted_api_key else ""

    def get_fields(self, request: HttpRequest, obj: SearchService | None = None) -> Any:
        if obj and not self.has_change_permission(request, obj):
            return ["kind", "base_url"]
        return ["kind", "base_url", "allow_private", "api_key", "offered_to" if obj else "tenant"]

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        private_addresses.judge(request, "base_url")
        return super().changeform_view(request, *args, **kwargs)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        in_use = SearchService.objects.offered_to(viewer(request).tenant_id).first()
        return super().changelist_view(request, {"in_use": in_use})

    @admin.action(description="Test the selected search service")
    def test(self, request: HttpRequest, queryset: QuerySet[SearchService]) -> None:
        services = list(queryset[:2])
        if len(services) != 1:
            messages.error(request, "Select one search service to test.")
            return
        try:
            hits = search.try_out(services[0])
        except ChatError as error:
            messages.error(request, error.message)
            return
        if hits:
            first = shorten(hits[0].title or hits[0].url, 100)
            messages.success(
                request, f"{services[0].name} works. Its first result for “{search.TRIAL_QUERY}”: {first}"
            )
        else:
            messages.warning(
                request, f"{services[0].name} answers, but found nothing for “{search.TRIAL_QUERY}”."
            )
