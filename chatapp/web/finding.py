"""Searching all of one's messages."""

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe

from chatapp.conversations import queries
from chatapp.conversations.search import hits
from chatapp.web.access import Visit, signed_in

RECENT = 8


@require_safe
@signed_in
def results(request: Visit) -> HttpResponse:
    search, cursor = request.GET.get("q", "").strip(), request.GET.get("cursor")
    if not search:
        return render(request, "finding/recent.html", {"recent": queries.recent(request.user, limit=RECENT)})
    context = {"search": search, "hits": hits.find(request.user, search, cursor=cursor)}
    return render(request, "finding/hits.html" if cursor else "finding/results.html", context)


urlpatterns = [path("partials/search/", results, name="find")]
