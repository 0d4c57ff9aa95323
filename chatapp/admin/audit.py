"""The audit record, which administrators read and nobody changes."""

from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.db.models import BooleanField, Q, QuerySet, Value
from django.http import HttpRequest, StreamingHttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html, format_html_join

from chatapp import audit
from chatapp.admin.audit_filters import TimeFilter, TopicFilter
from chatapp.admin.base import ConsoleAdmin
from chatapp.admin.rights import viewer
from chatapp.audit import entries, wording
from chatapp.core import csvtext
from chatapp.core.text import shorten
from chatapp.models import AuditEntry
from chatapp.porting import downloads
from chatapp.porting.exports import Export

_GIST_CHARS = 140
_COLUMNS = "Number", "Time (UTC)", "Tenant", "Who", "What", "Code", "About", "Its ID", "Details"


class AuditEntryAdmin(ConsoleAdmin[AuditEntry]):
    superuser_only = ["tenant", "belongs_to"]
    fixed = []
    list_display = ["what", "when", "who", "about", "belongs_to", "gist"]
    list_filter = [TopicFilter, TimeFilter, "tenant"]
    search_fields = ["actor_name", "subject_name", "subject_id"]
    search_help_text = "A whole name, an ID or a date"
    ordering = ["-created_at", "-id"]
    sortable_by = ["when"]
    fields = ["what", "when", "who", "place", "belongs_to", "told"]
    actions = ["export"]
    list_before_template = "admin/chatapp/auditentry/notes.html"

    class Media:
        css = {"all": ["chatapp/css/audit.css"]}

    @admin.display(description="time", ordering="created_at")
    def when(self, entry: AuditEntry) -> str:
        return f"{entry.created_at:%Y-%m-%d %H:%M:%S}"

    def who(self, entry: Any) -> str:
        return wording.actor(entry, for_superuser=entry.for_superuser)

    def what(self, entry: AuditEntry) -> str:
        return wording.phrase(entry.action)

    def about(self, entry: AuditEntry) -> str | None:
        return entry.subject_name or None

    @admin.display(description="tenant")
    def belongs_to(self, entry: AuditEntry) -> str:
        return entry.tenant_name or "The installation"

    @admin.display(description="details")
    def gist(self, entry: AuditEntry) -> str | None:
        return shorten(" · ".join(wording.lines(entry.details)), _GIST_CHARS) or None

    @admin.display(description="details")
    def told(self, entry: AuditEntry) -> str:
        return format_html_join("", "<p>{}</p>", zip(wording.lines(entry.details))) or "–"

    @admin.display(description="about")
    def place(self, entry: Any) -> str:
        if not entry.subject_id:
            return "–"
        if entry.subject_page:
            return format_html('<a class="link" href="{}">{}</a>', entry.subject_page, entry.subject_name)
        return f"{entry.subject_name} (ID {entry.subject_id})"

    def get_queryset(self, request: HttpRequest) -> QuerySet[AuditEntry]:
        """A column is drawn without the request, so each row says for whom."""
        reader = Value(viewer(request).is_superuser, BooleanField())
        return super().get_queryset(request).annotate(for_superuser=reader)

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        if entry := super().get_object(request, object_id, from_field):
            vars(entry)["subject_page"] = self._page_of_subject(request, entry)
        return entry

    def _page_of_subject(self, request: HttpRequest, entry: AuditEntry) -> str | None:
        for model, listing in self.admin_site._registry.items():
            if model._meta.model_name == entry.subject_type and listing.get_object(request, entry.subject_id):
                return reverse(f"admin:chatapp_{entry.subject_type}_change", args=[entry.subject_id])
        return None

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[AuditEntry], search_term: str
    ) -> tuple[QuerySet[AuditEntry], bool]:
        found, _ = super().get_search_results(request, queryset, search_term)
        if (phrase := search_term.strip()) and not found.query.is_empty():
            found = found.filter(entries.matching(phrase, for_superuser=viewer(request).is_superuser))
        return found, False

    def matching(self, phrase: str) -> Q:
        """It depends on who asks, so `get_search_results` does it."""
        return Q()

    def manages(self, request: HttpRequest) -> bool:
        return False

    @admin.action(description="Export selected entries as CSV", permissions=["view"])
    def export(self, request: HttpRequest, queryset: QuerySet[AuditEntry]) -> StreamingHttpResponse:
        if count := queryset.count():
            audit.record(viewer(request), "audit_record.exported", format="csv", count=count)
        name = f"audit-{timezone.now():%Y%m%d-%H%M%S}.csv"
        return downloads.response(Export(name, csvtext.CONTENT_TYPE, self._table(queryset)))

    def _table(self, chosen: QuerySet[AuditEntry]) -> Iterator[bytes]:
        yield csvtext.heading(_COLUMNS)
        for batch in entries.in_batches(chosen):
            yield csvtext.rows(map(self._cells, batch))

    def _cells(self, entry: AuditEntry) -> list[object]:
        who = [entry.pk, self.when(entry), entry.tenant_name, self.who(entry)]
        what = [self.what(entry), entry.action, entry.subject_name, entry.subject_id]
        return [*who, *what, "\n".join(wording.lines(entry.details))]
