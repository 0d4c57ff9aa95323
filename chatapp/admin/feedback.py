"""What users said of answers. Staff read it; only its author changes it."""

from datetime import timedelta
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.db.models.functions import Left
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from unfold.decorators import display

from chatapp.admin.base import ConsoleAdmin
from chatapp.admin.conversation_filters import AgentFilter, ChoiceFilter
from chatapp.conversations import branch
from chatapp.core.text import shorten
from chatapp.models import Conversation, Feedback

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


class FeedbackAdmin(ConsoleAdmin[Feedback]):
    tenant_path = "conversation__tenant"
    superuser_path = "conversation__user__is_superuser"
    superuser_only = ["conversation__tenant"]
    fixed = []
    list_display = ["verdict", "reasons", "said", "answer", "answerer", "conversation__tenant", "updated_at"]
    list_select_related = ["conversation__tenant", "conversation__user", "message__run"]
    list_filter = ["rating", CategoryFilter, CommentFilter, AnswererFilter, AgeFilter, "conversation__tenant"]
    search_fields = ["comment", "conversation__title", "conversation__user__username"]
    ordering = ["-updated_at"]
    fields = ["rating", "reasons", "comment", "place", "asked", "answered", "answerer", "updated_at"]
    actions = []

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
        url = reverse("admin:chatapp_conversation_change", args=[conversation.pk])
        link = '<a class="text-link" href="{}#m-{}">{}</a> ({})'
        return format_html(link, url, feedback.pk, conversation, conversation.user)

    def answer(self, feedback: Any) -> str:
        return format_html("{}<br>{}", self.place(feedback), shorten(feedback.gist, _GIST_CHARS))

    @admin.display(description="question")
    def asked(self, feedback: Feedback) -> str:
        first = branch.turn_up_to(feedback.pk)[0]
        return first.content if first.is_question else "–"

    @admin.display(description="answer")
    def answered(self, feedback: Feedback) -> str:
        """The transcript shows only the current branch, and a bad answer has often been regenerated."""
        return feedback.message.content

    @admin.display(description="answered by")
    def answerer(self, feedback: Feedback) -> str:
        run = feedback.message.run
        names = [run.agent_name, run.fallback_name or run.model_name] if run else []
        return " · ".join(filter(None, names)) or "–"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Feedback]:
        rows = super().get_queryset(request).filter(conversation__in=Conversation.objects.all())
        gist = Left("message__content", 2 * _GIST_CHARS)
        return rows.annotate(gist=gist).defer("message__content", "message__thinking")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Feedback | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Feedback | None = None) -> bool:
        return False
