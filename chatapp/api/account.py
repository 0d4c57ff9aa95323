"""The REST routes for the caller's own account."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Annotated

from django.http import HttpResponse
from ninja import Query
from pydantic import Field

from chatapp.accounts import instructions, passwords, preferences, usage
from chatapp.accounts.usage import Spent
from chatapp.api.responses import success
from chatapp.api.routing import Call, Routes
from chatapp.budgets import standing
from chatapp.budgets.standing import Standing
from chatapp.models import User
from chatapp.runs import leaving
from chatapp.sockets.requests import Request

route = Routes("Account", "The token's own user, or with `X-User-Id` that end user.")


class Preferences(Request):
    theme: Annotated[str | None, Field(description="`system`, `light` or `dark`.")] = None
    time_zone: Annotated[str | None, Field(description="A name such as `Europe/Berlin`.")] = None


class Instructions(Request):
    instructions: Annotated[str, Field(description="Given to every agent that takes a user's instructions.")]


class Confirmation(Request):
    password: Annotated[str, Field(repr=False)] = ""


class PasswordChange(Request):
    password: Annotated[str, Field(repr=False)]
    new_password: Annotated[str, Field(repr=False)]


@dataclass(frozen=True)
class Account:
    name: str
    tenant: str
    theme: str
    time_zone: str
    retention_days: int | None
    """Conversations are erased this many days after their last message."""


@dataclass(frozen=True, kw_only=True)
class SpentOnDay(Spent):
    day: date
    model: str


@dataclass(frozen=True)
class UsageReport:
    first_day: date
    last_day: date
    time_zone: str
    total: Spent
    items: list[SpentOnDay]
    """By day and model, the latest day first."""


@dataclass(frozen=True, kw_only=True)
class BudgetState:
    scope: str
    """`user`, `each_user`, `token`, or `tenant`, which all of its users share."""
    per: str
    """`day` or `month`, in UTC."""
    tokens: int | None
    """Null if it limits only the cost."""
    tokens_left: int | None
    cost: float | None
    """In the currency of the models' prices. Null if it limits only tokens."""
    cost_left: float | None
    percent_used: int
    warning: bool
    """From 80% on."""
    resets_at: datetime


@dataclass(frozen=True)
class Budgets:
    items: list[BudgetState]
    """All that apply to the caller, the narrowest first."""


_UNCONFIRMED = Confirmation()


@route("GET /account", "read", "account", gives=Account)
def get_account(request: Call) -> HttpResponse:
    """Get the account"""
    return success(_account(request.auth))


@route("PATCH /account", "account", gives=Account)
def update_account(request: Call, body: Preferences) -> HttpResponse:
    """Change the preferences"""
    preferences.update(request.auth, **dict(body))
    return success(_account(request.auth))


@route("GET /account/instructions", "read", "account", gives=Instructions)
def get_instructions(request: Call) -> HttpResponse:
    """Get the standing instructions"""
    return success({"instructions": request.auth.instructions})


@route("PUT /account/instructions", "account", gives=Instructions)
def put_instructions(request: Call, body: Instructions) -> HttpResponse:
    """Replace the standing instructions"""
    instructions.change(request.auth, body.instructions)
    return success({"instructions": request.auth.instructions})


@route("GET /account/usage", "read", "account", gives=UsageReport)
def get_usage(
    request: Call,
    days: Annotated[int, Query(description=f"Up to today; at most {usage.MOST_DAYS}.")] = usage.DAYS,
) -> HttpResponse:
    """Get the usage"""
    report = usage.report(request.auth, days)
    items = [SpentOnDay(day=day, model=model, **vars(spent)) for (day, model), spent in report.spent.items()]
    return success(
        UsageReport(report.first_day, report.last_day, request.auth.time_zone, report.total, items)
    )


@route("GET /account/budgets", "read", "chat", "account", gives=Budgets)
def get_budgets(request: Call) -> HttpResponse:
    """Get what is left of the budgets"""
    return success(Budgets([_budget(each) for each in standing.of_user(request.auth)]))


@route("POST /account/password", "account")
def change_password(request: Call, body: PasswordChange) -> HttpResponse:
    """Change the password"""
    passwords.change(request.auth, body.password, body.new_password)
    return HttpResponse(status=204)


@route("POST /account/delete", "account")
def delete_account(request: Call, body: Confirmation = _UNCONFIRMED) -> HttpResponse:
    """Delete the account

    With all that it holds. It takes the password, except for an end user, who has none.
    """
    if not request.auth.external_id:
        passwords.confirm(request.auth, body.password)
    leaving.delete_users([request.auth.pk], by=request.auth)
    return HttpResponse(status=204)


def _account(user: User) -> Account:
    return Account(str(user), user.tenant.slug, user.theme, user.time_zone, user.tenant.retention_days)


def _budget(now: Standing) -> BudgetState:
    budget = now.budget
    return BudgetState(
        scope=budget.scope,
        per=budget.per,
        tokens=budget.tokens,
        tokens_left=now.tokens_left,
        cost=None if budget.cost is None else float(budget.cost),
        cost_left=None if now.cost_left is None else float(now.cost_left),
        percent_used=now.percent,
        warning=now.warns,
        resets_at=now.resets_at,
    )
