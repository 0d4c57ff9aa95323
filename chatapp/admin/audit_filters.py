"""The filters of the audit record. An index serves each."""

from datetime import timedelta
from typing import Any

from django.http import HttpRequest
from django.utils import timezone

from chatapp.admin.conversation_filters import ChoiceFilter
from chatapp.models import AuditEntry


class TopicFilter(ChoiceFilter):
    title = "kind of event"
    parameter_name = "topic"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
        return AuditEntry.Topic.choices

    def narrow(self, rows: Any, value: str) -> Any:
        return rows.filter(topic=value)


class TimeFilter(ChoiceFilter):
    title = "time"
    parameter_name = "days"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("1", "Past 24 hours"), *((str(days), f"Past {days} days") for days in (7, 30, 90, 365))]

    def narrow(self, rows: Any, value: str) -> Any:
        return rows.filter(created_at__gte=timezone.now() - timedelta(days=int(value)))
