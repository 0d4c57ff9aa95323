"""The chat page and the partials that it fetches."""

from contextlib import suppress
from hashlib import sha256
from typing import Any
from uuid import UUID

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_noop
from django.views.decorators.http import require_http_methods, require_safe

from chatapp import service
from chatapp.agents import audience, chat_models, readiness
from chatapp.agents import queries as agents
from chatapp.conversations import queries, snapshots, stretches, switching
from chatapp.conversations.snapshots import Snapshot
from chatapp.core.errors import Invalid, NotFound, RateLimited, TooLarge
from chatapp.core.text import clean
from chatapp.models import Agent, Conversation, Provider
from chatapp.providers.builtin import Status
from chatapp.rendering import turns
from chatapp.runs import actions
from chatapp.web import sidebar
from chatapp.web.access import Visit, administers, signed_in

_OFF = Status("failed", reason=gettext_noop("None is configured, and the built-in one is off."))


@require_http_methods(["GET", "HEAD", "POST"])
@signed_in
def page(request: Visit, conversation_id: UUID | None = None) -> HttpResponse:
    """The form posts here only when the page's scripts are not running."""
    conversation = queries.find(request.user, conversation_id) if conversation_id else None
    if request.method != "POST":
        return render(request, "chat/page.html", _page(request, conversation))
    content = request.POST.get("content", "").replace("\r\n", "\n")
    question = actions.Question(
        content=content,
        conversation_id=conversation_id,
        agent=request.POST.get("agent"),
        model=request.POST.get("model"),
    )
    try:
        return redirect("conversation", actions.send(request.user, question).conversation_id)
    except (Invalid, TooLarge, RateLimited) as error:
        context = _page(request, conversation) | {"draft": content, "refusal": error.message}
        return render(request, "chat/page.html", context, status=error.http_status)


@require_safe
@signed_in
def older(request: Visit, conversation_id: UUID) -> HttpResponse:
    queries.find(request.user, conversation_id)
    snapshot = snapshots.take(
        conversation_id, before=request.GET.get("before", ""), turns=turns.TURNS_AT_ONCE
    )
    context = {
        "turns": turns.arrange(snapshot),
        "before": snapshot.before,
        "conversation_id": conversation_id,
    }
    return render(request, "chat/turns.html", context | {"is_staff": administers(request)})


@require_safe
@signed_in
def empty(request: Visit) -> HttpResponse:
    """The empty state, for another agent."""
    agent = _chosen_agent(request)
    context = {"agent": agent, "lacking": _lacking(request, agent), "is_staff": administers(request)}
    return render(request, "chat/empty.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
@signed_in
def model(request: Visit) -> HttpResponse:
    """Which model will answer, and how far it is with starting. A POST has a failed start tried again."""
    wanted = request.GET.get("conversation")
    conversation = queries.find(request.user, wanted) if wanted else None
    if request.method == "POST":
        service.restart_builtin()
    context = _model(request, _chosen_agent(request), conversation)
    if request.GET.get("shown") == context["model_digest"]:
        return HttpResponse(status=204)  # A swap would take the focus off its buttons.
    return render(request, "chat/model.html", context)


def _page(request: Visit, conversation: Conversation | None) -> dict[str, Any]:
    choices = agents.choices(request.user)
    context: dict[str, Any] = {"agents": choices, **sidebar.context(request)}
    name, model_name = request.GET.get("agent"), request.GET.get("model")
    if conversation:
        snapshot = snapshots.take(conversation.id, turns=turns.TURNS_AT_ONCE)
        name, model_name = snapshot.agent, snapshot.model
        context |= {
            "conversation": snapshot,
            "current": snapshot.id,
            "turns": turns.arrange(snapshot),
            "before": snapshot.before,
            "waiting": turns.waiting(snapshot),
            "active_run": turns.active_run(snapshot),
        }
        if stretch := _stretch(request, snapshot):
            context |= {"stretch": stretch, "before": None}
    context |= {"models": agents.model_choices(request.user), "chosen_model": model_name}
    if not choices:
        return context | {"conversation_id": conversation.id if conversation else ""}
    agent = next((agent for agent in choices if agent.name == name), choices[0])
    if not context.get("turns"):
        context["lacking"] = _lacking(request, agent)
    return context | _model(request, agent, conversation)


def _lacking(request: Visit, agent: Agent) -> list[str]:
    """It names collections and tools, which are none of a guest's business."""
    return [] if request.user.is_guest else readiness.lacking(agent)


def _stretch(request: Visit, latest: Snapshot) -> dict[str, Any] | None:
    """The turns around the message that the address names, if that is older than the latest."""
    if "message" not in request.GET or latest.before is None:
        return None
    half = turns.TURNS_AT_ONCE // 2
    with suppress(NotFound):
        message = switching.find_message(request.user, request.GET["message"])
        if found := stretches.take(message, latest.before, turns=half, earlier=half):
            return {"turns": turns.arrange(found[0]), "before": found[0].before, "gap": found[1]}
    return None


def _chosen_model(request: Visit, conversation: Conversation | None) -> int | None:
    """The picker's, which the conversation learns of only with its next message."""
    if (name := request.GET.get("model")) is None:
        return conversation.model_id if conversation else None
    with suppress(NotFound):
        return agents.find_model(request.user, clean(name)).pk
    return None


def _model(request: Visit, agent: Agent, conversation: Conversation | None) -> dict[str, Any]:
    chosen_id = _chosen_model(request, conversation)
    answering = chat_models.resolve(request.user.tenant_id, chosen_id or agent.model_id)
    sees = (
        audience.of(agent, chosen_id).sees
        if agent.kind == Agent.Kind.COUNCIL
        else chat_models.sees(answering)
    )
    is_off = settings.LOCAL_MODEL == "off"
    builtin = None
    if answering.provider.kind == Provider.Kind.BUILT_IN:
        builtin = _OFF if is_off else service.builtin_status()
    return {
        "agent": agent,
        "conversation_id": conversation.id if conversation else "",
        "model": answering,
        "sees": sees,
        "builtin": builtin,
        "builtin_is_off": is_off,
        "model_digest": sha256(ascii((agent.name, answering.name, sees, builtin)).encode()).hexdigest()[:16],
        "is_staff": administers(request),
    }


def _chosen_agent(request: Visit) -> Agent:
    if name := clean(request.GET.get("agent", "")):
        return agents.find(request.user, name)
    if not (choices := agents.choices(request.user)):
        raise NotFound(gettext_noop("No agent is open to you."))
    return choices[0]
