"""The filters of the list of conversations."""

from datetime import timedelta
from typing import Any

from django.contrib import admin
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest
from django.utils import timezone

from chatapp.models import Agent, Conversation, Run

Rows = QuerySet[Conversation]


class ChoiceFilter(admin.SimpleListFilter):
    """A value that is not on offer finds nothing, and never reaches the database."""

    def queryset(self, request: HttpRequest, queryset: Rows) -> Rows:
        if (value := self.value()) is None:
            return queryset
        return self.narrow(queryset, value) if value in dict(self.lookup_choices) else queryset.none()

    def narrow(self, rows: Rows, value: str) -> Rows:
        raise NotImplementedError


class AgentFilter(ChoiceFilter):
    """By name, so that a superuser gets one `assistant` and not one a tenant."""

    title = parameter_name = "agent"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        agents = model_admin.admin_site.get_model_admin(Agent).get_queryset(request)
        return [(name, name) for name in agents.values_list("name", flat=True).distinct()]

    def narrow(self, rows: Rows, value: str) -> Rows:
        named = rows.filter(agent__name=value)
        return named | rows.filter(agent=None) if value == Agent.DEFAULT else named


class RunFilter(ChoiceFilter):
    title = "runs"
    parameter_name = "run"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [
            ("unfinished", "One is under way"),
            ("failed", "One failed"),
            ("cancelled", "One was stopped"),
            ("completed", "One completed"),
        ]

    def narrow(self, rows: Rows, value: str) -> Rows:
        runs = Run.objects.filter(conversation=OuterRef("pk"), parent=None)
        return rows.filter(
            Exists(runs.filter(finished_seq=None) if value == "unfinished" else runs.filter(status=value))
        )


class ActivityFilter(ChoiceFilter):
    title = "last activity"
    parameter_name = "days"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("1", "Past 24 hours"), ("7", "Past 7 days"), ("30", "Past 30 days"), ("older", "Longer ago")]

    def narrow(self, rows: Rows, value: str) -> Rows:
        if value == "older":
            return rows.filter(updated_at__lt=timezone.now() - timedelta(days=30))
        return rows.filter(updated_at__gte=timezone.now() - timedelta(days=int(value)))
