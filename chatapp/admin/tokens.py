"""API tokens. A new one's secret is in the response to its form, and nowhere else."""

from datetime import datetime
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from unfold.decorators import display
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from chatapp.accounts import grants, tokens
from chatapp.admin.base import ConsoleAdmin, ConsoleForm
from chatapp.admin.rights import viewer
from chatapp.core.errors import Invalid
from chatapp.models import ApiToken, User
from chatapp.models.transactions import writing


class NewTokenForm(ConsoleForm[ApiToken]):
    scopes = forms.MultipleChoiceField(
        choices=lambda: [(scope, f"{scope}: {meaning}") for scope, meaning in ApiToken.Scope.choices],
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
    )

    class Meta:
        help_texts = {
            "expires_at": "Leave empty for never. Neither this nor the scopes can be changed later."
        }

    def clean_user(self) -> User:
        user: User = self.cleaned_data["user"]
        if user.external_id:
            raise forms.ValidationError(tokens.NOT_FOR_END_USERS)
        if user.is_guest:
            raise forms.ValidationError("A guest cannot hold a token.")
        return user

    def clean_expires_at(self) -> datetime | None:
        try:
            return grants.checked_expiry(self.cleaned_data["expires_at"])
        except Invalid as error:
            raise forms.ValidationError(error.message.removeprefix("expires_at: ").capitalize()) from None


class ApiTokenAdmin(ConsoleAdmin[ApiToken]):
    tenant_path = "user__tenant"
    superuser_path = "user__is_superuser"
    superuser_only = ["user__tenant"]
    fixed = [
        "user",
        "is_service",
        "granted",
        "expires_at",
        "prefix",
        "created_at",
        "last_used_at",
        "revoked_at",
    ]
    autocomplete_fields = ["user"]
    list_display = ["token", "user", "user__tenant", "prefix", "kind", "granted", "state", "last_used_at"]
    list_select_related = ["user__tenant"]
    list_filter = ["is_service", "user__tenant"]
    search_fields = ["name", "prefix", "user__username", "user__external_id"]
    ordering = ["-pk"]
    actions = ["revoke"]
    change_form_outer_before_template = "admin/chatapp/apitoken/revoke.html"

    @admin.display(ordering="name")
    def token(self, token: ApiToken) -> str:
        return str(token)

    def kind(self, token: ApiToken) -> str:
        return "Service" if token.is_service else "Personal"

    @admin.display(description="scopes")
    def granted(self, token: ApiToken) -> str:
        return ", ".join(token.scopes)

    @display(label={"Active": "success"})  # type: ignore[untyped-decorator]
    def state(self, token: ApiToken) -> str:
        if token.revoked_at:
            return "Revoked"
        return "Expired" if token.has_expired else "Active" if token.user.is_active else "User disabled"

    def get_form(
        self, request: HttpRequest, obj: ApiToken | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        return super().get_form(request, obj, change, **kwargs, form=self.form if obj else NewTokenForm)

    def get_fields(self, request: HttpRequest, obj: ApiToken | None = None) -> Any:
        return ["name", *self.fixed] if obj else ["name", "user", "is_service", "scopes", "expires_at"]

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"user": viewer(request).pk, "scopes": list(grants.USUAL)}

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> ApiToken:
        draft: ApiToken = form.save(commit=False)
        if change:
            return draft
        token, secret = tokens.issue(
            draft.user,
            name=draft.name,
            is_service=draft.is_service,
            scopes=draft.scopes,
            expires_at=draft.expires_at,
        )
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

    @admin.action(description="Revoke selected API tokens", permissions=["change"])
    def revoke(self, request: HttpRequest, queryset: QuerySet[ApiToken]) -> None:
        usable = list(queryset.filter(revoked_at=None))
        with writing():
            for token in usable:
                tokens.revoke(token)
                self.log_change(request, token, "Revoked.")
        messages.success(request, f"Revoked {self.counted(len(usable))}.")
