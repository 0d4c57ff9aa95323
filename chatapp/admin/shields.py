"""What shields have caught."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from chatapp.admin.base import ConsoleAdmin
from chatapp.admin.rights import viewer
from chatapp.engine.presets import PRESETS
from chatapp.models import ShieldHit, User


class ShieldHitAdmin(ConsoleAdmin[ShieldHit]):
    roles = []
    reading_roles = [User.Role.ADMINISTRATOR, User.Role.SUPPORT]
    fixed = []
    list_display = ["created_at", "agent_name", "what", "place", "count", "where", "tenant"]
    list_display_links = None
    sortable_by = []
    list_select_related = ["tenant", "conversation__user"]
    list_filter = ["failed", "tenant"]
    search_fields = ["agent_name", "rule"]
    fields = ["created_at", "agent_name", "what", "place", "count", "where"]
    list_before_template = "admin/chatapp/shieldhit/notes.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[ShieldHit]:
        hits = super().get_queryset(request)
        return hits if viewer(request).is_superuser else hits.exclude(conversation__user__is_superuser=True)

    def manages(self, request: HttpRequest) -> bool:
        return False

    def what(self, hit: ShieldHit) -> str:
        if hit.rule == "topic":
            return "The topic could not be checked" if hit.failed else "Off topic"
        name = PRESETS[hit.rule].label if hit.rule in PRESETS else hit.rule[:1].upper() + hit.rule[1:]
        return f"{name}: took too long" if hit.failed else name

    @admin.display(description="conversation")
    def where(self, hit: ShieldHit) -> str:
        if hit.conversation is None or hit.conversation.deleted_at:
            return "–"
        url = reverse("admin:chatapp_conversation_change", args=[hit.conversation_id])
        return format_html('<a class="text-link" href="{}">Of {}</a>', url, hit.conversation.user)
