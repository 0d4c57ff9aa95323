"""The links that users have made, and whether they may make public ones."""

from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from chatapp.admin.base import ConsoleAdmin
from chatapp.admin.rights import viewer
from chatapp.models import Share, Tenant, User
from chatapp.porting import shares


class ShareAdmin(ConsoleAdmin[Share]):
    roles = (User.Role.ADMINISTRATOR, User.Role.SUPPORT)
    tenant_path = "conversation__tenant"
    superuser_path = "conversation__user__is_superuser"
    superuser_only = ["conversation__tenant"]
    fixed = []
    list_display = ["shared", "owner", "conversation__tenant", "audience", "includes", "link", "created_at"]
    list_display_links = None
    list_select_related = ["conversation__tenant", "conversation__user"]
    list_filter = ["audience", "conversation__tenant"]
    search_fields = ["title", "key", "conversation__user__username", "conversation__user__external_id"]
    fields = ["shared", "owner", "audience", "includes", "message_count", "link", "created_at"]
    actions = ["revoke"]
    list_before_template = "admin/chatapp/share/notes.html"

    @admin.display(description="conversation", ordering="title")
    def shared(self, share: Share) -> str:
        url = reverse("admin:chatapp_conversation_change", args=[share.conversation_id])
        return format_html('<a class="text-link" href="{}">{}</a>', url, share)

    def owner(self, share: Share) -> str:
        return str(share.conversation.user)

    def includes(self, share: Share) -> str:
        parts = [part for part in ("instructions", "thinking", "tools") if getattr(share, f"with_{part}")]
        return ", ".join(parts).capitalize() or "–"

    def link(self, share: Share) -> str:
        return format_html('<a class="text-link" href="{}">/s/{}…</a>', share.path, share.key[:8])

    def get_queryset(self, request: HttpRequest) -> QuerySet[Share]:
        return super().get_queryset(request).filter(conversation__deleted_at=None).defer("record")

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Share], search_term: str
    ) -> tuple[QuerySet[Share], bool]:
        """A whole address finds its link."""
        _, is_address, rest = search_term.partition("/s/")
        return super().get_search_results(request, queryset, rest[:40] if is_address else search_term)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(
            request, {"may_switch": viewer(request).has_role(User.Role.ADMINISTRATOR)}
        )

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        return {name: each for name, each in super().get_actions(request).items() if name in self.actions}

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Share | None = None) -> bool:
        return False

    @admin.action(description="Revoke selected links", permissions=["delete"])
    def revoke(self, request: HttpRequest, queryset: QuerySet[Share]) -> None:
        self.log_deletions(request, queryset)
        messages.success(request, f"Revoked {self.counted(shares.revoke_all(queryset))}.")

    def get_urls(self) -> list[Any]:
        view = self.admin_site.admin_view(require_POST(lambda request: self.allow_public(request)))
        return [path("public/", view, name="chatapp_share_public"), *super().get_urls()]

    def allow_public(self, request: HttpRequest) -> HttpResponse:
        """The same switch as on the tenant's page, and so the administrators' alone."""
        if not viewer(request).has_role(User.Role.ADMINISTRATOR):
            raise PermissionDenied
        tenant, allowed = viewer(request).tenant, request.POST.get("allowed") == "yes"
        revoked = shares.allow_public(tenant.pk, allowed)
        done = f"Public links are off. Revoked {self.counted(revoked)}."
        if allowed:
            done = "Public links are allowed."
        self.admin_site.get_model_admin(Tenant).log_change(request, tenant, done)
        messages.success(request, done)
        return redirect("admin:chatapp_share_changelist")
