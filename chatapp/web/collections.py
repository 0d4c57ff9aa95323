"""The Documents page: the collections that a user may read, and the forms that change one."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe
from django_htmx.http import HttpResponseClientRedirect

from chatapp.core.errors import Invalid, TooLarge
from chatapp.knowledge import collections, reach
from chatapp.web import sidebar
from chatapp.web.access import Visit, administers, signed_in

form = require_http_methods(["GET", "HEAD", "POST"])


def framed(request: Visit, template: str, context: dict[str, Any]) -> HttpResponse:
    """A page beside the chat's sidebar."""
    frame = {**sidebar.context(request), "is_staff": administers(request)}
    return render(request, template, context | frame | {"in_documents": True})


def go(request: Visit, *to: Any) -> HttpResponse:
    """On from a form, be it a dialog or a page."""
    response = redirect(*to)
    return HttpResponseClientRedirect(response.url) if request.htmx else response


@require_safe
@signed_in
def index(request: Visit) -> HttpResponse:
    listed = list(collections.listed(request.user))
    counts, readers = collections.counts(listed), reach.Readers(request.user)
    own: list[dict[str, Any]] = []
    shared: list[dict[str, Any]] = []
    for each in listed:
        states = counts[each.pk]
        card = {"collection": each, "states": states, "total": sum(states.values())}
        (own if each.owner_id else shared).append(card | {"readers": readers.of(each)})
    return framed(request, "documents/index.html", {"own": own, "shared": shared, "readers": readers.of_own})


@form
@signed_in
def edit(request: Visit, collection_id: UUID | None = None) -> HttpResponse:
    """Without an ID, a new one of the user's own."""
    user = request.user
    collection = collections.find_to_manage(user, collection_id) if collection_id else None
    context = {"collection": collection, "most": collections.DESCRIPTION_CHARS}
    if request.method != "POST":
        return render(request, "documents/edit.html", context | {"fields": collection})
    name, description = request.POST.get("name", "").strip(), request.POST.get("description", "")
    try:
        if collection:
            collections.update(collection, name=name, description=description)
        else:
            collection = collections.create(user.tenant_id, name, owner=user, description=description)
    except (Invalid, TooLarge) as error:
        status = 200 if request.htmx else error.http_status  # htmx shows nothing else.
        again = {"fields": request.POST, "refusal": error.message}
        return render(request, "documents/edit.html", context | again, status=status)
    return go(request, "collection", collection.pk)


@form
@signed_in
def delete(request: Visit, collection_id: UUID) -> HttpResponse:
    collection = collections.find_to_manage(request.user, collection_id)
    if request.method != "POST":
        context = {"collection": collection, "total": collection.documents.count()}
        return render(request, "documents/delete_collection.html", context)
    collections.delete(collection)
    return go(request, "collections")
