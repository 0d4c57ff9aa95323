"""Tenants, which only a superuser sees."""

from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest

from chatapp.admin.base import ConsoleAdmin, ConsoleForm
from chatapp.agents import defaults
from chatapp.models import Agent, Document, McpServer, Provider, Tenant
from chatapp.porting import shares


class TenantForm(ConsoleForm[Tenant]):
    class Meta:
        labels = {"slug": "Short name"}
        help_texts = {"slug": "Letters, digits, hyphens and underscores. Commands and the API use it."}


class TenantAdmin(ConsoleAdmin[Tenant]):
    form = TenantForm
    tenant_path = "pk"
    fixed = ["slug"]
    fields = ["slug", "name", "public_links"]
    list_display = ["__str__", "slug", "user_count", "created_at"]
    search_fields = ["slug", "name"]

    @admin.display(description="users", ordering="user_count")
    def user_count(self, tenant: Any) -> int:
        return int(tenant.user_count)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Tenant]:
        return super().get_queryset(request).annotate(user_count=Count("users")).order_by("slug")

    def has_module_permission(self, request: HttpRequest) -> bool:
        return super().has_module_permission(request) and request.user.is_superuser

    def save_model(self, request: HttpRequest, obj: Tenant, form: Any, change: bool) -> None:
        obj.save()
        shares.allow_public(obj.pk, obj.public_links)
        if not change:
            defaults.furnish(obj)

    def also_deleted(self, rows: QuerySet[Tenant]) -> dict[str, int]:
        return {
            "agents": Agent.objects.filter(tenant__in=rows).count(),
            "providers": Provider.objects.filter(tenant__in=rows).count(),
            "documents": Document.objects.filter(collection__tenant__in=rows).count(),
            "MCP servers": McpServer.objects.filter(tenant__in=rows).count(),
        }

    def obstacles(self, request: HttpRequest, rows: QuerySet[Tenant]) -> Iterator[str]:
        for tenant in rows.exclude(users=None):
            yield f"“{tenant}” still has users. Delete them first."
