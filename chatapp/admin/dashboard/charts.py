"""The charts' geometry. Bars are SVG that stretches; words are HTML, which stays readable at any width."""

import heapq
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from chatapp.admin.dashboard.measures import Measure
from chatapp.figures.sums import Sums, total

MOST_DAILY = 92
RANKS = 10


@dataclass(frozen=True)
class Bar:
    label: str
    headline: str
    detail: str
    ends: list[str]
    """In hundredths of the chart's reach, for each series. As text, which no language gives a comma."""
    name: str = ""
    """Of an agent, model or user, as the sums have it."""


@dataclass(frozen=True)
class Chart:
    measure: Measure
    headline: str
    detail: str
    bars: list[Bar]
    """Empty if there is nothing to draw."""
    ticks: Sequence[str] = ()
    shapes: Sequence[str] = ()
    """For each series, the SVG path of all its columns."""
    peak: Bar | None = None
    has_more: bool = False

    @property
    def dates(self) -> list[str]:
        middle = [self.bars[len(self.bars) // 2]] if len(self.bars) > 4 else []
        return list(
            dict.fromkeys(bar.label.split(" to ")[0] for bar in [self.bars[0], *middle, self.bars[-1]])
        )


def columns(days: Mapping[date, Sums]) -> list[tuple[str, Sums]]:
    """Days, or weeks where those would be too thin. Only the first week may be short."""
    order, size = list(days), 1 if len(days) <= MOST_DAILY else 7
    runs = [order[max(0, end - size) : end] for end in reversed(range(len(order), 0, -size))]
    return [
        (
            " to ".join(f"{day.day} {day:%b}" for day in sorted({run[0], run[-1]})),
            total(map(days.__getitem__, run)),
        )
        for run in runs
    ]


def over_time(measure: Measure, whole: Sums, parts: list[tuple[str, Sums]]) -> Chart:
    words = measure.headline(whole), measure.detail(whole)
    ends = [measure.ends(sums) for _, sums in parts]
    if (highest := max(each[-1] for each in ends)) <= 0:
        return Chart(measure, *words, [])
    reach = _round_up(highest)
    bars = [_bar(measure, label, sums, reach) for label, sums in parts]
    shapes = [
        "".join(
            f"M{place}.12 {bar.ends[series - 1] if series else 0}h.76V{bar.ends[series]}h-.76z"
            for place, bar in enumerate(bars)
        )
        for series in range(len(measure.series))
    ]
    peak = bars[[each[-1] for each in ends].index(highest)]
    return Chart(measure, *words, bars, [measure.tick(reach), measure.tick(reach / 2), "0"], shapes, peak)


def leaders(measure: Measure, sums: Mapping[str, Sums]) -> list[str]:
    weights = {name: weight for name, each in sums.items() if (weight := getattr(each, measure.weight)) > 0}
    return heapq.nlargest(RANKS, weights, key=weights.__getitem__)


def ranked(
    measure: Measure, whole: Sums, sums: Mapping[str, Sums], names: list[str], labels: Mapping[str, str]
) -> Chart:
    reach = max([1, *(measure.ends(sums[name])[-1] for name in names)])
    bars = [_bar(measure, labels[name], sums[name], reach, name) for name in names]
    has_more = sum(getattr(each, measure.weight) > 0 for each in sums.values()) > len(names)
    return Chart(measure, measure.headline(whole), measure.detail(whole), bars, has_more=has_more)


def _bar(measure: Measure, label: str, sums: Sums, reach: int, name: str = "") -> Bar:
    # However little there is, it shows.
    ends = [f"{max(100 * end / reach, 0.8):.1f}" if end > 0 else "0" for end in measure.ends(sums)]
    return Bar(label, measure.headline(sums), measure.detail(sums), ends, name)


def _round_up(value: int) -> int:
    """To a round number whose half is a whole one too."""
    unit: int = 10 ** int(math.log10(value))
    steps = (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10) if unit > 1 else (2, 4, 6, 8, 10)
    return next(reach for step in steps if (reach := round(step * unit)) >= value)
