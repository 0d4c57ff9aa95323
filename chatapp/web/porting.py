"""Imports, exports and forks."""

from uuid import UUID

from django.http import HttpResponse, HttpResponseBase
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from chatapp.porting import downloads, exports, forks
from chatapp.web.access import Visit, signed_in
from chatapp.web.collections import go


@require_POST
@signed_in
def fork(request: Visit, conversation_id: UUID) -> HttpResponse:
    return go(
        request, "conversation", forks.fork(request.user, conversation_id, request.POST.get("message")).id
    )


@require_safe
@signed_in
def export(request: Visit, conversation_id: UUID) -> HttpResponseBase:
    return downloads.response(exports.one(request.user, conversation_id, request.GET.get("format", "json")))


@require_safe
@signed_in
def export_all(request: Visit) -> HttpResponseBase:
    return downloads.response(exports.everything(request.user, request.GET.get("format", "zip")))


urlpatterns = [
    path("c/<uuid:conversation_id>/fork/", fork, name="fork"),
    path("c/<uuid:conversation_id>/export/", export, name="export"),
    path("account/data/export/", export_all, name="export_all"),
]
