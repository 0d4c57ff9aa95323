"""What is counted, and how it adds up."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, fields

import orjson

# Medians do not add up, but counts of bands do. Each band is a tenth wider than the last.
_BAND = 1.1


@dataclass(slots=True)
class Sums:
    conversations: int = 0
    answers: int = 0
    failed_answers: int = 0
    calls: int = 0
    failed_calls: int = 0
    timed_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_nanos: int = 0
    good_ratings: int = 0
    bad_ratings: int = 0
    waits: Counter[str] = field(default_factory=Counter)
    """By band, the number of first tokens."""

    def __bool__(self) -> bool:
        return any(self.counters())

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def ratings(self) -> int:
        return self.good_ratings + self.bad_ratings

    def counters(self) -> list[int]:
        return [getattr(self, name) for name in COUNTERS]

    def add(self, other: "Sums") -> None:
        for name in COUNTERS:
            if amount := getattr(other, name):
                setattr(self, name, getattr(self, name) + amount)
        if other.waits:
            self.waits.update(other.waits)

    def add_waits(self, stored: str) -> None:
        self.waits.update(orjson.loads(stored))

    def stored_waits(self) -> str:
        return orjson.dumps({name: count for name, count in self.waits.items() if count}).decode()

    def first_token_ms(self, percentile: int) -> int | None:
        """To within 5%."""
        rank = math.ceil(self.waits.total() * percentile / 100)
        for name in sorted(self.waits, key=int) if rank > 0 else ():
            if (rank := rank - self.waits[name]) <= 0:
                return round(_BAND ** int(name))
        return None


COUNTERS = tuple(each.name for each in fields(Sums) if each.name != "waits")


def band(milliseconds: int) -> str:
    return str(round(math.log(max(milliseconds, 1), _BAND)))


def total(parts: Iterable[Sums]) -> Sums:
    whole = Sums()
    for part in parts:
        whole.add(part)
    return whole
