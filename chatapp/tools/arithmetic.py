"""The operators, functions and constants that the calculator knows."""

import decimal
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import partial, reduce

from chatapp.engine.tool import ToolError
from chatapp.tools import numbers
from chatapp.tools.numbers import Number, apply, around, exact

_LARGEST_ANGLE = 10**9
_HIGHEST_EXACT_ROOT = 100
_FLOAT_DIGITS = 16


@dataclass(frozen=True)
class Function:
    call: Callable[..., Number]
    least: int = 1
    most: float = 1
    """How many arguments it takes."""


def _whole(value: Fraction, name: str) -> int:
    if value.denominator != 1:
        raise ToolError(f"{name} needs whole numbers.")
    return value.numerator


def _count(value: Fraction, name: str) -> int:
    if value < 0:
        raise ToolError(f"{name} is not defined for negative numbers.")
    return _whole(value, name)


def _in_decimal(function: Callable[..., Decimal], *values: Fraction) -> Number:
    """Work with twice the digits, since a power or a logarithm magnifies the rounding of its arguments."""
    context = numbers.context(2 * numbers.WORKING_DIGITS)
    result = function(context, *(context.divide(value.numerator, value.denominator) for value in values))
    return around(Fraction(result)) if context.flags[decimal.Inexact] else exact(Fraction(result))


