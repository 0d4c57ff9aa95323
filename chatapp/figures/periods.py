"""Periods of days, and the blocks that their sums are kept in. Days are those of UTC."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Self

from django.utils import timezone

MOST_DAYS = 366
LATEST = (7, 30, 90, 365)
"""The periods that are offered, in days up to today."""
SPANS = (1, 4, 16, 64)
"""Each sum is kept for blocks of so many days. So a year of one user is a dozen rows or two, not 365."""


def today() -> date:
    return timezone.now().date()


def block_of(day: date, span: int) -> date:
    """Its first day."""
    return day - timedelta(day.toordinal() % span)


@dataclass(frozen=True)
class Period:
    first: date
    last: date

    @classmethod
    def latest(cls, days: int) -> Self:
        return cls((last := today()) - timedelta(days - 1), last)

    def days(self) -> list[date]:
        return [self.first + timedelta(number) for number in range((self.last - self.first).days + 1)]

    def blocks(self) -> Iterator[tuple[int, date]]:
        """The spans and first days of the fewest that cover it. One may reach into the empty future."""
        day, is_open = self.first, self.last >= today()
        while day <= self.last:
            fitting = (span for span in SPANS if is_open or (self.last - day).days + 1 >= span)
            span = max(span for span in fitting if block_of(day, span) == day)
            yield span, day
            day += timedelta(span)
