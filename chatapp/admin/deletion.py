"""Deleting, after a page that says how much will go."""

from collections.abc import Iterable
from typing import Any

from django.contrib import admin
from django.contrib.admin.actions import delete_selected
from django.contrib.admin.utils import unquote
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from chatapp.accounts import holds
from chatapp.admin.rights import M
from chatapp.models import Conversation, Tenant, User

NAMES_SHOWN = 20
_HOLDS = {Conversation: "tenant__legal_hold", User: "tenant__legal_hold", Tenant: "legal_hold"}


class CountedDeletion(admin.ModelAdmin[M]):
    """Django's own confirmation loads and lists every related row. This one counts them.

    Its page is `admin/chatapp/delete_selected_confirmation.html`, to which a model's own may add a note.
    """

    def also_deleted(self, rows: QuerySet[M]) -> dict[str, int]:
        return {}

    def obstacles(self, request: HttpRequest, rows: QuerySet[M]) -> Iterable[str]:
        """Why these rows cannot be deleted, if they cannot."""
        return ()

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        total = objs.count()
        names = [str(row) for row in objs[:NAMES_SHOWN]]
        if total > NAMES_SHOWN:
            names.append(f"and {total - NAMES_SHOWN:,} more")
        counts = {str(self.opts.verbose_name_plural): total} | self.also_deleted(objs)
        is_held = (hold := _HOLDS.get(self.model)) and objs.filter(**{hold: True}).exists()
        return names, counts, set(), [holds.HELD] if is_held else list(self.obstacles(request, objs))

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        """As for a selection of one. So no transaction spans all of a user's conversations."""
        if not self.has_delete_permission(request):
            raise PermissionDenied
        if (row := self.get_object(request, unquote(object_id))) is None:
            raise Http404
        page = delete_selected(self, request, self.get_queryset(request).filter(pk=row.pk))
        return page or redirect(f"admin:chatapp_{self.opts.model_name}_changelist")
