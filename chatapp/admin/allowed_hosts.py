"""Hosts in the private network that `fetch_url` may read. They are a superuser's alone."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from chatapp.admin.base import ConsoleAdmin, ConsoleForm
from chatapp.admin.rights import viewer
from chatapp.core.errors import Invalid
from chatapp.models import AllowedHost
from chatapp.tools.web import hosts


class AllowedHostForm(ConsoleForm[AllowedHost]):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if tenant := self.fields.get("tenant"):
            tenant.empty_label = "All tenants"  # type: ignore[attr-defined]

    def clean_host(self) -> str:
        try:
            return hosts.normalise(self.cleaned_data["host"])
        except Invalid as error:
            raise forms.ValidationError(error.message) from None

    def clean(self) -> None:
        super().clean()
        tenant = self.cleaned_data.get("tenant", self.instance.tenant)
        others = AllowedHost.objects.filter(tenant=tenant).exclude(pk=self.instance.pk)
        if not self.errors and others.filter(host=self.cleaned_data["host"]).exists():
            self.add_error("host", "This host is allowed already.")


class AllowedHostAdmin(ConsoleAdmin[AllowedHost]):
    form = AllowedHostForm
    fixed = ["allowed_for"]
    list_display = ["host", "allowed_for"]
    list_select_related = ["tenant"]
    list_filter = ["tenant"]
    search_fields = ["host"]
    list_before_template = "admin/chatapp/allowedhost/notes.html"

    @admin.display(description="tenant", ordering="tenant")
    def allowed_for(self, row: AllowedHost) -> str:
        return str(row.tenant or "All tenants")

    def get_fields(self, request: HttpRequest, obj: AllowedHost | None = None) -> Any:
        return ["host", "allowed_for" if obj else "tenant"]

    def has_module_permission(self, request: HttpRequest) -> bool:
        return super().has_module_permission(request) and viewer(request).is_superuser
