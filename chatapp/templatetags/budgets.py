"""A user's budgets, in their pages."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from django import template
from django.utils.translation import gettext as _

from chatapp.budgets import amounts, standing
from chatapp.budgets.standing import Standing
from chatapp.models import Budget, User

register = template.Library()


@register.inclusion_tag("chat/budget.html")
def budget_warning(user: User) -> dict[str, Any]:
    return {"user": user, "budgets": standing.of_user(user)}


@register.inclusion_tag("account/budgets.html")
def budgets_of(user: User) -> dict[str, Any]:
    return {"budgets": standing.of_user(user)}


@register.filter
def most_pressing(budgets: Sequence[Standing]) -> Standing | None:
    warning = (each for each in budgets if each.warns)
    return max(warning, key=lambda each: (each.percent, each.resets_at), default=None)


@register.filter
def budget_name(budget: Budget) -> str:
    daily = budget.per == Budget.Per.DAY
    match budget.scope:
        case Budget.Scope.TENANT:
            return _("Your organisation's daily budget") if daily else _("Your organisation's monthly budget")
        case Budget.Scope.GUESTS:
            return _("The guests' daily budget") if daily else _("The guests' monthly budget")
    return _("Your daily budget") if daily else _("Your monthly budget")


@register.filter
def money(cost: Decimal) -> str:
    return amounts.money(cost)
