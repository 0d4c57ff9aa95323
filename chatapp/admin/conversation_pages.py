"""A conversation's own pages: the transcript, a run, what a model was sent, and redaction."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.contrib.admin.utils import unquote
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import path, reverse
from django.views.decorators.http import require_safe

from chatapp import audit
from chatapp.accounts import holds
from chatapp.admin import redacting
from chatapp.admin.base import ConsoleAdmin
from chatapp.admin.rights import viewer
from chatapp.admin.timeline import Timeline
from chatapp.admin.transcript import Transcript, find_message
from chatapp.conversations import sent, tickets
from chatapp.core.errors import ChatError, NotFound
from chatapp.core.text import counted
from chatapp.models import AgentVersion, Conversation, Message
from chatapp.runs import redaction


def link_to(conversation_id: UUID, message_id: UUID) -> str:
    """To the transcript at that message, on whichever branch it is."""
    page = reverse("admin:chatapp_conversation_change", args=[conversation_id])
    return f"{page}?message={message_id}#m-{message_id}"


class ConversationPages(ConsoleAdmin[Conversation]):
    def get_urls(self) -> list[Any]:
        own: list[tuple[str, Callable[..., HttpResponse], str]] = [
            ("runs/<uuid:run_id>/", require_safe(self.run_view), "run"),
            ("requests/<uuid:key>/", require_safe(self.request_view), "request"),
            ("redact/", self.redact_view, "redact"),
        ]
        guarded = self.admin_site.admin_view
        return [
            *(
                path(f"<uuid:pk>/{end}", guarded(view), name=f"chatapp_conversation_{name}")
                for end, view, name in own
            ),
            *super().get_urls(),
        ]

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        if request.method == "POST":
            raise PermissionDenied
        conversation = self._find(request, unquote(object_id))
        try:
            page = Transcript.of(
                conversation, before=request.GET.get("before"), around=request.GET.get("message")
            )
        except NotFound:
            raise Http404 from None
        audit.record(viewer(request), "conversation.read", conversation)
        context = {
            "title": str(conversation),
            "page": page,
            "ratings": page.snapshot.feedback,
            "read_only": True,
        }
        if page.is_latest and not conversation.deleted_at:
            context["ticket"] = tickets.issue(viewer(request), conversation.pk)
        return self._page(request, conversation, "page", context)

    def run_view(self, request: HttpRequest, pk: UUID, run_id: UUID) -> HttpResponse:
        conversation = self._find(request, str(pk))
        run = get_object_or_404(conversation.runs, pk=run_id)
        if run.root_id:
            return redirect(
                f"{reverse('admin:chatapp_conversation_run', args=[pk, run.root_id])}#run-{run.pk}"
            )
        audit.record(viewer(request), "run.inspected", conversation, run=run.pk)
        answer = run.messages.filter(role=Message.Role.ASSISTANT).order_by("seq").last()
        context = {
            "title": f"Run of {run.agent_name or 'an agent'}",
            "timeline": Timeline.of(run),
            "run": run,
            "answer": answer,
            "back": link_to(pk, answer.pk if answer else run.question_id),
            "manages_agents": self.admin_site.get_model_admin(AgentVersion).has_view_permission(request),
            "kept_days": sent.KEEP.days,
        }
        return self._page(request, conversation, "run", context)

    def request_view(self, request: HttpRequest, pk: UUID, key: UUID) -> HttpResponse:
        conversation = self._find(request, str(pk))
        if (found := sent.read(pk, key)) is None:
            raise Http404
        audit.record(viewer(request), "request.read", conversation, run=found.row.run_id, call=key)
        return self._page(
            request, conversation, "request", {"title": "What the model was sent", "sent": found}
        )

    def redact_view(self, request: HttpRequest, pk: UUID) -> HttpResponse:
        conversation = self._find(request, str(pk))
        if not self.manages(request):
            raise PermissionDenied
        try:
            message = find_message(conversation, request.GET.get("message", ""))
        except NotFound:
            raise Http404 from None
        offered, among = redacting.turn_of(message), Conversation.with_deleted.overseen_by(viewer(request))
        form = redacting.RedactionForm(request.POST if request.method == "POST" else None, offered)
        if form.is_valid():
            try:
                self._redact(request, list(map(UUID, form.cleaned_data["messages"])), among)
                return redirect(link_to(pk, message.pk))
            except ChatError as error:
                form.add_error(None, error.message)
        audit.record(viewer(request), "conversation.read", conversation)
        context = {
            "title": "Redact messages",
            "form": form,
            "offered": offered,
            "ticked": request.POST.getlist("messages") if form.is_bound else [request.GET["message"]],
            "copies": len(redaction.family([row.pk for row in offered], among)) - 1,
            "held": holds.applies_to(conversation.tenant_id) and holds.HELD,
            "back": link_to(pk, message.pk),
        }
        return self._page(request, conversation, "redact", context)

    def _redact(self, request: HttpRequest, ids: list[UUID], among: QuerySet[Conversation]) -> None:
        def record(done: redaction.Done) -> None:
            counts = {"messages": done.messages, "attachments": done.attachments}
            audit.record(
                viewer(request), "message.redacted", done.conversation, tenant_id=None, chosen=ids, **counts
            )

        reached = redaction.redact(ids, among, record)
        count = sum(done.messages for done in reached)
        what = counted(count, "message")
        messages.success(request, f"Redacted {what} in {self.counted(len(reached))}.")

    def _find(self, request: HttpRequest, object_id: str) -> Conversation:
        if not self.has_view_permission(request):
            raise PermissionDenied
        if (conversation := self.get_object(request, object_id)) is None:
            raise Http404
        return conversation

    def _page(
        self, request: HttpRequest, conversation: Conversation, name: str, context: Any
    ) -> HttpResponse:
        shared = {"opts": self.opts, "original": conversation, "conversation_id": conversation.pk}
        shared |= self.admin_site.each_context(request)
        return TemplateResponse(request, f"admin/chatapp/conversation/{name}.html", shared | context)
