"""The questions that agents deflected: what the documents lack."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from chatapp.admin.base import ConsoleAdmin
from chatapp.core.text import shorten
from chatapp.models import Gap, User


class GapAdmin(ConsoleAdmin[Gap]):
    roles = (User.Role.ADMINISTRATOR, User.Role.SUPPORT)
    tenant_path = "conversation__tenant"
    superuser_path = "conversation__user__is_superuser"
    superuser_only = ["tenant", "conversation__tenant"]
    fixed = []
    list_display = ["asked", "agent_name", "nearest", "tenant", "created_at"]
    list_display_links = None
    list_select_related = ["conversation__tenant"]
    list_filter = ["conversation__tenant"]
    search_fields = ["question", "agent_name"]
    fields = ["question", "agent_name", "nearest", "created_at"]
    list_before_template = "admin/chatapp/gap/notes.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Gap]:
        return super().get_queryset(request).filter(conversation__deleted_at=None)

    @admin.display(description="question", ordering="question")
    def asked(self, gap: Gap) -> str:
        url = reverse("admin:chatapp_conversation_change", args=[gap.conversation_id])
        return format_html('<a class="text-link" href="{}">{}</a>', url, shorten(gap.question, 200))

    @admin.display(description="nearest topics")
    def nearest(self, gap: Gap) -> str:
        return shorten("; ".join(gap.topics), 200) or "–"

    @admin.display(description="tenant")
    def tenant(self, gap: Gap) -> str:
        return str(gap.conversation.tenant)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Gap | None = None) -> bool:
        return False
