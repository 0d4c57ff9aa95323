"""The six things that are charted, and how each is put into words."""

from collections.abc import Callable
from dataclasses import dataclass

from chatapp.budgets import amounts
from chatapp.core.text import counted
from chatapp.figures.sums import Sums


@dataclass(frozen=True, kw_only=True)
class Measure:
    key: str
    title: str
    series: tuple[str, ...]
    ends: Callable[[Sums], tuple[int, ...]]
    """How far a bar reaches with each series, which includes those before it."""
    weight: str
    """The one of `WEIGHTS` that puts an agent, model or user among those that are shown."""
    tick: Callable[[float], str]
    headline: Callable[[Sums], str]
    detail: Callable[[Sums], str]
    nothing: str


def short(number: float) -> str:
    for size, suffix in (1e9, "B"), (1e6, "M"), (1e3, "k"):
        if number >= size:
            return f"{number / size:g}{suffix}"
    return f"{number:g}"


def money(nanos: float) -> str:
    """Small amounts keep enough digits not to look like none."""
    cost = amounts.Amount(nanos=round(nanos)).cost
    return amounts.money(round(cost, 2 if cost >= 1 else 4 if cost >= 0.01 else 6))


def duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return "–"
    return f"{milliseconds:g} ms" if milliseconds < 1000 else f"{round(milliseconds / 1000, 1):,g} s"


def _share(part: int, whole: int, of: str) -> str:
    return f"{100 * part / whole:.3g}% {of}" if whole > 0 else "–"


def _failures(sums: Sums) -> str:
    rate = [_share(sums.failed_answers, sums.answers, "of answers")] if sums.answers else []
    return ", ".join(rate + [counted(sums.failed_calls, "failed call")] * bool(sums.failed_calls))


FIRST_TOKEN = Measure(
    key="wait",
    title="Time to first token",
    series=("Median", "95th percentile"),
    ends=lambda sums: (sums.first_token_ms(50) or 0, sums.first_token_ms(95) or 0),
    weight="timed_calls",
    tick=duration,
    headline=lambda sums: duration(sums.first_token_ms(50)),
    detail=lambda sums: f"95% within {duration(sums.first_token_ms(95))}" if sums.timed_calls else "",
    nothing="No model has answered.",
)
MEASURES = (
    Measure(
        key="conversations",
        title="Conversations",
        series=("Begun",),
        ends=lambda sums: (sums.conversations,),
        weight="conversations",
        tick=short,
        headline=lambda sums: f"{sums.conversations:,}",
        detail=lambda sums: counted(sums.answers, "answer"),
        nothing="None was begun.",
    ),
    Measure(
        key="tokens",
        title="Tokens",
        series=("Input", "Output"),
        ends=lambda sums: (sums.input_tokens, sums.tokens),
        weight="tokens",
        tick=short,
        headline=lambda sums: f"{sums.tokens:,}",
        detail=lambda sums: f"{sums.input_tokens:,} in, {sums.output_tokens:,} out",
        nothing="None were used.",
    ),
    Measure(
        key="cost",
        title="Cost",
        series=("Cost",),
        ends=lambda sums: (sums.cost_nanos,),
        weight="cost_nanos",
        tick=lambda nanos: money(nanos) if nanos < 1e12 else short(nanos / 1e9),
        headline=lambda sums: money(sums.cost_nanos),
        detail=lambda sums: counted(sums.calls, "model call"),
        nothing="Nothing was spent. Only models that have prices cost anything.",
    ),
    FIRST_TOKEN,
    Measure(
        key="errors",
        title="Errors",
        series=("Failed answers",),
        ends=lambda sums: (sums.failed_answers,),
        weight="failed_answers",
        tick=short,
        headline=lambda sums: f"{sums.failed_answers:,}",
        detail=_failures,
        nothing="No answer failed.",
    ),
    Measure(
        key="feedback",
        title="Feedback",
        series=("Good", "Bad"),
        ends=lambda sums: (sums.good_ratings, sums.ratings),
        weight="ratings",
        tick=short,
        headline=lambda sums: _share(sums.good_ratings, sums.ratings, "good"),
        detail=lambda sums: f"{sums.good_ratings:,} good, {sums.bad_ratings:,} bad" if sums.ratings else "",
        nothing="No answer was rated.",
    ),
)
