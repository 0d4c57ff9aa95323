"""Budgets, with how much of each is spent."""

from collections.abc import Iterable
from typing import Any

from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.html import format_html

from chatapp.admin.base import ConsoleAdmin, ConsoleForm
from chatapp.admin.rights import viewer
from chatapp.budgets import amounts, periods, standing
from chatapp.budgets.standing import Standing
from chatapp.models import Budget, ChatModel

_EACH = "Counted for each user"
_METER = (
    '<span class="whitespace-nowrap"><meter class="dark:scheme-dark" aria-hidden="true" '
    'max="100" low="{0}" high="99" optimum="0" value="{1}"></meter> {1}%</span>'
)


class BudgetForm(ConsoleForm[Budget]):
    class Meta:
        help_texts = {
            "scope": "Every budget that covers a call applies. A user's own replaces the one for each user.",
            "token": "A service token's budget covers all of its end users together.",
        }

    def clean(self) -> dict[str, Any] | None:
        data, budget = self.cleaned_data, self.instance
        if (
            data.get("tokens") is None
            and data.get("cost") is None
            and not {"tokens", "cost"} & {*self.errors}
        ):
            self.add_error("tokens", "Give a number of tokens, a cost, or both.")
        if budget.pk is None:
            self._find_holder()
        if not self.errors:
            names = ("tenant", "scope", "user", "token", "per", "locked")
            same = {name: data[name] if name in data else getattr(budget, name) for name in names}
            if Budget.objects.filter(**same).exclude(pk=budget.pk).exists():
                self.add_error("per", f"They have a budget per {same['per']} already. Change that one.")
        return super().clean()

    def _find_holder(self) -> None:
        """The field for another kind of holder is hidden, so what is left in it is not meant."""
        data = self.cleaned_data
        for name in ("user", "token"):
            if data.get("scope") != name:
                data[name] = None
            elif data.get(name) is None:
                if name not in self.errors:
                    self.add_error(name, f"Choose the {name} whose budget this is.")
            elif "tenant" in self.fields:
                data["tenant"] = (data["user"] if name == "user" else data["token"].user).tenant

    def _get_validation_exclusions(self) -> set[str]:
        """`clean` has checked what the constraints do, and names the field."""
        return {"scope", *super()._get_validation_exclusions()}  # type: ignore[misc]


class BudgetAdmin(ConsoleAdmin[Budget]):
    form = BudgetForm
    superuser_only = ["tenant", "locked"]
    fixed = ["tenant", "whose", "spent", "left", "used", "resets", "set_by"]
    autocomplete_fields = ["user", "token"]
    conditional_fields = {"user": "scope == 'user'", "token": "scope == 'token'"}
    list_display = ["whose", "tenant", "limit", "spent", "left", "used", "resets", "set_by"]
    list_select_related = ["tenant", "user", "token"]
    list_filter = ["scope", "per", "tenant"]
    search_fields = ["user__username", "user__external_id", "token__name", "token__prefix"]
    ordering = ["-pk"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Budget]:
        rows = super().get_queryset(request)
        of_superusers = Q(user__is_superuser=True) | Q(token__user__is_superuser=True)
        return rows if viewer(request).is_superuser else rows.exclude(of_superusers)

    def get_fields(self, request: HttpRequest, obj: Budget | None = None) -> Any:
        limit = ["tokens", "cost", "per", "locked"]
        if obj is None:
            return ["scope", "user", "token", "tenant", *limit]
        return ["whose", "tenant", *limit, "spent", "left", "used", "resets", "set_by"]

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {**super().get_changeform_initial_data(request), "locked": viewer(request).is_superuser}

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        listing = super().get_changelist_instance(request)
        _add_standings(list(listing.result_list))
        return listing

    def has_change_permission(self, request: HttpRequest, obj: Budget | None = None) -> bool:
        return self.manages(request) and not _is_beyond(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Budget | None = None) -> bool:
        return self.has_change_permission(request, obj)

    def obstacles(self, request: HttpRequest, rows: QuerySet[Budget]) -> Iterable[str]:
        return [f"{row}: only a superuser can remove it." for row in rows if _is_beyond(request, row)]

    def save_model(self, request: HttpRequest, obj: Budget, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        free = ChatModel.objects.offered_to(obj.tenant_id).filter(input_price=0, output_price=0)
        if obj.tokens is None and (names := list(free.values_list("name", flat=True)[:5])):
            warning = f"Models without prices spend nothing of this budget: {', '.join(names)}."
            messages.warning(request, f"{warning} Give them prices under Models, or limit the tokens too.")

    @admin.display(description="for")
    def whose(self, budget: Budget) -> str:
        return f"Token {budget.token}" if budget.token else str(budget.user or budget.get_scope_display())

    def limit(self, budget: Budget) -> str:
        return f"{amounts.in_words(budget.tokens, budget.cost)} a {budget.per}"

    def spent(self, budget: Budget) -> str:
        if (now := _standing(budget)) is None:
            return _EACH
        tokens = None if budget.tokens is None else now.spent.tokens
        return amounts.in_words(tokens, None if budget.cost is None else now.spent.cost)

    def left(self, budget: Budget) -> str | None:
        now = _standing(budget)
        return amounts.in_words(now.tokens_left, now.cost_left) if now else None

    def used(self, budget: Budget) -> str | None:
        if (now := _standing(budget)) is None:
            return None
        return format_html(_METER, standing.WARNING_PERCENT - 1, now.percent)

    def resets(self, budget: Budget) -> str:
        return f"{periods.end(budget.per, timezone.now()):%Y-%m-%d %H:%M} UTC"

    @admin.display(description="may be changed by")
    def set_by(self, budget: Budget) -> str:
        return "Superusers only" if budget.locked else "Administrators"


def _is_beyond(request: HttpRequest, budget: Budget | None) -> bool:
    return budget is not None and budget.locked and not viewer(request).is_superuser


def _add_standings(budgets: list[Budget]) -> None:
    """For a whole page in one query."""
    standings = standing.of_budgets(budgets)
    for budget in budgets:
        vars(budget)["standing"] = standings.get(budget.pk)


def _standing(budget: Budget) -> Standing | None:
    if "standing" not in vars(budget):
        _add_standings([budget])
    found: Standing | None = vars(budget)["standing"]
    return found
