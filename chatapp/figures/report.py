"""Reading the sums. A tenant of None stands for all of them."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date

from django.db.models import BigIntegerField, Q, QuerySet, Sum

from chatapp.figures.periods import Period
from chatapp.figures.sums import COUNTERS, Sums
from chatapp.models import DailyFigure

By = DailyFigure.By
SUMMED = [Sum(name, output_field=BigIntegerField()) for name in COUNTERS]


def by_day(
    tenant_id: int | None, period: Period, dimension: str = By.TOTAL, name: str = ""
) -> dict[date, Sums]:
    """Idle days too. Of everything, or of the one agent, model or user that is named."""
    days = {day: Sums() for day in period.days()}
    rows = _rows(tenant_id, dimension).filter(name=name, span=1, day__range=(period.first, period.last))
    for day, waits, *counters in rows.values_list("day", "waits", *COUNTERS):
        days[day].add(Sums(*counters))
        days[day].add_waits(waits)
    return days


def by_name(
    tenant_id: int | None, period: Period, dimension: str, only: Collection[str] | None = None
) -> dict[str, Sums]:
    """Those that did anything. Their times to the first token cost more, and are left to `add_waits`."""
    groups = blocks(tenant_id, period, dimension, only).values_list("name").annotate(*SUMMED)
    return {name: Sums(*counters) for name, *counters in groups if any(counters)}


def add_waits(
    sums: dict[str, Sums],
    tenant_id: int | None,
    period: Period,
    dimension: str,
    only: Collection[str] | None = None,
) -> None:
    for name, waits in blocks(tenant_id, period, dimension, only).values_list("name", "waits"):
        if name in sums:
            sums[name].add_waits(waits)


def blocks(
    tenant_id: int | None, period: Period, dimension: str, only: Collection[str] | None
) -> QuerySet[DailyFigure]:
    starts = defaultdict(list)
    for span, day in period.blocks():
        starts[span].append(day)
    exactly = Q(*(Q(span=span, day__in=days) for span, days in starts.items()), _connector=Q.OR)
    # Said twice, so that every planner sees how to use the index.
    roughly = Q(span__in=starts, day__in=[day for days in starts.values() for day in days])
    rows = _rows(tenant_id, dimension).filter(roughly, exactly)
    return rows if only is None else rows.filter(name__in=only)


def _rows(tenant_id: int | None, dimension: str) -> QuerySet[DailyFigure]:
    rows = DailyFigure.objects.filter(dimension=dimension)
    if tenant_id is None and dimension == By.USER:  # Each is in one tenant, and so is kept only there.
        return rows
    return rows.filter(tenant_id=tenant_id or DailyFigure.ALL_TENANTS)
