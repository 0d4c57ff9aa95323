"""Tenants. A superuser adds and deletes them; each one's administrators see their own, and set its rules."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpRequest
from django.urls import reverse

from chatapp import audit
from chatapp.accounts import guests
from chatapp.admin.base import ConsoleAdmin, ConsoleForm
from chatapp.admin.retention import RetentionWarning
from chatapp.admin.rights import viewer
from chatapp.agents import defaults
from chatapp.models import Agent, Budget, Document, McpServer, Provider, Tenant, User
from chatapp.porting import shares
from chatapp.retention import guests as guest_retention


class TenantForm(ConsoleForm[Tenant]):
    class Meta:
        labels = {"slug": "Short name"}
        help_texts = {
            "slug": "Letters, digits, hyphens and underscores. Commands and the API use it.",
            "allows_guests": "Visitors may use public agents without an account, within the guests' budget. "
            "Turning it off signs all guests out for good.",
            "messages_per_minute": "For each user. Leave empty for no limit.",
            "runs_at_once": "Answers being written for one user at the same time. Leave empty for no limit.",
            "retention_days": "Older ones are erased for good, counted from their last message. "
            "Leave empty to keep them.",
            "legal_hold": "While it is on, no conversation or user is erased. Only a superuser can lift it.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            address = reverse("sign_up", args=[self.instance.slug])
            self.fields["open_signup"].help_text = f"At {address}. If not, people need an invitation."
        if self.instance.legal_hold and not viewer(self.request).is_superuser:
            self.fields["legal_hold"].disabled = True


class TenantAdmin(RetentionWarning, ConsoleAdmin[Tenant]):
    form = TenantForm
    tenant_path = "pk"
    fixed = ["slug"]
    fieldsets = [
        (None, {"fields": ["slug", "name"]}),
        ("Who gets in", {"fields": ["open_signup", "allows_guests", "public_links"]}),
        ("Limits", {"fields": ["messages_per_minute", "runs_at_once"]}),
        ("Keeping conversations", {"fields": ["retention_days", "legal_hold"]}),
    ]
    list_display = ["__str__", "slug", "user_count", "allows_guests", "legal_hold", "created_at"]
    search_fields = ["slug", "name"]
    change_form_outer_before_template = "admin/chatapp/tenant/notes.html"

    @admin.display(description="users", ordering="user_count")
    def user_count(self, tenant: Any) -> int:
        return int(tenant.user_count or 0)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Tenant]:
        seen = self.admin_site.get_model_admin(User).get_queryset(request).filter(tenant=OuterRef("pk"))
        count = Subquery(seen.order_by().values("tenant").annotate(count=Count("pk")).values("count"))
        return super().get_queryset(request).annotate(user_count=count).order_by("slug")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.manages(request) and viewer(request).is_superuser

    def has_delete_permission(self, request: HttpRequest, obj: Tenant | None = None) -> bool:
        return self.has_add_permission(request)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **options: Any
    ) -> Any:
        shown = options.get("obj")
        if stored := shown and Tenant.objects.filter(pk=shown.pk, allows_guests=True).first():
            path = reverse("guest", args=[stored.slug])
            context["guests"] = {
                "link": settings.PUBLIC_URL + path
                if settings.PUBLIC_URL
                else request.build_absolute_uri(path),
                "budget": stored.budgets.filter(scope=Budget.Scope.GUESTS).first(),
                "agents": stored.agents.filter(public=True, restricted=False),
            }
        return super().render_change_form(request, context, *args, **options)

    def save_model(self, request: HttpRequest, obj: Tenant, form: forms.BaseForm, change: bool) -> None:
        # The rest would undo what someone else has set in the same moment, such as a hold.
        obj.save(update_fields=form.changed_data if change else None)
        if "public_links" in form.changed_data:
            shares.allow_public(obj.pk, obj.public_links)
        if not change:
            defaults.furnish(obj)
        if obj.allows_guests:
            self._provide_for_guests(request, obj)
        elif ended := guest_retention.end(obj.pk):
            audit.record(viewer(request), "guests.ended", obj, tenant_id=obj.pk, count=ended)
            messages.info(request, f"Guests who are now signed out: {ended:,}.")

    def _provide_for_guests(self, request: HttpRequest, tenant: Tenant) -> None:
        if budget := guests.provide_budget(tenant):
            audit.record_new(viewer(request), budget)
            messages.info(
                request,
                f"All guests together now have {budget.tokens:,} tokens a day. Change that under Budgets.",
            )
        if not guests.hosts().filter(pk=tenant.pk).exists():
            messages.warning(request, "No guest gets in until you switch on “Public” for an agent.")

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
