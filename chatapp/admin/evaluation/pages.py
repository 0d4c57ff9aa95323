"""What the pages of sets, cases, evaluations and versions share."""

from collections.abc import Iterator
from typing import Any

from django.contrib.admin.utils import unquote
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.template.response import TemplateResponse

from chatapp.accounts import holds
from chatapp.admin.base import ConsoleAdmin
from chatapp.admin.rights import M
from chatapp.models import CaseResult


class OwnPages(ConsoleAdmin[M]):
    class Media:
        css = {"all": ["chatapp/css/evaluation.css"]}

    def row(self, request: HttpRequest, key: str) -> M:
        """One that the viewer may see."""
        if not self.has_view_permission(request):
            raise PermissionDenied
        if (found := self.get_object(request, unquote(key))) is None:
            raise Http404
        return found

    def page(self, request: HttpRequest, template: str, title: str, **context: Any) -> TemplateResponse:
        context |= {"title": title, "opts": self.opts, "manages": self.manages(request)}
        path = f"admin/chatapp/{self.opts.model_name}/{template}.html"
        return TemplateResponse(request, path, self.admin_site.each_context(request) | context)


def counted(results: QuerySet[CaseResult]) -> dict[str, int]:
    """For a deletion's page."""
    return {"results": results.count(), "their conversations": results.exclude(conversation=None).count()}


def held(rows: QuerySet[Any]) -> Iterator[str]:
    if rows.filter(tenant__legal_hold=True).exists():
        yield holds.HELD
