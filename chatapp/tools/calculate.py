"""The `calculate` tool, and how its results are worded."""

from decimal import Decimal
from fractions import Fraction

from chatapp.engine.tool import ToolError, tool
from chatapp.tools.expressions import evaluate
from chatapp.tools.numbers import Number, to_decimal

_SHOWN_DIGITS = 12
_FEWEST_DIGITS = 3
_EXACT_PLACES = 60
_LONGEST_FRACTION = 10**30
_NEGLIGIBLE = Fraction(1, 10**_SHOWN_DIGITS)


@tool(repeatable=True)
def calculate(expression: str) -> str:
    """Calculate an arithmetic expression."""
    outcome = evaluate(expression)
    text, notes = _in_words(outcome.value)
    notes += outcome.notes
    return f"{text} ({'; '.join(notes)})" if notes else text


def _in_words(number: Number) -> tuple[str, tuple[str, ...]]:
    """The decimal comes first, since a small model copies the first number that it sees."""
    if not number.is_exact:
        return f"approximately {_trusted(number)}", ()
    value = number.low
    if value.denominator == 1:
        return f"{Decimal(value.numerator):f}", ()  # str() refuses a long integer.
    if 10**_EXACT_PLACES % value.denominator == 0:
        return f"{to_decimal(value, value.numerator.bit_length() + _EXACT_PLACES):f}", ()
    is_short = max(abs(value.numerator), value.denominator) < _LONGEST_FRACTION
    return f"approximately {_trusted(number)}", (f"exactly {value}",) if is_short else ()


def _trusted(number: Number) -> str:
    """Only the digits that hold for the whole of the number's range."""
    middle, width = (number.low + number.high) / 2, number.high - number.low
    if number.low <= 0 <= number.high and width < _NEGLIGIBLE:
        return "0"
    # A large amount keeps its cents.
    wanted = _SHOWN_DIGITS if abs(middle) >= 10**20 else max(_SHOWN_DIGITS, len(str(int(abs(middle)))) + 4)
    for digits in range(wanted, _FEWEST_DIGITS - 1, -1):
        if width * 10**digits <= abs(middle):
            rounded = to_decimal(middle, digits)
            mantissa, e, exponent = f"{rounded:{'f' if -7 < rounded.adjusted() < digits else 'e'}}".partition(
                "e"
            )
            return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + e + exponent
    raise ToolError("No reliable result: it depends on digits that an inexact step has rounded away.")
