"""A conversation's own instructions, and the user's standing ones."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from chatapp.accounts import instructions
from chatapp.agents import queries as agents
from chatapp.conversations import actions, queries
from chatapp.core import limits
from chatapp.core.errors import TooLarge
from chatapp.web.access import Visit, signed_in

_form = require_http_methods(["GET", "HEAD", "POST"])


@_form
@signed_in
def own(request: Visit, conversation_id: UUID) -> HttpResponse:
    conversation = queries.find(request.user, conversation_id)
    if request.method == "POST":
        actions.update(conversation.id, actions.Changes(instructions=_typed(request)))
        return HttpResponse()
    agent = conversation.agent or agents.find(request.user, None)
    context = {"conversation": conversation, "agent": agent, "most": limits.INSTRUCTIONS_CHARS}
    return render(request, "chat/instructions.html", context)


@_form
@signed_in
def standing(request: Visit) -> HttpResponse:
    if request.method != "POST":
        return render(request, "account/instructions.html", {"text": request.user.instructions})
    try:
        instructions.change(request.user, text := _typed(request))
    except TooLarge as error:
        context = {"text": text, "refusal": error.message}
        return render(request, "account/instructions.html", context, status=error.http_status)
    messages.success(request, _("Your instructions are saved."))
    return redirect("standing_instructions")


def _typed(request: Visit) -> str:
    return request.POST.get("instructions", "").replace("\r\n", "\n").strip()
