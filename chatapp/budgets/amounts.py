"""Tokens and what they cost."""

import math
from dataclasses import dataclass
from decimal import Decimal
from typing import Protocol

NANOS = 10**9
_MOST_NANOS = 10**15  # However absurd a price is, sums of costs must fit in 64 bits.


class Prices(Protocol):
    """Per million tokens."""

    @property
    def input_price(self) -> Decimal: ...

    @property
    def output_price(self) -> Decimal: ...


@dataclass(frozen=True)
class Amount:
    tokens: int = 0
    nanos: int = 0

    @classmethod
    def of(cls, prices: Prices, input_tokens: int, output_tokens: int) -> "Amount":
        millionths = input_tokens * prices.input_price + output_tokens * prices.output_price
        return cls(input_tokens + output_tokens, min(math.ceil(millionths * 1000), _MOST_NANOS))

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(self.tokens + other.tokens, self.nanos + other.nanos)

    @property
    def cost(self) -> Decimal:
        return Decimal(self.nanos) / NANOS


NOTHING = Amount()


def money(cost: Decimal) -> str:
    """With two decimals, or up to six where they say something."""
    whole, _, decimals = f"{cost:,.6f}".partition(".")
    return f"{whole}.{decimals.rstrip('0'):0<2}"


def in_words(tokens: int | None, cost: Decimal | None) -> str:
    parts = [
        None if tokens is None else f"{tokens:,} tokens",
        None if cost is None else f"cost {money(cost)}",
    ]
    return ", ".join(filter(None, parts))
