"""The calculator's numbers: exact where that is possible, otherwise a narrow range, and never huge."""

import decimal
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from chatapp.engine.tool import ToolError

DIGITS = 10_000
WORKING_DIGITS = 50

_TOO_LARGE = 10**DIGITS
_LONGEST_DENOMINATOR = 10**500  # Reducing a fraction takes quadratic time.


@dataclass(frozen=True)
class Number:
    """The true value lies from `low` to `high`, so a result knows how many of its digits to trust."""

    low: Fraction
    high: Fraction

    @property
    def is_exact(self) -> bool:
        return self.low == self.high

    @property
    def length(self) -> int:
        """About how many digits it takes to write down."""
        return max(part.bit_length() for part in self.high.as_integer_ratio()) * 3 // 10


def exact(value: Fraction | int) -> Number:
    """`value` itself, or a range around it if it is a fraction too long to carry along."""
    value = Fraction(value)
    if abs(value) >= _TOO_LARGE:
        raise too_large()
    if value.denominator <= _LONGEST_DENOMINATOR:
        return Number(value, value)
    if abs(value.numerator) * _TOO_LARGE < value.denominator:
        raise too_small()
    return around(Fraction(to_decimal(value)))


def around(value: Fraction, digits: int = WORKING_DIGITS) -> Number:
    """A value that was rounded to `digits` digits."""
    error = abs(value) / 10 ** (digits - 1)
    return Number(value - error, value + error)


def apply(function: Callable[..., Number | Fraction | int], *arguments: Number) -> Number:
    """Apply a function of fractions to numbers, by trying it at the edges of their ranges."""
    results = [
        result if isinstance(result := function(*point), Number) else exact(result)
        for point in itertools.product(*map(_edges, arguments))
    ]
    low, high = min(result.low for result in results), max(result.high for result in results)
    if low == high:
        return exact(low)
    return Number(_outward(low, decimal.ROUND_FLOOR), _outward(high, decimal.ROUND_CEILING))


def context(digits: int = WORKING_DIGITS, rounding: str = decimal.ROUND_HALF_UP) -> decimal.Context:
    """Decimal arithmetic that raises, instead of going on, beyond the calculator's range."""
    traps = [decimal.Overflow, decimal.Subnormal, decimal.InvalidOperation, decimal.DivisionByZero]
    return decimal.Context(digits, rounding, Emin=-DIGITS, Emax=DIGITS - 1, traps=traps)


def to_decimal(
    value: Fraction, digits: int = WORKING_DIGITS, rounding: str = decimal.ROUND_HALF_UP
) -> Decimal:
    return context(digits, rounding).divide(value.numerator, value.denominator)


def too_large() -> ToolError:
    return ToolError(f"Too large: a number in this calculation has more than {DIGITS:,} digits.")


def too_small() -> ToolError:
    return ToolError(f"Too small: a number in this calculation is closer to zero than 1e-{DIGITS}.")


def _edges(number: Number) -> set[Fraction]:
    # Zero is where a quotient has its pole and a square its turning point.
    return {number.low, number.high} | ({Fraction(0)} if number.low < 0 < number.high else set())


def _outward(value: Fraction, rounding: str) -> Fraction:
    return Fraction(to_decimal(value, rounding=rounding))
