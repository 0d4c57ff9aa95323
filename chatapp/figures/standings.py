"""Who leads in the latest days, found without adding up every user. It is all derived from the sums."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date, timedelta

from django.db.models import Min, QuerySet

from chatapp.figures import periods, report
from chatapp.figures.periods import LATEST, Period
from chatapp.figures.sums import Sums
from chatapp.models import DailyFigure
from chatapp.models.figures import WEIGHTS, Standing

AT_ONCE = 200


def leaders(tenant_id: int | None, period: Period, each: int) -> set[str] | None:
    """The first by each weight. None if no standings are kept for this period, or they are out of date."""
    days = len(period.days())
    if days not in LATEST or period.last != periods.today() or lapsed().exists():
        return None
    rows = Standing.objects.filter(days=days, tenant_id=tenant_id or DailyFigure.ALL_TENANTS)
    names = rows.values_list("name", flat=True)
    tops = (names.filter(**{f"{weight}__gt": 0}).order_by(f"-{weight}")[:each] for weight in WEIGHTS)
    return {name for top in tops for name in top}


def lapsed() -> QuerySet[Standing]:
    return Standing.objects.filter(lapses_on__lte=periods.today())


def renew(changed: Iterable[tuple[date, str]]) -> None:
    """For these days and users, and for some that have lapsed. Under the lock of `summing`."""
    names: dict[int, set[str]] = defaultdict(set)
    today = periods.today()
    for day, name in changed:
        for days in LATEST:
            if (today - day).days < days:
                names[days].add(name)
    for days, name in lapsed().values_list("days", "name")[:AT_ONCE]:
        names[days].add(name)
    for days, some in names.items():
        Standing.objects.filter(days=days, name__in=some).delete()
        Standing.objects.bulk_create(_worked_out(days, some))


def _worked_out(days: int, names: Collection[str]) -> list[Standing]:
    blocks = report.blocks(None, Period.latest(days), DailyFigure.By.USER, names)
    sums: dict[tuple[int, str], Sums] = defaultdict(Sums)
    first: dict[str, date] = {}
    for name, own, day, *counters in blocks.values_list("name", "tenant_id").annotate(
        Min("day"), *report.SUMMED
    ):
        first[name] = min(day, first.get(name, day))
        for tenant_id in own, DailyFigure.ALL_TENANTS:
            sums[tenant_id, name].add(Sums(*counters))
    return [
        Standing(
            days=days,
            tenant_id=tenant_id,
            name=name,
            lapses_on=first[name] + timedelta(days),
            **{weight: getattr(each, weight) for weight in WEIGHTS},
        )
        for (tenant_id, name), each in sums.items()
    ]
