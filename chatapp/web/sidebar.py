"""The list of conversations, its folders, and the dialogs that change a conversation."""

from typing import get_args
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path, reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect

from chatapp.conversations import actions, folders, listing, queries
from chatapp.core import limits
from chatapp.core.errors import Invalid
from chatapp.models import Folder
from chatapp.models.transactions import writing
from chatapp.runs import approvals, tidying
from chatapp.web import shelves
from chatapp.web.access import Visit, signed_in

_dialog = require_http_methods(["GET", "HEAD", "POST"])
_ACTIONS: dict[str, tidying.Action] = {action: action for action in get_args(tidying.Action)}
_NOTICE = "sidebar_notice"


def context(request: Visit) -> dict[str, object]:
    """For a page that has the sidebar."""
    return {
        "shelves": shelves.of_listing(listing.take(request.user)),
        "done": request.session.pop(_NOTICE, None),
    }


@require_safe
@signed_in
def redraw(request: Visit) -> HttpResponse:
    """For a page that has no socket."""
    drawn = shelves.of_listing(listing.take(request.user))
    if request.GET.get("digest") == drawn["digest"]:
        return HttpResponse(status=204)
    return render(request, "sidebar/shelves.html", {"shelves": drawn})


@require_safe
@signed_in
def more(request: Visit, shelf: str) -> HttpResponse:
    cursor = request.GET.get("cursor")
    page = shelves.of_page(shelf, listing.shelf(request.user, shelf, cursor), request.user.time_zone, cursor)
    return render(request, "sidebar/lines.html", {"page": page})


@require_POST
@signed_in
def change(request: Visit) -> HttpResponse:
    """The answer only says what was done. Every tab, this one too, gets the rest from the list's feed."""
    ids, folder = request.POST.getlist("id"), request.POST.get("folder") or None
    if (action := _ACTIONS.get(request.POST.get("action", ""))) is None:
        raise Invalid(_("There is no such action."))
    with writing():
        if action == "move" and (name := request.POST.get("name", "")).strip():
            folder = str(folders.create(request.user, name).id)
        count = tidying.apply(request.user, action, ids, folder)
    done = {"action": action, "ids": ids, "count": count, "minutes": tidying.UNDO.seconds // 60}
    if action == "delete" and (shown := [id for id in ids if id in (request.htmx.current_url or "")]):
        request.session[_NOTICE] = done | {"was_open": shown[0]}
        return HttpResponseClientRedirect("/")
    if action == "restore" and (reopen := request.POST.get("reopen")):
        return HttpResponseClientRedirect(
            reverse("conversation", args=[queries.find(request.user, reopen).id])
        )
    return _changed(render(request, "sidebar/notice.html", {"done": done}))


@require_POST
@signed_in
def move(request: Visit) -> HttpResponse:
    """Only the dialog. A POST, because many IDs would not fit an address."""
    chosen = {"ids": request.POST.getlist("id"), "folders": folders.of(request.user)}
    return render(request, "sidebar/move.html", chosen | {"most": Folder.NAME_CHARS})


@_dialog
@signed_in
def rename(request: Visit) -> HttpResponse:
    conversation = queries.find(request.user, (request.POST or request.GET).get("id", ""))
    if request.method != "POST":
        return render(
            request, "sidebar/rename.html", {"conversation": conversation, "most": limits.TITLE_CHARS}
        )
    if not (title := request.POST.get("title", "").strip()):
        raise Invalid(_("A name cannot be empty."))
    actions.update(conversation.id, actions.Changes(title=title))
    return _changed(HttpResponse())


@_dialog
@signed_in
def folder(request: Visit, folder_id: UUID | None = None) -> HttpResponse:
    """Without an ID, a new one."""
    user, name = request.user, request.POST.get("name", "")
    if request.method != "POST":
        found = folders.find(user, folder_id) if folder_id else None
        return render(request, "sidebar/folder.html", {"folder": found, "most": Folder.NAME_CHARS})
    if folder_id is None:
        folders.create(user, name)
    elif "delete" in request.POST:
        folders.delete(user, folder_id)
    else:
        folders.rename(user, folder_id, name)
    return _changed(HttpResponse())


@_dialog
@signed_in
def clear(request: Visit, conversation_id: UUID) -> HttpResponse:
    conversation = queries.find(request.user, conversation_id)
    if request.method != "POST":
        return render(request, "chat/clear.html", {"conversation": conversation})
    actions.clear_history(conversation.id)
    return HttpResponse()


@_dialog
@signed_in
def trusted(request: Visit, conversation_id: UUID) -> HttpResponse:
    conversation = queries.find(request.user, conversation_id)
    if request.method != "POST":
        return render(request, "chat/trusted.html", {"conversation": conversation})
    approvals.change_settings(conversation.id, actions.Changes(always_approved=[]))
    return HttpResponse()


def _changed(response: HttpResponse) -> HttpResponse:
    response["HX-Trigger"] = "sidebar:changed"
    return response


urlpatterns = [
    path("sidebar/", redraw, name="sidebar"),
    path("sidebar/change/", change, name="tidy"),
    path("sidebar/move/", move, name="move"),
    path("sidebar/rename/", rename, name="rename"),
    path("sidebar/folders/", folder, name="new_folder"),
    path("sidebar/folders/<uuid:folder_id>/", folder, name="folder"),
    path("sidebar/shelves/<shelf>/", more, name="more"),
]
