"""What the mock model writes. A prompt names its answer, so a client knows what must arrive."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, islice
from random import Random
from typing import Self

OPENING = "Certainly"
"""Every answer's first token, which is easy to spot in any protocol."""
LEADER_SAYS = "Done."
"""A team's leader hands each line of its prompt to a member, and then says this."""

_TOKEN = re.compile(r"\s*(?:\w+|[^\w\s]+)")
_PROMPT = re.compile(r"Write (\w+) number (\d+) in (\d+) tokens, (\d+) a second\.")
_VOCABULARY = re.findall(
    r"\w+",
    """
    the a of to and in that is for with each when before after every request worker queue
    server client message result cache index table query retry timeout batch stream record
    reads writes keeps sends checks returns stores handles small slow stable ordered shared
    first later again usually only latency memory process thread socket budget limit change
    """,
)


@dataclass(frozen=True)
class Answer:
    shape: str = "mixed"
    length: int = 400
    """In tokens."""
    rate: int = 50
    """Tokens a second."""
    seed: int = 0

    @classmethod
    def asked_by(cls, prompt: str) -> Self:
        if not (match := _PROMPT.fullmatch(prompt)):
            raise ValueError(f"{prompt!r} names no answer.")
        return cls(shape=match[1], seed=int(match[2]), length=int(match[3]), rate=int(match[4]))

    @property
    def prompt(self) -> str:
        return f"Write {self.shape} number {self.seed} in {self.length} tokens, {self.rate} a second."

    @property
    def seconds(self) -> float:
        return self.length / self.rate

    def tokens(self) -> Iterator[str]:
        yield OPENING
        pieces = SHAPES[self.shape](Random(self.seed))
        yield from islice((token for piece in pieces for token in _TOKEN.findall(piece)), self.length - 1)

    def text(self) -> str:
        return "".join(self.tokens())


def _words(random: Random, number: int) -> str:
    return " ".join(random.choices(_VOCABULARY, k=number))


def _sentences(random: Random, number: int) -> str:
    return " ".join(_words(random, random.randint(9, 16)).capitalize() + "." for _ in range(number))


def _code(random: Random) -> Iterator[str]:
    yield "\n\n```python"
    for number in count():
        yield (
            f"\n\ndef load_{number}(items, limit={random.randint(2, 99)}):\n"
            f"    # {_words(random, 6)}\n    total = 0\n    for item in items[:limit]:\n"
            f"        total += item.size * {random.randint(2, 9)}\n    return total"
        )


def _list(random: Random) -> Iterator[str]:
    gap = "\n\n"
    while True:
        yield f"{gap}- `{_words(random, 1)}`: {_words(random, 8)}"
        gap = "\n"


def _table(random: Random) -> Iterator[str]:
    yield "\n\n| Name | Count | Note |\n| --- | --- | --- |"
    while True:
        yield f"\n| {_words(random, 1)} | {random.randint(1, 999)} | {_words(random, 3)} |"


def _mixed(random: Random) -> Iterator[str]:
    while True:
        yield f"\n\n## {_words(random, 3).capitalize()}"
        yield f"\n\n{_sentences(random, 1)} **{_words(random, 2).capitalize()}** {_words(random, 7)}."
        yield f" {_sentences(random, 2)}"
        yield from islice(_list(random), 4)
        yield from islice(_code(random), 2)
        yield "\n```"
        yield from islice(_table(random), 5)
        for _ in range(2):
            yield f"\n\n{_sentences(random, 5)}"


SHAPES: dict[str, Callable[[Random], Iterator[str]]] = {
    "mixed": _mixed,
    "code": _code,
    "list": _list,
    "table": _table,
}
"""Endless Markdown. All but the first are one single block."""
