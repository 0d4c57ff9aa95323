"""A collection's page: its documents with their states, uploads, and search."""

from hashlib import sha256
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from chatapp.core import limits
from chatapp.core.errors import Invalid
from chatapp.knowledge import collections, documents, embedding, reach, search
from chatapp.models import Collection, Document
from chatapp.web.access import Visit, signed_in
from chatapp.web.collections import form, framed

DOCUMENTS_AT_ONCE = 50
HITS = 20


@require_safe
@signed_in
def page(request: Visit, collection_id: UUID) -> HttpResponse:
    return _page(request, collections.find(request.user, collection_id))


@form
@signed_in
def contents(request: Visit, collection_id: UUID) -> HttpResponse:
    """The list, for a page that watches it. A POST adds files."""
    if request.method == "POST":
        return _upload(request, collections.find_to_manage(request.user, collection_id))
    collection = collections.find(request.user, collection_id)
    if not request.htmx:
        return redirect("collection", collection.pk)
    context = _shelf(request, collection)
    if request.GET.get("shown") == context["digest"]:
        return HttpResponse(status=204)
    return render(request, "documents/shelf.html", context)


def _upload(request: Visit, collection: Collection) -> HttpResponse:
    if not (files := request.FILES.getlist("files")):
        raise Invalid("Choose a file first.")
    # Django drops the folders from a file's name.
    folder = request.POST.get("folder", "")
    uploaded = documents.upload(collection, [(f"{folder}/{file.name}".lstrip("/"), file) for file in files])
    notes = {"refused": uploaded.refused, "unchanged": [a.document for a in uploaded.added if not a.changed]}
    if request.htmx:
        return render(request, "documents/notes.html", notes)
    return (
        _page(request, collection, **notes) if any(notes.values()) else redirect("collection", collection.pk)
    )


def _page(request: Visit, collection: Collection, **notes: object) -> HttpResponse:
    context = _shelf(request, collection) | notes
    context |= {"readers": reach.Readers(request.user).of(collection), "limits": limits}
    if query := search.bounded(request.GET.get("q", "")):
        found = search.find_for_view(collection, query, HITS)
        relevant = [hit for hit in found.hits if hit.relevant]
        others = [hit for hit in found.hits if not hit.relevant]
        context |= {"query": query, "relevant": relevant, "others": others, "note": found.note}
    return framed(request, "documents/collection.html", context)


def _shelf(request: Visit, collection: Collection) -> dict[str, Any]:
    states = collections.counts([collection])[collection.pk]
    failed_only = bool(states["failed"]) and request.GET.get("state") == "failed"
    by_name = request.GET.get("order") == "name"
    chosen = collection.documents.order_by(*([] if by_name else ["-updated_at"]), "path")
    if failed_only:
        chosen = chosen.filter(state=Document.State.FAILED)
    rows = Paginator(chosen, DOCUMENTS_AT_ONCE).get_page(request.GET.get("page"))
    note = embedding.lack(collection.tenant_id)
    shown = states, note, [(row.pk, row.state, row.updated_at) for row in rows]
    digest = sha256(ascii(shown).encode()).hexdigest()[:16]
    view = urlencode([("state", "failed")] * failed_only + [("order", "name")] * by_name)
    return {
        "collection": collection,
        "may_manage": collections.may_manage(request.user, collection),
        "states": states,
        "total": sum(states.values()),
        "pending": states["waiting"] + states["reading"] + states["embedding"],
        "rows": rows,
        "failed_only": failed_only,
        "by_name": by_name,
        "view": view,
        "anew": f"{reverse('contents', args=[collection.pk])}?page={rows.number}&shown={digest}&{view}",
        "note": note,
        "digest": digest,
    }
