"""What a seed decides: the conversations, what is asked in each, and the kills."""

import re
from dataclasses import dataclass
from itertools import islice
from random import Random
from typing import Self

from benchmarks.answers import Answer

KINDS = ("plain", "tools", "team", "approval", "stop")
TEAM = "soak-team"
AGENT = "soak"
AGENTS = f"""
name: {AGENT}
tools: [record, pay]
needs_approval: [pay]
---
name: {TEAM}
kind: team
members: [{AGENT}]
"""

_PROMPT = re.compile(r"Act out (\w+) number (\d+)\.\Z")


@dataclass(frozen=True)
class Script:
    """What the model does for one prompt. The prompt names it, so the model needs no memory."""

    name: str
    number: int

    @classmethod
    def asked_by(cls, prompt: str) -> Self:
        if not (match := _PROMPT.search(prompt)):
            raise ValueError(f"{prompt!r} names no script.")
        return cls(match[1], int(match[2]))

    @property
    def prompt(self) -> str:
        return f"Act out {self.name} number {self.number}."

    @property
    def answer(self) -> Answer:
        return Answer(length=100, seed=self.number)

    @property
    def rounds(self) -> list[list[tuple[str, dict[str, str]]]]:
        """The calls that come before the answer. No two calls in a soak have the same key."""
        key = f"{self.name}-{self.number}"
        match self.name:
            case "tools":
                together = [("record", {"key": f"{key}-{letter}"}) for letter in "ab"]
                return [together, [("record", {"key": f"{key}-c"})]]
            case "approval":
                return [[("pay", {"key": key})]]
            case "team":
                tasks = [Script(name, self.number).prompt for name in ("member", "plain")]
                return [[("ask_agent", {"agent": AGENT, "task": task}) for task in tasks]]
            case "member":
                return [[("record", {"key": key})]]
        return []


@dataclass(frozen=True)
class Turn:
    script: Script
    approves: bool
    stops_after: int | None
    """Events, counted from the run's start."""

    @property
    def kind(self) -> str:
        return "stop" if self.stops_after else self.script.name

    @property
    def agent(self) -> str:
        return TEAM if self.script.name == "team" else AGENT


@dataclass(frozen=True)
class Kill:
    after_runs: int
    """That many have been sent."""
    delay_seconds: float
    role: str
    index: int
    """Never 0: the first process of each role is spared, to show whether it grows."""


def conversations(seed: int, runs: int) -> list[list[Turn]]:
    random = Random(seed)
    kinds = [KINDS[number % len(KINDS)] for number in range(runs)]
    random.shuffle(kinds)
    turns = iter([_turn(random, kind, number) for number, kind in enumerate(kinds)])
    return list(iter(lambda: list(islice(turns, random.randint(1, 3))), []))


def kills(seed: int, count: int, runs: int, processes: int) -> list[Kill]:
    """One in each equal stretch of the runs, half of them of workers."""
    random = Random(f"kills {seed}")
    roles = [("worker", "server")[number % 2] for number in range(count)]
    random.shuffle(roles)
    return [
        Kill(int((n + random.random()) * runs / count), random.random(), role, random.randrange(1, processes))
        for n, role in enumerate(roles)
    ]


def _turn(random: Random, kind: str, number: int) -> Turn:
    if kind == "stop":
        return Turn(Script(random.choice(["plain", "tools", "team"]), number), True, random.randint(1, 8))
    return Turn(Script(kind, number), random.random() < 0.75, None)
