"""The list of conversations, and the dialogs that change one."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe
from django_htmx.http import HttpResponseClientRedirect

from chatapp.conversations import actions, queries
from chatapp.core import limits
from chatapp.core.errors import Invalid
from chatapp.models import Conversation
from chatapp.runs import actions as runs
from chatapp.runs import approvals
from chatapp.web.access import Visit, signed_in

_dialog = require_http_methods(["GET", "HEAD", "POST"])


@require_safe
@signed_in
def more(request: Visit) -> HttpResponse:
    listing = queries.recent(request.user, cursor=request.GET.get("cursor"))
    return render(request, "chat/listing.html", {"listing": listing})


@_dialog
@signed_in
def rename(request: Visit, conversation_id: UUID) -> HttpResponse:
    conversation = queries.find(request.user, conversation_id)
    if request.method != "POST":
        return render(request, "chat/rename.html", {"conversation": conversation, "most": limits.TITLE_CHARS})
    if not (title := request.POST.get("title", "").strip()):
        raise Invalid("A name cannot be empty.")
    actions.update(conversation.id, actions.Changes(title=title))
    conversation.refresh_from_db()
    current = conversation.id if _is_open(request, conversation) else None
    return render(request, "chat/listed.html", {"item": conversation, "current": current})


@_dialog
@signed_in
def delete(request: Visit, conversation_id: UUID) -> HttpResponse:
    conversation = queries.find(request.user, conversation_id)
    if request.method != "POST":
        return render(request, "chat/delete.html", {"conversation": conversation})
    runs.delete_conversation(conversation.id)
    if not request.htmx:
        return redirect("new")
    return HttpResponseClientRedirect("/") if _is_open(request, conversation) else HttpResponse()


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


def _is_open(request: Visit, conversation: Conversation) -> bool:
    return str(conversation.id) in (request.htmx.current_url or "")
