"""What every embedding model offers."""

import math
from array import array
from collections.abc import Sequence
from typing import Protocol

DIMENSIONS = 8_192

Embedding = Sequence[float]


class CannotEmbed(Exception):
    """The cause, in whole sentences that are fit to show."""

    def __init__(self, reason: str, *, may_pass: bool = False, maybe_too_long: bool = False) -> None:
        super().__init__(reason)
        self.may_pass = may_pass
        self.maybe_too_long = maybe_too_long


class Embedder(Protocol):
    @property
    def identity(self) -> str:
        """Differs between any two whose vectors cannot be compared."""

    async def embed(self, texts: Sequence[str]) -> list[Embedding]:
        """A vector of length 1 for each text, or `CannotEmbed`. Any event loop may call it."""


def normalised(rows: Sequence[Sequence[float]], count: int) -> list[Embedding]:
    """Check what a model gave for `count` texts, and scale each vector to length 1."""
    if len(rows) != count:
        raise CannotEmbed(f"It gave {len(rows)} vectors for {count} texts.")
    if len({len(row) for row in rows}) > 1 or not all(0 < len(row) <= DIMENSIONS for row in rows):
        raise CannotEmbed(f"Its vectors must all have one size, from 1 to {DIMENSIONS:,} numbers.")
    lengths = [math.hypot(*row) or 1 for row in rows]
    if not all(map(math.isfinite, lengths)):
        raise CannotEmbed("It gave numbers that are not finite.")
    return [
        array("f", [number / length for number in row]) for row, length in zip(rows, lengths, strict=True)
    ]
