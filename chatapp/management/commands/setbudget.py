from argparse import ArgumentParser
from decimal import Decimal, InvalidOperation
from typing import Any

from chatapp.accounts import users
from chatapp.agents import defaults
from chatapp.budgets import amounts, setting, standing
from chatapp.budgets.setting import Holder
from chatapp.core.errors import Invalid, NotFound
from chatapp.core.text import clean
from chatapp.management import base
from chatapp.models import ApiToken, Budget, Tenant


class Command(base.Command):
    help = "Set or remove a budget of a user, an API token or a tenant."

    def add_arguments(self, parser: ArgumentParser) -> None:
        whose = parser.add_mutually_exclusive_group()
        whose.add_argument("--user", metavar="NAME", help="with --tenant, also an end user's external id")
        whose.add_argument("--api-token", metavar="PREFIX", help="its first characters, as the console lists")
        whose.add_argument("--each-user", action="store_true", help="each user of the tenant")
        whose.add_argument("--guests", action="store_true", help="the tenant's guests together")
        parser.add_argument("--tenant", metavar="SLUG", help="alone: the whole tenant together")
        parser.add_argument("--tokens", type=int, metavar="N", help="input and output together")
        parser.add_argument("--cost", metavar="AMOUNT", help="in the currency of the models' prices")
        parser.add_argument("--per", choices=Budget.Per.values, default="day", help="in UTC; default: day")
        parser.add_argument("--unlocked", action="store_true", help="the tenant's staff may change it")
        parser.add_argument("--remove", action="store_true", help="remove the budget for that period")

    def handle(self, *, tokens: int | None, cost: str | None, per: str, remove: bool, **options: Any) -> None:
        if remove == (tokens is not None or cost is not None):
            raise Invalid("Give --tokens, --cost or both; or else --remove.")
        holder = _holder(**options)
        if remove:
            setting.remove(holder, per)
            self.stdout.write("Removed the budget.")
        else:
            budget = setting.put(holder, per, tokens, _amount(cost), locked=not options["unlocked"])
            self.stdout.write(_describe(budget))


def _holder(
    *, user: str | None, api_token: str | None, each_user: bool, guests: bool, tenant: str | None, **_: Any
) -> Holder:
    within = None if tenant is None else _tenant(tenant)
    if user is not None:
        found = (within and user and within.users.filter(external_id=clean(user)).first()) or users.find(user)
        holder = Holder(found.tenant, Budget.Scope.USER, user=found)
    elif api_token is not None:
        tokens = list(ApiToken.objects.filter(prefix=clean(api_token).removesuffix("…"))[:2])
        if len(tokens) != 1:
            raise NotFound("--api-token: give what the console lists under “Starts with” for one token.")
        holder = Holder(tokens[0].user.tenant, Budget.Scope.TOKEN, token=tokens[0])
    elif each_user or guests:
        scope = Budget.Scope.GUESTS if guests else Budget.Scope.EACH_USER
        holder = Holder(within or _tenant(Tenant.DEFAULT), scope)
    elif within:
        holder = Holder(within, Budget.Scope.TENANT)
    else:
        raise Invalid("Say whose budget it is: --user, --api-token, --each-user, --guests or --tenant.")
    if within and holder.tenant != within:
        raise NotFound(f"{holder.user or holder.token} is not of the tenant {within.slug}.")
    return holder


def _tenant(slug: str) -> Tenant:
    if found := defaults.existing_tenant(slug):
        return found
    raise NotFound(f"There is no tenant {slug!r}.")


def _amount(text: str | None) -> Decimal | None:
    try:
        return None if text is None else Decimal(text)
    except InvalidOperation:
        raise Invalid("cost: give a number, such as 12.50.") from None


def _describe(budget: Budget) -> str:
    said = f"{budget}: {amounts.in_words(budget.tokens, budget.cost)}."
    if now := standing.of_budgets([budget]).get(budget.pk):
        left = amounts.in_words(now.tokens_left, now.cost_left)
        said += f" Left until {now.resets_at:%Y-%m-%d %H:%M} UTC: {left}."
    return said
