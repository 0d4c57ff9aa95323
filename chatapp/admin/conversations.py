"""Conversations: found, read and acted on here, but written only by the actions that every door calls."""

from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any
from uuid import UUID

from django.contrib import admin, messages
from django.contrib.admin.utils import unquote
from django.core.exceptions import PermissionDenied
from django.core.handlers.asgi import ASGIRequest
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.http import content_disposition_header
from unfold.decorators import display

from chatapp.admin.base import ConsoleAdmin
from chatapp.admin.conversation_filters import ActivityFilter, AgentFilter, RunFilter
from chatapp.admin.transcript import Transcript
from chatapp.conversations import actions as conversations
from chatapp.conversations import export, queries
from chatapp.core.errors import NotFound
from chatapp.models import Agent, Conversation, Message, Run
from chatapp.models.transactions import borrow
from chatapp.runs import actions as runs

Rows = QuerySet[Conversation]
_COLOURS = {
    "completed": "success",
    "failed": "danger",
    "running": "info",
    "queued": "info",
    "waiting": "warning",
}


class ConversationAdmin(ConsoleAdmin[Conversation]):
    superuser_path = "user__is_superuser"
    list_display = ["name", "user", "tenant", "agent_name", "last_run", "shelf", "last_activity"]
    list_select_related = ["user", "tenant", "agent"]
    list_filter = [AgentFilter, RunFilter, "archived", ActivityFilter, "tenant"]
    search_fields = ["title", "user__username", "user__external_id"]
    search_help_text = "Title, text, user or ID"
    ordering = ["-updated_at"]
    actions = ["stop", "archive", "unarchive", "export"]

    @admin.display(description="title", ordering="title")
    def name(self, conversation: Conversation) -> str:
        return str(conversation)

    @admin.display(description="agent")
    def agent_name(self, conversation: Conversation) -> str:
        return conversation.agent.name if conversation.agent else Agent.DEFAULT

    @display(label=_COLOURS)  # type: ignore[untyped-decorator]
    def last_run(self, conversation: Any) -> Any:
        return conversation.run_status

    @admin.display(description="archived", ordering="archived")
    def shelf(self, conversation: Conversation) -> str:
        return "Archived" if conversation.archived else ""

    @admin.display(ordering="updated_at")
    def last_activity(self, conversation: Conversation) -> datetime:
        return conversation.updated_at

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Conversation | None = None) -> bool:
        return False

    def get_queryset(self, request: HttpRequest) -> Rows:
        own = Run.objects.filter(conversation=OuterRef("pk"), parent=None)
        current = own.order_by(F("finished_seq").desc(nulls_first=True), "seq").values("status")[:1]
        rows = super().get_queryset(request).defer("instructions")
        return rows.annotate(run_status=Subquery(current))

    def matching(self, phrase: str) -> Q:
        said = Message.objects.filter(queries.holds("content", phrase), conversation=OuterRef("pk"))
        found = super().matching(phrase) | queries.holds("title", phrase) | Q(Exists(said))
        with suppress(ValueError):
            found |= Q(pk=UUID(phrase))
        return found

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        if request.method == "POST":
            raise PermissionDenied
        if (conversation := self.get_object(request, unquote(object_id))) is None:
            raise Http404
        try:
            transcript = Transcript.of(conversation, before=request.GET.get("before"))
        except NotFound:
            raise Http404 from None
        context = {
            "title": str(conversation),
            "opts": self.opts,
            "original": conversation,
            "page": transcript,
        }
        return TemplateResponse(
            request, "admin/chatapp/conversation/page.html", self.admin_site.each_context(request) | context
        )

    @admin.action(description="Stop selected conversations")
    def stop(self, request: HttpRequest, queryset: Rows) -> None:
        stopped = 0
        unfinished = Run.objects.filter(conversation=OuterRef("pk"), finished_seq=None)
        for conversation in queryset.filter(Exists(unfinished)):
            with suppress(NotFound):
                if runs.stop_all(conversation.pk):
                    self.log_change(request, conversation, "Stopped.")
                    stopped += 1
        messages.success(request, f"Stopped {self.counted(stopped)}." if stopped else "Nothing was running.")

    @admin.action(description="Archive selected conversations")
    def archive(self, request: HttpRequest, queryset: Rows) -> None:
        self._set_archived(request, queryset, True, "Archived")

    @admin.action(description="Unarchive selected conversations")
    def unarchive(self, request: HttpRequest, queryset: Rows) -> None:
        self._set_archived(request, queryset, False, "Unarchived")

    def _set_archived(self, request: HttpRequest, rows: Rows, archived: bool, done: str) -> None:
        changed = 0
        for conversation in rows.exclude(archived=archived):
            with suppress(NotFound):
                conversations.update(conversation.pk, conversations.Changes(archived=archived))
                self.log_change(request, conversation, f"{done}.")
                changed += 1
        messages.success(request, f"{done} {self.counted(changed)}.")

    @admin.action(description="Export selected conversations as JSON")
    def export(self, request: HttpRequest, queryset: Rows) -> StreamingHttpResponse:
        pieces = export.pieces(list(queryset.values_list("pk", flat=True)))
        name = f"conversations-{timezone.now():%Y%m%d-%H%M%S}.json"
        return StreamingHttpResponse(
            # Django reads the whole of an iterator of the wrong kind before it sends a byte.
            _in_threads(pieces) if isinstance(request, ASGIRequest) else pieces,
            content_type="application/json",
            headers={"Content-Disposition": content_disposition_header(True, name)},
        )

    def also_deleted(self, rows: Rows) -> dict[str, int]:
        return contents(rows)

    def delete_queryset(self, request: HttpRequest, queryset: Rows) -> None:
        delete(queryset)


def contents(rows: Rows) -> dict[str, int]:
    return {
        "messages": Message.objects.filter(conversation__in=rows).count(),
        "runs": Run.objects.filter(conversation__in=rows).count(),
    }


def delete(rows: Rows) -> None:
    """A transaction each, so that other people's answers go on meanwhile."""
    for conversation in rows:
        with suppress(NotFound):
            runs.delete_conversation(conversation.pk)


async def _in_threads(pieces: Iterator[str]) -> AsyncIterator[str]:
    while piece := await borrow(lambda: next(pieces, "")):
        yield piece
