"""API tokens. A new one's secret is in the response to its form, and nowhere else."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from unfold.decorators import display

from chatapp.accounts import tokens
from chatapp.admin.base import ConsoleAdmin
from chatapp.admin.rights import viewer
from chatapp.models import ApiToken
from chatapp.models.transactions import writing


class ApiTokenAdmin(ConsoleAdmin[ApiToken]):
    tenant_path = "user__tenant"
    superuser_path = "user__is_superuser"
    superuser_only = ["user__tenant"]
    fixed = ["user", "is_service", "prefix", "created_at", "last_used_at", "revoked_at"]
    autocomplete_fields = ["user"]
    list_display = ["token", "user", "user__tenant", "prefix", "kind", "state", "last_used_at"]
    list_select_related = ["user__tenant"]
    list_filter = ["is_service", "user__tenant"]
    search_fields = ["name", "prefix", "user__username", "user__external_id"]
    ordering = ["-created_at"]
    actions = ["revoke"]
    change_form_outer_before_template = "admin/chatapp/apitoken/revoke.html"

    @admin.display(ordering="name")
    def token(self, token: ApiToken) -> str:
        return str(token)

    def kind(self, token: ApiToken) -> str:
        return "Service" if token.is_service else "Personal"

    @display(label={"Active": "success"})  # type: ignore[untyped-decorator]
    def state(self, token: ApiToken) -> str:
        return "Revoked" if token.revoked_at else "Active" if token.user.is_active else "User disabled"

    def get_fields(self, request: HttpRequest, obj: ApiToken | None = None) -> Any:
        return ["name", *self.fixed] if obj else ["name", "user", "is_service"]

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"user": viewer(request).pk}

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> ApiToken:
        draft: ApiToken = form.save(commit=False)
        if change:
            return draft
        token, secret = tokens.issue(draft.user, name=draft.name, is_service=draft.is_service)
        vars(token)["secret"] = secret
        return token

    def save_model(self, request: HttpRequest, obj: ApiToken, form: Any, change: bool) -> None:
        obj.save(update_fields=["name"])  # The rest would undo a revocation of the same moment.

    def response_add(
        self, request: HttpRequest, obj: ApiToken, post_url_continue: Any = None
    ) -> HttpResponse:
        context = {"title": "New API token", "opts": self.opts, "original": obj}
        return TemplateResponse(
            request, "admin/chatapp/apitoken/issued.html", self.admin_site.each_context(request) | context
        )

    @admin.action(description="Revoke selected API tokens")
    def revoke(self, request: HttpRequest, queryset: QuerySet[ApiToken]) -> None:
        usable = list(queryset.filter(revoked_at=None))
        with writing():
            for token in usable:
                tokens.revoke(token)
                self.log_change(request, token, "Revoked.")
        messages.success(request, f"Revoked {self.counted(len(usable))}.")
