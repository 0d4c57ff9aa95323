"""Conversations: found, read and acted on here, but written only by the actions that every door calls."""

from contextlib import suppress
from datetime import datetime
from typing import Any
from uuid import UUID

from django.contrib import admin, messages
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Length
from django.http import HttpRequest
from django.utils.html import format_html, format_html_join
from django.utils.http import urlencode
from unfold.decorators import display

from chatapp.accounts import holds
from chatapp.admin import conversation_filters as filters
from chatapp.admin.conversation_actions import ConversationActions
from chatapp.admin.conversation_pages import ConversationPages
from chatapp.admin.evaluation.making import MakesCases
from chatapp.admin.rights import viewer
from chatapp.admin.transcript_export import TranscriptExport
from chatapp.conversations.search import staff as search
from chatapp.core import limits
from chatapp.core.errors import NotFound
from chatapp.core.text import shorten
from chatapp.models import Agent, Attachment, Conversation, Feedback, Message, Run, Share, Tenant, User
from chatapp.runs import actions as runs

Rows = QuerySet[Conversation]
USERS_FOUND = 20
_NOTE_CHARS = 120
_COLOURS = {
    "completed": "success",
    "failed": "danger",
    "running": "info",
    "queued": "info",
    "waiting": "warning",
}


class ConversationAdmin(TranscriptExport, MakesCases[Conversation], ConversationActions, ConversationPages):
    roles = (User.Role.ADMINISTRATOR, User.Role.SUPPORT)
    list_display = ["name", "owner", "tenant", "agent_name", "last_run", "marks", "last_activity"]
    list_select_related = ["user", "tenant", "agent"]
    list_filter = [*filters.ALL, "archived", "tenant"]
    search_fields = ["title"]
    search_help_text = "Words, a user or an ID"
    ordering = ["-updated_at"]
    actions = [
        "stop",
        "archive",
        "unarchive",
        "lock",
        "unlock",
        "flag",
        "unflag",
        "reassign",
        "export",
        "export_lines",
        "make_case",
    ]

    class Media:
        css = {"all": ["chatapp/css/oversight.css"]}

    @admin.display(description="title")
    def name(self, conversation: Conversation) -> str:
        return str(conversation)

    @admin.display(description="user")
    def owner(self, conversation: Conversation) -> str:
        user = conversation.user
        only_theirs = urlencode({"user": user.external_id or user.username})
        return format_html('<a href="?{}" title="Only this user\'s">{}</a>', only_theirs, user)

    @admin.display(description="agent")
    def agent_name(self, conversation: Conversation) -> str:
        return conversation.agent.name if conversation.agent else Agent.DEFAULT

    @display(label=_COLOURS)  # type: ignore[untyped-decorator]
    def last_run(self, conversation: Any) -> Any:
        return conversation.run_status

    def marks(self, conversation: Any) -> str:
        marks = [
            (conversation.rated_down, "Thumbs-down", "alarming", ""),
            (
                conversation.flagged_at,
                "Flagged",
                "alarming",
                shorten(conversation.flag_note or "", _NOTE_CHARS),
            ),
            (conversation.locked_at, "Locked", "", ""),
            (conversation.archived, "Archived", "", ""),
            (conversation.is_eval, "Evaluation", "", ""),
            (conversation.deleted_at, "Deleted by its owner", "", "Kept under a legal hold"),
        ]
        mark = '<span class="mark {1}" title="{2}">{0}</span>'
        return format_html_join(" ", mark, (rest for holds, *rest in marks if holds))

    @admin.display(ordering="updated_at")
    def last_activity(self, conversation: Conversation) -> datetime:
        return conversation.updated_at

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Conversation | None = None) -> bool:
        return False

    def get_queryset(self, request: HttpRequest) -> Rows:
        rows = Conversation.with_deleted.overseen_by(viewer(request)) & holds.reachable()
        return rows.defer("instructions", "user__instructions", "agent__instructions").order_by("-updated_at")

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        """What a row shows of runs and ratings is read for the page alone, not for all that were sorted."""
        shown = super().get_changelist_instance(request)
        own = Run.objects.filter(conversation=OuterRef("pk")).exclude(parent__isnull=False)
        current = own.order_by(F("finished_seq").desc(nulls_first=True), "seq").values("status")[:1]
        down = Feedback.objects.filter(conversation=OuterRef("pk"), rating=Feedback.Rating.DOWN)
        page = Conversation.with_deleted.filter(pk__in=[row.pk for row in shown.result_list])
        found = {key: rest for key, *rest in page.values_list("pk", Subquery(current), Exists(down))}
        for row in shown.result_list:
            row.run_status, row.rated_down = found.get(row.pk, (None, False))
        return shown

    def get_search_results(self, request: HttpRequest, queryset: Rows, search_term: str) -> tuple[Rows, bool]:
        if not (phrase := search_term.strip()):
            return queryset, False
        if len(phrase) > limits.SEARCH_CHARS or "\0" in phrase:
            return super().get_search_results(request, queryset, phrase)  # It says what is wrong.
        ids = _holding(phrase) or [
            *self._saying(request, queryset, phrase),
            *_owned(request, queryset, phrase),
        ]
        return queryset.filter(pk__in=ids), False

    def _saying(self, request: HttpRequest, rows: Rows, phrase: str) -> list[UUID]:
        staff = viewer(request)
        tenants = Tenant.objects.filter(Q() if staff.is_superuser else Q(pk=staff.tenant_id))
        found = search.find(
            phrase,
            rows,
            tenant_ids=list(tenants.values_list("pk", flat=True)),
            user_ids=filters.UserFilter.chosen(request) or (),
            narrowed=any(
                value and name not in ("q", "p", "o", "user") for name, value in request.GET.items()
            ),
        )
        if request.method == "GET" and found.has_more:
            more = "Only the latest of very many matches were looked at. Add a word, or filter by user."
            messages.info(request, more)
        if request.method == "GET" and found.indexing:
            messages.info(request, "Some messages are still being indexed, and cannot be found yet.")
        return found.ids

    def also_deleted(self, rows: Rows) -> dict[str, int]:
        return contents(rows)

    def delete_queryset(self, request: HttpRequest, queryset: Rows) -> None:
        delete(queryset)


def contents(rows: Rows) -> dict[str, int]:
    kinds = {
        "messages": Message,
        "runs": Run,
        "attachments": Attachment,
        "ratings": Feedback,
        "shared links": Share,
    }
    return {name: kind._default_manager.filter(conversation__in=rows).count() for name, kind in kinds.items()}


def delete(rows: Rows) -> None:
    """A transaction each, so that other people's answers go on meanwhile."""
    for conversation_id in list(rows.values_list("pk", flat=True)):
        with suppress(NotFound):
            runs.delete_conversation(conversation_id)


def _holding(phrase: str) -> list[UUID]:
    """The conversation that an ID belongs to: its own, a run's or a message's."""
    try:
        key = UUID(phrase)
    except ValueError:
        return []
    parts = (table.objects.filter(pk=key).values_list("conversation", flat=True) for table in (Run, Message))
    found = [conversation_id for part in parts for conversation_id in part]
    return found or list(Conversation.with_deleted.filter(pk=key).values_list("pk", flat=True))


def _owned(request: HttpRequest, rows: Rows, phrase: str) -> list[UUID]:
    named = filters.people(request).filter(Q(username__icontains=phrase) | Q(external_id__icontains=phrase))
    ids = list(named.order_by(Length("username")).values_list("pk", flat=True)[:USERS_FOUND])
    return list(rows.filter(user__in=ids).values_list("pk", flat=True)[: search.HITS])
