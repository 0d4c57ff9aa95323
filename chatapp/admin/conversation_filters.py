"""The filters of the list of conversations. Each has an index, and reads about as much as it shows."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from django.contrib import admin, messages
from django.db.models import BigIntegerField, Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.db.models.lookups import IsNull
from django.http import HttpRequest
from django.utils import timezone

from chatapp.admin.rights import viewer
from chatapp.models import Agent, ChatModel, Conversation, Feedback, Run, User

Rows = QuerySet[Conversation]

FEW = 4_000


def having(rows: Rows, *kinds: QuerySet[Any]) -> Rows:
    """Those with a run or a rating of one of these kinds.

    If there are few, the database is to start from them. Otherwise it soon fills a page from the latest
    conversations, and is not to read them all. SQLite has no statistics by which to choose for itself.
    """
    if sum(map(_are_many, kinds)):
        # Not EXISTS: of two, PostgreSQL would first put all that they match into a hash table.
        own = (kind.filter(conversation=OuterRef("pk")).values("conversation")[:1] for kind in kinds)
        return rows.filter(Q(*(IsNull(Subquery(each), False) for each in own), _connector=Q.OR))
    first, *rest = (kind.values("conversation") for kind in kinds)
    return rows.filter(pk__in=first.union(*rest, all=True) if rest else first)


def under_way(rows: Rows) -> Rows:
    """The statuses add nothing, but lead SQLite to the index of unfinished runs."""
    return having(rows, Run.objects.filter(finished_seq=None, status__in=["queued", "running", "waiting"]))


def _are_many(rows: QuerySet[Any]) -> bool:
    return rows.order_by()[FEW : FEW + 1].exists()


def people(request: HttpRequest) -> QuerySet[User]:
    """Those whose conversations the viewer may read."""
    staff = viewer(request)
    return User.objects.filter(Q() if staff.is_superuser else Q(tenant=staff.tenant_id, is_superuser=False))


def called(name: str) -> Q:
    return Q(username__iexact=name) | Q(external_id=name)


class ChoiceFilter(admin.SimpleListFilter):
    """A value that is not on offer finds nothing, and never reaches the database."""

    def queryset(self, request: HttpRequest, queryset: Rows) -> Rows:
        if (value := self.value()) is None:
            return queryset
        return self.narrow(queryset, value) if value in dict(self.lookup_choices) else queryset.none()

    def narrow(self, rows: Rows, value: str) -> Rows:
        raise NotImplementedError


class TypedFilter(admin.SimpleListFilter):
    """A field to fill in, where there are too many choices to list."""

    template = "admin/chatapp/conversation/typed_filter.html"
    input_type = "text"
    hint = ""

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return []

    def has_output(self) -> bool:
        return True

    def choices(self, changelist: Any) -> Any:
        """The list's other parameters, which the field's form must send again."""
        others = changelist.filter_params.items()
        return [(name, value) for name, values in others if name != self.parameter_name for value in values]


class UserFilter(TypedFilter):
    title = parameter_name = "user"
    hint = "A name or an external ID"

    @classmethod
    def chosen(cls, request: HttpRequest) -> list[int] | None:
        if not (name := request.GET.get("user", "").strip()):
            return None
        return list(people(request).filter(called(name)).values_list("pk", flat=True))

    def queryset(self, request: HttpRequest, queryset: Rows) -> Rows:
        ids = self.chosen(request)
        return queryset if ids is None else queryset.filter(user__in=ids)


class SinceFilter(TypedFilter):
    title = "last activity, from"
    parameter_name = "since"
    input_type = "date"

    def queryset(self, request: HttpRequest, queryset: Rows) -> Rows:
        if not (value := self.value()):
            return queryset
        try:
            return self.narrow(queryset, date.fromisoformat(value))
        except ValueError:
            messages.error(request, f"The filter “{self.title}” takes a date such as 2026-03-31.")
            return queryset.none()

    def narrow(self, rows: Rows, day: date) -> Rows:
        return rows.filter(updated_at__gte=datetime.combine(day, time.min, UTC))


class UntilFilter(SinceFilter):
    title = "last activity, up to"
    parameter_name = "until"

    def narrow(self, rows: Rows, day: date) -> Rows:
        return rows.filter(updated_at__lte=datetime.combine(day, time.max, UTC))


class AgentFilter(ChoiceFilter):
    """By name, so that a superuser gets one `assistant` and not one a tenant."""

    title = parameter_name = "agent"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        self.agents = model_admin.admin_site.get_model_admin(Agent).get_queryset(request)
        return [(name, name) for name in self.agents.values_list("name", flat=True).distinct()]

    def narrow(self, rows: Rows, value: str) -> Rows:
        ids = list(self.agents.filter(name=value).values_list("pk", flat=True))
        with_none = value == Agent.DEFAULT
        chosen = Q(agent__in=ids) | Q(agent=None) if with_none else Q(agent__in=ids)
        if _are_many(Conversation.with_deleted.filter(chosen)):
            # As in `having`. By the agents' index, all of them would have to be sorted.
            keyed = rows.alias(agent_key=Coalesce("agent", 0, output_field=BigIntegerField()))
            return keyed.filter(agent_key__in=[*ids, 0] if with_none else ids)
        return rows.filter(chosen)


class ModelFilter(ChoiceFilter):
    """One that has answered in it, as a member's or as a fallback too."""

    title = parameter_name = "model"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        rows = ChatModel.objects.order_by("name")
        if not (staff := viewer(request)).is_superuser:
            rows = rows.filter(Q(provider__tenant=None) | Q(provider__tenant=staff.tenant_id))
        return [(name, name) for name in rows.values_list("name", flat=True).distinct()]

    def narrow(self, rows: Rows, value: str) -> Rows:
        took_over = Run.objects.filter(fallback_name__gt="", fallback_name=value)  # As its index has it.
        return having(rows, Run.objects.filter(model_name=value), took_over)


