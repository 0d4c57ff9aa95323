"""One document: its text by lines, its file, and deleting it."""

import io
from uuid import UUID

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe
from django_htmx.http import trigger_client_event

from chatapp.core.errors import Invalid
from chatapp.knowledge import collections, documents, downloads, excerpts
from chatapp.knowledge.excerpts import Place
from chatapp.web.access import Visit, signed_in
from chatapp.web.collections import form, framed

LINES_AT_ONCE = 500
_LINES_ABOVE = 50


@require_safe
@signed_in
def page(request: Visit, document_id: UUID) -> HttpResponse:
    """`line` and `to` mark a passage; `from` and `column` say where a later stretch begins."""
    document = documents.find_readable(request.user, document_id)
    if not document.lines:
        return framed(request, "documents/document.html", {"document": document})
    line = min(_number(request, "line"), document.lines)
    first = min(_number(request, "from"), document.lines) or max(line - _LINES_ABOVE, 1)
    excerpt = excerpts.take(document, Place(first, _number(request, "column") or 1), LINES_AT_ONCE)
    if excerpt.last_line < line:  # The lines above it were long enough to fill the page.
        excerpt = excerpts.take(document, Place(line, 1), LINES_AT_ONCE)
    pages = excerpts.page_starts(document, excerpt)
    marked = range(line, max(line, _number(request, "to")) + 1) if line else range(0)
    texts = enumerate(io.StringIO(excerpt.text, newline="\n"), excerpt.first_line)
    context = {
        "document": document,
        "excerpt": excerpt,
        "line": line,
        "lines": [(n, text.removesuffix("\n"), pages.get(n), n in marked) for n, text in texts],
        "earlier": max(excerpt.first_line - LINES_AT_ONCE, 1) if excerpt.first_line > 1 else None,
    }
    return framed(request, "documents/document.html", context)


@require_safe
@signed_in
def download(request: Visit, document_id: UUID) -> HttpResponseBase:
    document = documents.find_readable(request.user, document_id)
    return downloads.response(document.file, document.path)


@form
@signed_in
def delete(request: Visit, document_id: UUID) -> HttpResponse:
    document = documents.find_readable(request.user, document_id)
    collections.find_to_manage(request.user, document.collection_id)
    if request.method != "POST":
        return render(request, "documents/delete.html", {"document": document})
    documents.remove(document)
    if request.htmx:
        return trigger_client_event(HttpResponse(status=204), "documents-changed")
    return redirect("collection", document.collection_id)


def _number(request: Visit, name: str) -> int:
    """0 if it is not given."""
    given = request.GET.get(name) or "0"
    if not (given.isdecimal() and len(given) < 10):
        raise Invalid(_("%(name)s: give a whole number of up to nine digits.") % {"name": name})
    return int(given)
