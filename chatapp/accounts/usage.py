"""What a user has spent, by day and by model, as the ledger has it."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.db.models import Count, Max, Q, Sum
from django.db.models.functions import TruncDate
from django.utils import timezone
from django.utils.translation import gettext as _

from chatapp.core.errors import Invalid
from chatapp.models import ModelCall, User

DAYS = 30
MOST_DAYS = 366


@dataclass(frozen=True)
class Spent:
    runs: int = 0
    """A run counts under the day and model of its last call, which in a team is the leader's."""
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
    calls = ModelCall.objects.filter(user=user, is_eval=False, started_at__range=span)
    last_of_each_run = calls.exclude(root_run_id=None).values("root_run_id").annotate(last=Max("pk"))
    groups = calls.values_list(TruncDate("started_at", tzinfo=zone), "model_name").annotate(
        runs=Count("pk", filter=Q(pk__in=last_of_each_run.values("last"))),
        read=Sum("input_tokens"),
        written=Sum("output_tokens"),
        guessed=Count("pk", filter=Q(estimated=True)),
    )
    spent = {
        (day, model): Spent(runs, read, written, guessed > 0)
        for day, model, runs, read, written, guessed in groups
        if runs or read or written
    }
    order = sorted(spent, key=lambda key: (today - key[0], key[1]))
    return Report(first, today, {key: spent[key] for key in order})
