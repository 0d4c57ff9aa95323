"""Before a tenant's form is saved, a page that says how much it would erase, or that it lifts a hold."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import flatten_fieldsets, unquote
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from chatapp.models import Attachment, Conversation, Message, Share, Tenant
from chatapp.retention import expiry

CONFIRMED = "_erase"


class RetentionWarning(admin.ModelAdmin[Tenant]):
    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        if request.method == "POST" and CONFIRMED not in request.POST:
            tenant = self.get_object(request, unquote(object_id))
            if tenant and self.has_change_permission(request, tenant):
                was_held, kept_for = tenant.legal_hold, tenant.retention_days
                if self._fill_in(request, tenant) and not tenant.legal_hold:
                    doomed = _newly_doomed(tenant, was_held, kept_for)
                    # A form that was opened before the hold was placed would lift it unnoticed.
                    if was_held or doomed.exists():
                        return self._ask(request, tenant, doomed, lifts=was_held)
        return super().change_view(request, object_id, form_url, extra_context)

    def _fill_in(self, request: HttpRequest, tenant: Tenant) -> bool:
        """Gives `tenant` the form's values, in memory. Returns whether they are valid."""
        fields = flatten_fieldsets(self.get_fieldsets(request, tenant))
        form = self.get_form(request, tenant, change=True, fields=fields)(request.POST, instance=tenant)
        return bool(form.is_valid())

    def _ask(
        self, request: HttpRequest, tenant: Tenant, doomed: QuerySet[Conversation], *, lifts: bool
    ) -> HttpResponse:
        context = {
            "title": "Lift the legal hold" if lifts else "Erase old conversations",
            "lifts": lifts,
            "opts": self.opts,
            "original": tenant,
            "deleted": doomed.exclude(deleted_at=None).count(),
            "counts": {
                "Conversations": doomed.count(),
                "Pinned ones among them": doomed.filter(pinned=True).count(),
                "Messages": Message.objects.filter(conversation__in=doomed).count(),
                "Attachments": Attachment.objects.filter(conversation__in=doomed).count(),
                "Shared links": Share.objects.filter(conversation__in=doomed).count(),
            },
            "confirmed": CONFIRMED,
        }
        page = "admin/chatapp/tenant/retention.html"
        return TemplateResponse(request, page, self.admin_site.each_context(request) | context)


def _newly_doomed(tenant: Tenant, was_held: bool, kept_for: int | None) -> QuerySet[Conversation]:
    doomed = Conversation.with_deleted.none()
    if (days := tenant.retention_days) and (was_held or kept_for is None or days < kept_for):
        doomed |= expiry.older_than(tenant.pk, days)
    if was_held:
        doomed |= Conversation.with_deleted.filter(tenant=tenant, deleted_at__isnull=False)
    return doomed
