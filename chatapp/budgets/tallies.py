"""Running sums of the ledger, so that checking a budget costs the same however much the ledger holds."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date, datetime, timedelta

from django.db import connection
from django.utils import timezone

from chatapp.budgets import periods
from chatapp.budgets.amounts import Amount
from chatapp.budgets.payers import Payer
from chatapp.models import Budget
from chatapp.models.budgets import Tally

Spent = defaultdict[tuple[str, str], Amount]
"""By account and period."""


def add(charges: Iterable[tuple[Payer, datetime, Amount]]) -> None:
    sums: dict[tuple[str, str, date], Amount] = defaultdict(Amount)
    for payer, moment, amount in charges:
        for account in payer.accounts if amount.tokens else ():
            for per in Budget.Per.values:
                sums[account, per, periods.first_day(per, moment)] += amount
    with connection.cursor() as cursor:
        cursor.executemany(
            "INSERT INTO chatapp_tally (account, per, first_day, tokens, cost_nanos) "
            "VALUES (%s, %s, %s, %s, %s) ON CONFLICT (account, per, first_day) DO UPDATE SET "
            "tokens = chatapp_tally.tokens + excluded.tokens, "
            "cost_nanos = chatapp_tally.cost_nanos + excluded.cost_nanos",
            [(name, per, day.isoformat(), sum.tokens, sum.nanos) for (name, per, day), sum in sums.items()],
        )


def read(accounts: Collection[str], now: datetime) -> Spent:
    current = {per: periods.first_day(per, now) for per in Budget.Per.values}
    rows = Tally.objects.filter(account__in=accounts, per__in=current, first_day__in=current.values())
    spent: Spent = defaultdict(Amount)
    for row in rows:
        if row.first_day == current[row.per]:
            spent[row.account, row.per] = Amount(row.tokens, row.cost_nanos)
    return spent


def prune() -> None:
    for per in Budget.Per.values:
        oldest = periods.first_day(per, timezone.now() - timedelta(1))
        Tally.objects.filter(per=per, first_day__lt=oldest).delete()