class RunFilter(ChoiceFilter):
    title = "status"
    parameter_name = "run"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [
            ("unfinished", "A run is under way"),
            ("waiting", "A run waits for an approval or a result"),
            ("failed", "A run failed"),
            ("cancelled", "A run was stopped"),
            ("completed", "A run completed"),
        ]

    def narrow(self, rows: Rows, value: str) -> Rows:
        if value == "unfinished":
            return under_way(rows)
        # For `parent=None` SQLite would take that column's index, which holds nearly every run under None.
        runs = Run.objects.filter(status=value).exclude(parent__isnull=False)
        return having(rows, runs.filter(finished_seq=None) if value == "waiting" else runs)


class FeedbackFilter(ChoiceFilter):
    title = parameter_name = "feedback"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("down", "A thumbs-down"), ("up", "A thumbs-up"), ("none", "None")]

    def narrow(self, rows: Rows, value: str) -> Rows:
        if value == "none":
            return rows.filter(~Exists(Feedback.objects.filter(conversation=OuterRef("pk"))))
        return having(rows, Feedback.objects.filter(rating=value))


class _YesOrNo(ChoiceFilter):
    horizontal = True
    holds: Q

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "Yes"), ("no", "No")]

    def narrow(self, rows: Rows, value: str) -> Rows:
        return rows.filter(self.holds if value == "yes" else ~self.holds)


class FlagFilter(_YesOrNo):
    title = parameter_name = "flag"
    holds = Q(flagged_at__isnull=False)


class LockFilter(_YesOrNo):
    title = parameter_name = "locked"
    holds = Q(locked_at__isnull=False)


class EvalFilter(_YesOrNo):
    title = "evaluation"
    parameter_name = "eval"
    holds = Q(is_eval=True)


class ActivityFilter(ChoiceFilter):
    title = "last activity"
    parameter_name = "days"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("1", "Past 24 hours"), ("7", "Past 7 days"), ("30", "Past 30 days"), ("older", "Longer ago")]

    def narrow(self, rows: Rows, value: str) -> Rows:
        if value == "older":
            return rows.filter(updated_at__lt=timezone.now() - timedelta(days=30))
        return rows.filter(updated_at__gte=timezone.now() - timedelta(days=int(value)))


ALL = [
    UserFilter,
    FeedbackFilter,
    FlagFilter,
    RunFilter,
    AgentFilter,
    ModelFilter,
    ActivityFilter,
    SinceFilter,
    UntilFilter,
    LockFilter,
    EvalFilter,
]
