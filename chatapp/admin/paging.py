"""Lists that open as quickly with a million rows as with a few, because they stop counting."""

from functools import cached_property
from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import PAGE_VAR
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from unfold.views import ChangeList

from chatapp.admin.rights import M

MOST_COUNTED = 1_000
"""From the first row of the page that is shown."""
_LAST_PAGE = 10**9  # A row's number must fit the database's integers.


def count_past(rows: QuerySet[Any], most: int) -> int:
    """The true number up to `most`, and otherwise one more than that."""
    return rows.order_by().values("pk")[: most + 1].count()


class Pages(Paginator[Any]):
    """It knows of the pages up to some way past the one that is asked for, so each can be reached."""

    template_name = "admin/chatapp/pages.html"

    def __init__(self, rows: QuerySet[Any], per_page: int, asked: str) -> None:
        super().__init__(rows, per_page)
        try:
            before = min(max(int(asked), 1), _LAST_PAGE) - 1
        except ValueError:
            before = 0
        self._rows = rows
        self.most = before * per_page + MOST_COUNTED

    @cached_property
    def count(self) -> int:
        return count_past(self._rows, self.most)

    @property
    def has_more(self) -> bool:
        return self.count > self.most


class QuickList(ChangeList):  # type: ignore[misc]
    def get_results(self, request: HttpRequest) -> None:
        super().get_results(request)
        # Where the two differ, the theme's heading gives `result_count` as the number of results.
        if self.paginator.has_more or not (self.query or self.has_active_filters):
            self.full_result_count = self.result_count


class QuickLists(admin.ModelAdmin[M]):
    show_full_result_count = False

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> Any:
        return QuickList

    def get_paginator(self, request: HttpRequest, queryset: Any, per_page: int, *_: Any, **__: Any) -> Pages:
        # Autocompletion has another name for it.
        return Pages(queryset, per_page, request.GET.get(PAGE_VAR) or request.GET.get("page", ""))

    def changelist_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        """A long list asks for its true number when that is wanted, as it is before all are selected."""
        response = super().changelist_view(request, *args, **kwargs)
        if request.method != "GET" or "X-Count" not in request.headers:
            return response
        if isinstance(response, TemplateResponse) and (shown := (response.context_data or {}).get("cl")):
            return HttpResponse(f"{shown.queryset.count():,}")
        return HttpResponse(status=400)