def _integer_root(value: int, degree: int) -> int:
    guess = 1 << -(-value.bit_length() // degree)
    while (better := ((degree - 1) * guess + value // guess ** (degree - 1)) // degree) < guess:
        guess = better
    return int(guess)


def _power(base: Fraction, exponent: Fraction) -> Number:
    if base < 0:
        if exponent.denominator % 2 == 0:
            raise ToolError("The result is not a real number: it is an even root of a negative number.")
        return apply(operator.mul, _power(-base, exponent), exact(-1 if exponent.numerator % 2 else 1))
    if base == 0:
        return exact(base if exponent > 0 else base ** math.floor(exponent))
    if base == 1:
        return exact(1)
    if 1 < exponent.denominator <= _HIGHEST_EXACT_ROOT:
        root = Fraction(*(_integer_root(part, exponent.denominator) for part in base.as_integer_ratio()))
        if root**exponent.denominator == base:
            base, exponent = root, Fraction(exponent.numerator)
    longest = max(base.as_integer_ratio())
    if exponent.denominator == 1 and abs(exponent) * Fraction(math.log10(longest)) <= numbers.DIGITS:
        return exact(base**exponent.numerator)
    if abs(exponent) > 10**numbers.WORKING_DIGITS:
        raise ToolError(f"Too large: an exponent has more than {numbers.WORKING_DIGITS} digits.")
    return _in_decimal(decimal.Context.power, base, exponent)


def _ln(value: Fraction) -> Number:
    if value <= 0:
        raise ToolError("A logarithm needs a number above zero.")
    if 0 < abs(step := value - 1) < Fraction(1, 10**numbers.WORKING_DIGITS):
        return around(step)  # Rounding the argument would lose the whole answer.
    return _in_decimal(decimal.Context.ln, value)


def _log(value: Fraction, base: Fraction | None = None) -> Number:
    if base is None:
        return _ln(value)
    result = apply(operator.truediv, _ln(value), _ln(base))
    whole = Fraction(round(result.low))
    is_power = result.low <= whole <= result.high and _power(base, whole) == Number(value, value)
    return exact(whole) if is_power else result


def _in_floats(function: Callable[[float], float], value: Fraction) -> Number:
    near = float(value)
    edges = [near] if near == value else [math.nextafter(near, way) for way in (-math.inf, math.inf)]
    results = [around(Fraction(function(edge)), _FLOAT_DIGITS) for edge in edges]
    return Number(min(result.low for result in results), max(result.high for result in results))


def _wave(function: Callable[[float], float], angle: Fraction) -> Number:
    if abs(angle) > _LARGEST_ANGLE:
        raise ToolError(f"Too large: an angle may be at most {_LARGEST_ANGLE:,} radians.")
    if angle == 0:
        return exact(Fraction(function(0)))
    result = _in_floats(function, angle)
    return Number(max(result.low, Fraction(-1)), min(result.high, Fraction(1)))


def _tan(angle: Fraction) -> Number:
    return apply(operator.truediv, _wave(math.sin, angle), _wave(math.cos, angle))


def _arc(function: Callable[[float], float], value: Fraction) -> Number:
    if abs(value) > 1:
        raise ToolError(f"{function.__name__} needs a number from -1 to 1.")
    return _in_floats(lambda edge: function(max(-1, min(edge, 1))), value)


def _atan(value: Fraction) -> Number:
    level = Fraction(10**300)  # The curve is flat long before floats end.
    return _in_floats(math.atan, max(-level, min(value, level)))


def _round(value: Fraction, places: Fraction = Fraction(0)) -> Fraction:
    """Halves go away from zero, as at school and in spreadsheets."""
    if abs(places) > numbers.DIGITS:
        raise numbers.too_large()
    scale = Fraction(10) ** _whole(places, "The second argument of round")
    return math.floor(abs(value) * scale + Fraction(1, 2)) / scale * (-1 if value < 0 else 1)


def _perm(total: Fraction, chosen: Fraction, name: str = "perm") -> int:
    n, k = _count(total, name), _count(chosen, name)
    # A lower bound of the result's digits: each factor is at least n / e on average.
    if 0 < k <= n and k * Fraction(math.log10(n) - math.log10(math.e)) > numbers.DIGITS:
        raise numbers.too_large()
    return math.perm(n, k)


def _comb(total: Fraction, chosen: Fraction) -> int:
    n, k = _count(total, "comb"), _count(chosen, "comb")
    fewer = min(k, n - k)
    # A lower bound again: the result is at least (n / k) ** k.
    if fewer > 0 and fewer * Fraction(math.log10(n) - math.log10(fewer)) > numbers.DIGITS:
        raise numbers.too_large()
    return math.comb(n, k)


def _of_wholes(function: Callable[[int, int], int], left: Fraction, right: Fraction) -> int:
    return function(_whole(left, function.__name__), _whole(right, function.__name__))


def _fixed(function: Callable[..., Number | Fraction | int], least: int = 1, most: int = 0) -> Function:
    return Function(partial(apply, function), least, most or least)


def _folded(function: Callable[[Fraction, Fraction], Fraction | int]) -> Function:
    return Function(lambda *values: reduce(partial(apply, function), values), 2, math.inf)


def _mean(*values: Number) -> Number:
    return apply(operator.truediv, FUNCTIONS["sum"].call(*values), exact(len(values)))


PI = around(Fraction("3.14159265358979323846264338327950288419716939937510"))
CONSTANTS = {"pi": PI, "π": PI, "e": _in_decimal(decimal.Context.exp, Fraction(1))}

OPERATORS: dict[str, Callable[[Number, Number], Number]] = {
    "+": partial(apply, operator.add),
    "-": partial(apply, operator.sub),
    "*": partial(apply, operator.mul),
    "/": partial(apply, operator.truediv),
    "//": partial(apply, operator.floordiv),
    "mod": partial(apply, operator.mod),
    "^": partial(apply, _power),
}

FUNCTIONS = {
    "abs": _fixed(abs),
    "round": _fixed(_round, 1, 2),
    "floor": _fixed(math.floor),
    "ceil": _fixed(math.ceil),
    "trunc": _fixed(math.trunc),
    "sqrt": _fixed(lambda value: _power(value, Fraction(1, 2))),
    "cbrt": _fixed(lambda value: _power(value, Fraction(1, 3))),
    "pow": _fixed(_power, 2),
    "exp": _fixed(partial(_in_decimal, decimal.Context.exp)),
    "ln": _fixed(_ln),
    "log": _fixed(_log, 1, 2),
    "log2": _fixed(partial(_log, base=Fraction(2))),
    "log10": _fixed(partial(_log, base=Fraction(10))),
    "sin": _fixed(partial(_wave, math.sin)),
    "cos": _fixed(partial(_wave, math.cos)),
    "tan": _fixed(_tan),
    "asin": _fixed(partial(_arc, math.asin)),
    "acos": _fixed(partial(_arc, math.acos)),
    "atan": _fixed(_atan),
    "radians": Function(lambda angle: apply(lambda degrees, pi: degrees * pi / 180, angle, PI)),
    "degrees": Function(lambda angle: apply(lambda radians, pi: radians * 180 / pi, angle, PI)),
    "factorial": _fixed(lambda value: _perm(value, value, "factorial")),
    "perm": _fixed(_perm, 2),
    "comb": _fixed(_comb, 2),
    "gcd": _folded(partial(_of_wholes, math.gcd)),
    "lcm": _folded(partial(_of_wholes, math.lcm)),
    "min": _folded(min),
    "max": _folded(max),
    "sum": _folded(operator.add),
    "mean": Function(_mean, 2, math.inf),
}
