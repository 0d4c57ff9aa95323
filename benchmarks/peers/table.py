"""The products' figures side by side, and chatapp's against its targets."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from benchmarks.peers.figures import CPU_STREAMS, FIRST_TOKEN_STREAMS, ROWS, Figures

_LABELS = {
    "cpu": f"CPU ms per 1,000 tokens, {CPU_STREAMS} streams",
    "first-token": f"added ms to first token, p95, {FIRST_TOKEN_STREAMS} streams",
    "streams": "streams held, whole and under 1 s behind",
    "memory": "idle memory, MiB",
    "start": "warm start, s",
}

Taken = Mapping[str, Figures]
"""By product."""


@dataclass(frozen=True)
class Target:
    row: str
    peer: str
    times: float
    at_least: bool = False

    def ratio(self, taken: Taken) -> float:
        theirs = taken[self.peer][self.row]
        return taken["chatapp"][self.row] / theirs if theirs > 0 else math.nan

    def is_met(self, taken: Taken) -> bool:
        return self.ratio(taken) >= self.times if self.at_least else self.ratio(taken) <= self.times

    def verdict(self, taken: Taken) -> str:
        bound = f"at {'least' if self.at_least else 'most'} {self.times:g}"
        return f"{self.ratio(taken):.2f} x {self.peer} ({bound}): {'met' if self.is_met(taken) else 'MISSED'}"


TARGETS = (
    Target("cpu", "Chainlit", 0.5),
    Target("cpu", "Open WebUI", 0.2),
    Target("first-token", "Chainlit", 1),
    Target("streams", "Chainlit", 4, at_least=True),
    Target("memory", "Open WebUI", 0.2),
    Target("start", "Chainlit", 1),
)


def judged(taken: Taken) -> list[Target]:
    """Those for which both sides were measured."""
    return [each for each in TARGETS if each.peer in taken and each.row in taken.get("chatapp", {})]


def lines(taken: Taken) -> Iterator[str]:
    yield f"{'':<42}" + "".join(f"{name:>12}" for name in taken)
    for row in ROWS:
        if all(row in figures for figures in taken.values()):
            cells = "".join(f"{figures[row]:>12,.{2 * (row == 'start')}f}" for figures in taken.values())
            verdicts = "; ".join(each.verdict(taken) for each in judged(taken) if each.row == row)
            yield f"{_LABELS[row]:<42}{cells}   {verdicts}".rstrip()
