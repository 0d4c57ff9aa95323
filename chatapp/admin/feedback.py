"""What users said of answers. Staff read it; only its author changes it."""

from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.db.models.functions import Left
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from unfold.decorators import display

from chatapp import audit
from chatapp.admin.base import ConsoleAdmin
from chatapp.admin.conversation_filters import AgentFilter, ChoiceFilter
from chatapp.admin.conversation_pages import link_to
from chatapp.admin.evaluation.making import MakesCases
from chatapp.admin.rights import viewer
from chatapp.admin.transcript_export import TranscriptExport
from chatapp.conversations import branch
from chatapp.core.text import shorten
from chatapp.models import Feedback, User

_GIST_CHARS = 160


class CategoryFilter(ChoiceFilter):
    title = parameter_name = "category"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
        return Feedback.Category.choices

    def narrow(self, rows: Any, value: str) -> Any:
        return rows.filter(categories__contains=value)  # No name is part of another.


class CommentFilter(ChoiceFilter):
    title = "comment"
    parameter_name = "commented"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "With one"), ("no", "Without")]

    def narrow(self, rows: Any, value: str) -> Any:
        return rows.exclude(comment="") if value == "yes" else rows.filter(comment="")


class AnswererFilter(AgentFilter):
    def narrow(self, rows: Any, value: str) -> Any:
        return rows.filter(message__run__agent_name=value)


class AgeFilter(ChoiceFilter):
    title = "time"
    parameter_name = "days"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("1", "Past 24 hours"), ("7", "Past 7 days"), ("30", "Past 30 days")]

    def narrow(self, rows: Any, value: str) -> Any:
        return rows.filter(updated_at__gte=timezone.now() - timedelta(days=int(value)))


class FeedbackAdmin(TranscriptExport, MakesCases[Feedback], ConsoleAdmin[Feedback]):
    tenant_path = "conversation__tenant"
    superuser_path = "conversation__user__is_superuser"
    superuser_only = ["conversation__tenant"]
    roles = (User.Role.ADMINISTRATOR, User.Role.SUPPORT)
    fixed = []
    list_display = ["verdict", "reasons", "said", "answer", "answerer", "conversation__tenant", "updated_at"]
    list_select_related = ["conversation__tenant", "conversation__user", "message__run"]
    list_filter = ["rating", CategoryFilter, CommentFilter, AnswererFilter, AgeFilter, "conversation__tenant"]
    search_fields = ["comment", "conversation__title", "conversation__user__username"]
    ordering = ["-updated_at"]
    fields = [
        "rating",
        "reasons",
        "comment",
        "place",
        "asked",
        "answered",
        "answerer",
        "updated_at",
        "next_step",
    ]
    actions = ["make_case", "export_lines"]

    @display(description="rating", ordering="rating", label={"Good": "success", "Bad": "danger"})  # type: ignore[untyped-decorator]
    def verdict(self, feedback: Feedback) -> str:
        return feedback.get_rating_display()

    @admin.display(description="categories")
    def reasons(self, feedback: Feedback) -> str:
        return ", ".join(str(Feedback.Category(name).label) for name in feedback.categories.split()) or "–"

    @admin.display(description="comment")
    def said(self, feedback: Feedback) -> str:
        return shorten(feedback.comment, _GIST_CHARS) or "–"

    @admin.display(description="conversation")
    def place(self, feedback: Feedback) -> str:
        conversation = feedback.conversation
        link = '<a class="link" href="{}">{}</a> ({})'
        return format_html(link, link_to(conversation.pk, feedback.pk), conversation, conversation.user)

    def answer(self, feedback: Any) -> str:
        return format_html("{}<br>{}", self.place(feedback), shorten(feedback.gist, _GIST_CHARS))

    @admin.display(description="question")
    def asked(self, feedback: Feedback) -> str:
        first = branch.turn_up_to(feedback.pk)[0]
        return first.content if first.is_question else "–"

    @admin.display(description="answer")
    def answered(self, feedback: Feedback) -> str:
        return feedback.message.content

    @admin.display(description="answered by")
    def answerer(self, feedback: Feedback) -> str:
        run = feedback.message.run
        names = [run.agent_name, run.fallback_name or run.model_name] if run else []
        if not (run and (by := " · ".join(filter(None, names)))):
            return "–"
        url = reverse("admin:chatapp_conversation_run", args=[feedback.conversation_id, run.pk])
        return format_html('{}<br><a class="link" href="{}">Inspect the run</a>', by, url)

    def next_step(self, feedback: Feedback) -> str:
        query = urlencode({"conversation": feedback.conversation_id, "message": feedback.pk})
        link = '<a class="link" href="{}?{}">Make a test case</a>'
        return format_html(link, reverse("admin:chatapp_case_add"), query)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Feedback]:
        kept = Q(conversation__deleted_at=None) | Q(conversation__tenant__legal_hold=True)
        rows = super().get_queryset(request).filter(kept)
        gist = Left("message__content", 2 * _GIST_CHARS)
        return rows.annotate(gist=gist).defer("message__content", "message__thinking")

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        """It shows a whole turn, which is a reading of the transcript."""
        response = super().change_view(request, object_id, *args, **kwargs)
        if shown := (getattr(response, "context_data", None) or {}).get("original"):
            audit.record(viewer(request), "conversation.read", shown.conversation, message=shown.pk)
        return response

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Feedback | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Feedback | None = None) -> bool:
        return False
