"""What the bar under a message and the heading's menu ask of the server, beside the socket's requests."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_http_methods, require_safe

from chatapp.agents import queries as agents
from chatapp.conversations import branch, queries, stretches, switching
from chatapp.core.errors import NotFound
from chatapp.models import Message
from chatapp.rendering import turns
from chatapp.runs import branches
from chatapp.web import instructions
from chatapp.web.access import Visit, administers, signed_in


@require_safe
@signed_in
def show(request: Visit, conversation_id: UUID) -> HttpResponse:
    """It redirects, so that a reload does not switch again."""
    message = _named(request, conversation_id)
    if message.status != "queued":
        switching.switch(request.user, message.id)
    return redirect(f"{reverse('conversation', args=[conversation_id])}?message={message.id}")


@require_safe
@signed_in
def later(request: Visit, conversation_id: UUID) -> HttpResponse:
    """The first turns of a gap."""
    first, before = _named(request, conversation_id), _named(request, conversation_id, "before")
    if (found := stretches.take(first, before.id, turns=turns.TURNS_AT_ONCE)) is None:
        raise NotFound(switching.NO_SUCH_MESSAGE)
    context = {"turns": turns.arrange(found[0]), "gap": found[1], "conversation_id": conversation_id}
    return render(request, "chat/turns.html", context | {"is_staff": administers(request)})


@require_safe
@signed_in
def markdown(request: Visit, conversation_id: UUID) -> HttpResponse:
    """Fetched when it is copied, or the page would carry each answer twice."""
    turn = branch.turn_up_to(_named(request, conversation_id).id)
    return HttpResponse(turns.source_text(turn), content_type="text/plain; charset=utf-8")


@require_http_methods(["GET", "HEAD", "POST"])
@signed_in
def regenerate(request: Visit, conversation_id: UUID) -> HttpResponse:
    message = _named(request, conversation_id)
    if request.method == "POST":
        agent, model = request.POST.get("with_agent"), request.POST.get("with_model")
        branches.regenerate(request.user, branches.Again(message_id=message.id, agent=agent, model=model))
        return HttpResponse()
    context = {
        "chosen": queries.settings_of(message.conversation),
        "agents": agents.choices(request.user),
        "models": agents.model_choices(request.user),
    }
    return render(request, "chat/regenerate.html", context)


def _named(request: Visit, conversation_id: UUID, parameter: str = "message") -> Message:
    message = switching.find_message(request.user, request.GET.get(parameter, ""))
    if message.conversation_id != conversation_id:
        raise NotFound(switching.NO_SUCH_MESSAGE)
    return message


urlpatterns = [
    path("c/<uuid:conversation_id>/show/", show, name="show"),
    path("c/<uuid:conversation_id>/later/", later, name="later"),
    path("c/<uuid:conversation_id>/markdown/", markdown, name="markdown"),
    path("c/<uuid:conversation_id>/regenerate/", regenerate, name="regenerate"),
    path("c/<uuid:conversation_id>/instructions/", instructions.own, name="instructions"),
    path("account/instructions/", instructions.standing, name="standing_instructions"),
]
