"""Imports, exports and forks."""

from uuid import UUID

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import retarget

from chatapp.core import limits
from chatapp.core.errors import ChatError
from chatapp.porting import downloads, exports, forks
from chatapp.porting.importing import jobs
from chatapp.web.access import Visit, signed_in
from chatapp.web.collections import form, go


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


@form
@signed_in
def data(request: Visit) -> HttpResponse:
    refusal = None
    if request.method == "POST":
        try:
            jobs.add(request.user, request.FILES.getlist("file"))
            return go(request, "data")
        except ChatError as error:
            if request.htmx:
                raise
            refusal = error
    context = _imports(request) | {"refusal": refusal}
    return render(request, "porting/data.html", context, status=refusal.http_status if refusal else 200)


@require_safe
@signed_in
def progress(request: Visit, import_id: UUID) -> HttpResponse:
    """Once it has ended, the whole section is drawn anew."""
    status = jobs.Status.of(jobs.find(request.user, import_id))
    if status.finished_at is None:
        return render(request, "porting/progress.html", {"import": status})
    section = render(request, "porting/imports.html", _imports(request) | {"ended": status})
    return retarget(section, "#imports")


@require_POST
@signed_in
def stop(request: Visit, import_id: UUID) -> HttpResponse:
    jobs.stop(request.user, import_id)
    return go(request, "data")


def _imports(request: Visit) -> dict[str, object]:
    return {"imports": jobs.latest(request.user), "most_bytes": limits.IMPORT_BYTES}


urlpatterns = [
    path("account/data/", data, name="data"),
    path("account/data/imports/<uuid:import_id>/", progress, name="import_progress"),
    path("account/data/imports/<uuid:import_id>/stop/", stop, name="stop_import"),
    path("c/<uuid:conversation_id>/fork/", fork, name="fork"),
    path("c/<uuid:conversation_id>/export/", export, name="export"),
    path("account/data/export/", export_all, name="export_all"),
]
