"""What a user's runs have spent, by day and by model."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.db.models import Count, Q, QuerySet, Sum
from django.db.models.functions import TruncDate
from django.utils import timezone
from django.utils.translation import gettext as _

from chatapp.core.errors import Invalid
from chatapp.models import Run, User
from chatapp.models.transactions import reading

DAYS = 30
MOST_DAYS = 366


@dataclass(frozen=True)
class Spent:
    runs: int = 0
    """A team's or a council's answer is one run, under its leader's model."""
    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False

    def __add__(self, other: "Spent") -> "Spent":
        return Spent(
            self.runs + other.runs,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.estimated or other.estimated,
        )

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


@dataclass(frozen=True)
class Report:
    first_day: date
    last_day: date
    spent: dict[tuple[date, str], Spent]
    """By day and model, the latest day first."""

    @property
    def total(self) -> Spent:
        return sum(self.spent.values(), Spent())

    def by_model(self) -> list[tuple[str, Spent]]:
        """The most used first."""
        models: dict[str, Spent] = defaultdict(Spent)
        for (_day, model), spent in self.spent.items():
            models[model] += spent
        return sorted(models.items(), key=lambda pair: -pair[1].tokens)

    def by_day(self) -> list[tuple[date, Spent]]:
        """Idle days too, the earliest first."""
        count = (self.last_day - self.first_day).days + 1
        days = {self.first_day + timedelta(n): Spent() for n in range(count)}
        for (day, _model), spent in self.spent.items():
            days[day] += spent
        return list(days.items())


def report(user: User, days: int = DAYS) -> Report:
    """Up to today, in the user's time zone. Evaluations are left out, with their members' runs."""
    if not 1 <= days <= MOST_DAYS:
        raise Invalid(_("days: must be from 1 to %(most)d.") % {"most": MOST_DAYS})
    zone = ZoneInfo(user.time_zone)
    today = timezone.localdate(timezone=zone)
    first = today - timedelta(days - 1)
    span = [datetime.combine(first, time.min, zone), datetime.combine(today, time.max, zone)]
    # One that was never attempted was withdrawn, or came with a copied or imported conversation.
    runs = Run.objects.filter(Q(attempt__gt=0) | Q(root__attempt__gt=0), user=user)
    runs = runs.filter(conversation__is_eval=False)
    spent: dict[tuple[date, str], Spent] = defaultdict(Spent)
    with reading():
        for key, sums in _sums(runs.filter(created_at__range=span), "", zone):
            spent[key] += sums
        # A run's tokens include its members', which are listed under their own models.
        for key, sums in _sums(runs.filter(parent__created_at__range=span), "parent__", zone):
            spent[key] += Spent(0, -sums.input_tokens, -sums.output_tokens)
    order = sorted(spent, key=lambda key: (today - key[0], key[1]))
    return Report(first, today, {key: spent[key] for key in order})


def _sums(runs: QuerySet[Run], of: str, zone: ZoneInfo) -> Iterator[tuple[tuple[date, str], Spent]]:
    """Grouped by the day and model of the run at the path `of`."""
    day = TruncDate(f"{of}created_at", tzinfo=zone)
    groups = runs.values_list(day, f"{of}model_name", f"{of}fallback_name").annotate(
        roots=Count("pk", filter=Q(parent=None)),
        read=Sum("input_tokens"),
        written=Sum("output_tokens"),
        guessed=Count("pk", filter=Q(usage_estimated=True)),
    )
    for on, model, fallback, roots, read, written, guessed in groups:
        yield (on, fallback or model), Spent(roots, read, written, guessed > 0)
