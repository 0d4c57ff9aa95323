"""Which budgets apply to a payer, and how much of each is left."""

import math
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from django.db import connection
from django.db.models import Q
from django.utils import timezone

from chatapp.budgets import periods, tallies
from chatapp.budgets.amounts import NANOS, NOTHING, Amount, Prices
from chatapp.budgets.payers import Payer
from chatapp.models import Budget, User

WARNING_PERCENT = 80
LEAST_OUTPUT = 16
"""Some vendors take no lower cap, and no answer would be worth having."""


@dataclass(frozen=True)
class Standing:
    budget: Budget
    account: str
    spent: Amount
    resets_at: datetime

    @property
    def tokens_left(self) -> int | None:
        return None if self.budget.tokens is None else max(self.budget.tokens - self.spent.tokens, 0)

    @property
    def cost_left(self) -> Decimal | None:
        return None if self.budget.cost is None else max(self.budget.cost - self.spent.cost, Decimal(0))

    @property
    def percent(self) -> int:
        """Used, of the tokens or of the money, whichever is more."""
        pairs: list[tuple[Decimal | int, Decimal | int | None]] = [
            (self.spent.tokens, self.budget.tokens),
            (self.spent.cost, self.budget.cost),
        ]
        shares = (int(spent * 100 // limit) if limit else 100 for spent, limit in pairs if limit is not None)
        return min(max(shares, default=0), 100)

    @property
    def warns(self) -> bool:
        return self.percent >= WARNING_PERCENT

    @property
    def is_used_up(self) -> bool:
        return self.percent == 100

    def room(self, prices: Prices, input_tokens: int, held: Amount = NOTHING) -> int:
        """The tokens of output that it can pay for after that input, and after what others hold."""
        used = self.spent + held + Amount.of(prices, input_tokens, 0)
        room = sys.maxsize if self.budget.tokens is None else self.budget.tokens - used.tokens
        if self.budget.cost is not None:
            nanos = int(self.budget.cost * NANOS) - used.nanos
            if nanos < 0 or self.is_used_up:
                return 0
            if prices.output_price:
                room = min(room, math.floor(nanos / (prices.output_price * 1000)))
        return room


def of(payer: Payer) -> list[Standing]:
    """The narrowest first. For a tenant without budgets it costs one plain query."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM chatapp_budget WHERE tenant_id = %s LIMIT 1", [payer.tenant_id])
        if cursor.fetchone() is None:
            return []
    return of_each([payer])[payer]


def of_user(user: User) -> list[Standing]:
    return of(Payer.of(user))


def of_each(payers: Collection[Payer]) -> dict[Payer, list[Standing]]:
    named = Q(user__in={p.user_id for p in payers}) | Q(token__in={p.token_id for p in payers})
    rows = Budget.objects.filter(named | Q(user=None, token=None), tenant__in={p.tenant_id for p in payers})
    budgets = sorted(
        rows, key=lambda budget: (Budget.Scope.values.index(budget.scope), budget.per, budget.pk)
    )
    now = timezone.now()
    spent = tallies.read({name for payer in payers for name in payer.accounts} if budgets else (), now)
    return {
        payer: [
            Standing(budget, account, spent[account, budget.per], periods.end(budget.per, now))
            for budget in _applying(budgets, payer)
            if (account := payer.account(budget.scope))
        ]
        for payer in payers
    }


def of_budgets(budgets: Sequence[Budget]) -> dict[int, Standing]:
    """By id. One for each user has no single standing, and is left out."""
    accounts = {
        budget: account
        for budget in budgets
        if (account := _holder(budget).account(budget.scope)) is not None
    }
    spent = tallies.read(accounts.values(), now := timezone.now())
    return {
        budget.pk: Standing(budget, account, spent[account, budget.per], periods.end(budget.per, now))
        for budget, account in accounts.items()
    }


def tokens_left(standings: Sequence[Standing], prices: Prices) -> int | None:
    """Money counts as the output that it would buy from that model."""
    rooms = [room for each in standings if (room := each.room(prices, 0)) < sys.maxsize]
    return max(min(rooms), 0) if rooms else None


def _holder(budget: Budget) -> Payer:
    return Payer(tenant_id=budget.tenant_id, user_id=budget.user_id, token_id=budget.token_id, is_guest=True)


def _applying(budgets: Sequence[Budget], payer: Payer) -> list[Budget]:
    """A user's own takes the place of that for each user, unless only that one is locked."""
    found = [
        budget
        for budget in budgets
        if budget.tenant_id == payer.tenant_id
        and budget.user_id in (None, payer.user_id)
        and budget.token_id in (None, payer.token_id)
    ]
    own = [budget for budget in found if budget.user_id]
    return [
        budget
        for budget in found
        if budget.scope != Budget.Scope.EACH_USER
        or not any(other.per == budget.per and other.locked >= budget.locked for other in own)
    ]
