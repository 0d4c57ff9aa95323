"""The usage ledger, which nobody changes."""

from contextlib import suppress
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone

from chatapp.admin.base import ConsoleAdmin
from chatapp.admin.rights import viewer
from chatapp.budgets import amounts, periods
from chatapp.models import ModelCall, User

_COLUMNS = (
    *("time", "payer", "tenant", "agent_name", "model_name", "purpose"),
    *("tokens_in", "tokens_out", "cost", "outcome"),
)
_DETAILS = ("api_token", "is_eval", "estimated", "first_token", "duration", "conversation", "run")
_OUTCOMES = {"": "Completed", "cancelled": "Stopped", "crashed": "Cut by a crash"}


class PeriodFilter(admin.SimpleListFilter):
    title = parameter_name = "period"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("day", "Today"), ("month", "This month"), ("last", "Last month")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[ModelCall]) -> QuerySet[ModelCall]:
        now = timezone.now()
        match self.value():
            case None:
                return queryset
            case "day" | "month" as per:
                return queryset.filter(started_at__gte=periods.start(per, now))
            case "last":
                end = periods.start("month", now)
                start = periods.start("month", end - timedelta(1))
                return queryset.filter(started_at__gte=start, started_at__lt=end)
        return queryset.none()


class ModelCallAdmin(ConsoleAdmin[ModelCall]):
    roles = ()
    reading_roles = (User.Role.ADMINISTRATOR, User.Role.ANALYST)
    list_display = _COLUMNS
    fields = readonly_fields = (*_COLUMNS, *_DETAILS)
    fixed = ()
    list_filter = [PeriodFilter, "purpose", "is_eval", "tenant"]
    search_fields = ["user__username"]
    search_help_text = "A user's whole name, or a conversation's ID"
    ordering = ["-started_at", "-id"]
    sortable_by = ["time"]
    actions = None

    def get_queryset(self, request: HttpRequest) -> QuerySet[ModelCall]:
        """No joins, so that the database walks one index and stops after a page."""
        rows = super().get_queryset(request).prefetch_related("user", "tenant")
        if viewer(request).is_superuser:
            return rows
        return rows.exclude(user__in=User.objects.filter(is_superuser=True).values("pk"))

    def get_list_select_related(self, request: HttpRequest) -> Any:
        return ()

    def manages(self, request: HttpRequest) -> bool:
        return False

    def matching(self, phrase: str) -> Q:
        with suppress(ValueError):
            if times := ModelCall.objects.filter(conversation_id=(key := UUID(phrase))).values("started_at"):
                # The span keeps SQLite from walking all of a tenant's calls.
                moments = [each["started_at"] for each in times]
                return Q(conversation_id=key, started_at__range=(min(moments), max(moments)))
        named = User.objects.filter(Q(username__iexact=phrase) | Q(external_id=phrase))
        return Q(user__in=list(named.values_list("pk", flat=True)))

    @admin.display(ordering="started_at", description="time (UTC)")
    def time(self, call: ModelCall) -> str:
        return f"{call.started_at:%Y-%m-%d %H:%M:%S}"

    @admin.display(description="user")
    def payer(self, call: ModelCall) -> str | None:
        return str(call.user) if call.user else None

    @admin.display(description="API token")
    def api_token(self, call: ModelCall) -> str | None:
        return str(call.token) if call.token else None

    def tokens_in(self, call: ModelCall) -> str:
        return f"{'~' * call.estimated}{call.input_tokens:,}"

    def tokens_out(self, call: ModelCall) -> str:
        return f"{'~' * call.estimated}{call.output_tokens:,}"

    def cost(self, call: ModelCall) -> str:
        return amounts.money(amounts.Amount(nanos=call.cost_nanos).cost)

    def outcome(self, call: ModelCall) -> str:
        return _OUTCOMES.get(call.error_code, f"Failed: {call.error_code}")

    @admin.display(description="time to first token")
    def first_token(self, call: ModelCall) -> str | None:
        return None if call.first_token_ms is None else f"{call.first_token_ms:,} ms"

    def duration(self, call: ModelCall) -> str:
        return f"{call.duration_ms:,} ms"

    def conversation(self, call: ModelCall) -> UUID | None:
        return call.conversation_id

    def run(self, call: ModelCall) -> UUID | None:
        return call.run_id
