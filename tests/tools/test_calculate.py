import math
from contextlib import suppress
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chatapp.engine.context import RunContext
from chatapp.engine.tool import ToolError
from chatapp.tools.arithmetic import FUNCTIONS
from chatapp.tools.calculate import calculate
from chatapp.tools.expressions import evaluate


async def result(expression):
    return await calculate.call({"expression": expression}, RunContext())


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("6*7", "42"),
        (42, "42"),
        ("0.1 + 0.2", "0.3"),
        ("1/3 * 3", "1"),
        ("1e-7", "0.0000001"),
        ("2**64 + 0.5", "18446744073709551616.5"),
        pytest.param("10^9999", "1" + "0" * 9999, id="longest"),
        ("2^3^2", "512"),
        ("-2^2", "-4"),
        ("2^-2", "0.25"),
        ("10 - 4 - 3", "3"),
        ("-7 // 2", "-4"),
        ("10%3", "1"),
        ("10 % -3", "-2"),
        ("10 mod 4", "2"),
        ("8 ÷ 2 × 3 − 1 =", "11"),
        ("3 x 4 = ?", "12"),
        ("（１２＋３）", "15"),
        ("2³ + 1½", "9.5"),
        ("2(3 + 4)", "14"),
        ("$1,234,567.50 + 1_000 + 1\u202f000 + 1'000", "1237567.5"),
        ("15% of 200", "30"),
        ("100%-5%", "0.95"),
        ("100 * (1 + 5%)^2", "110.25"),
        ("√16 + math.sqrt(2.25) + 5!", "125.5"),
        ("(-8)^(1/3)", "-2"),
        ("LOG10(1000) + log(8, 2) + log2(0.5) + ln(1)", "5"),
        ("round(2.675, 2) + round(-2.5)", "-0.32"),
        ("gcd(48,180)", "12"),
        ("sum([1, 2, 3]) + mean(1, 2) + comb(52, 5)", "2598967.5"),
        ("floor(pi * 100)", "314"),
    ],
)
async def test_an_exact_result_is_just_the_number(expression, expected):
    assert await result(expression) == expected


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("-2/3", "-0.666666666667 (exactly -2/3)"),
        ("10^13/3", "3333333333333.3333 (exactly 10000000000000/3)"),
        ("2pi", "6.28318530718"),
        ("sqrt(2)^2", "2"),
        ("sin(pi)", "0"),
        ("tan(45°)", "1"),
        ("exp(1000)", "1.97007111402e+434"),
        ("sqrt(2) + 1e20 - 1e20", "1.41421356237"),
        ("(1 + 0.05/365)^(365*30)", "4.48122868852"),
        ("ln(1 + 1e-200)", "1e-200"),
    ],
)
async def test_an_inexact_result_says_so(expression, expected):
    assert await result(expression) == f"approximately {expected}"


@pytest.mark.parametrize(
    ("expression", "note"),
    [("1,234 * 2", "2468 (reading 1,234 as 1234)"), ("log(100)", "natural"), ("sin(30)", "radians")],
)
async def test_a_convention_that_was_assumed_is_named(expression, note):
    assert note in await result(expression)


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("9**9**9", "Too large"),
        ("10^10000", "Too large"),
        ("10^9999 * 10 / 10", "Too large"),
        ("factorial(10**9)", "Too large"),
        ("comb(10^9, 10^8)", "Too large"),
        ("1e999999999", "Too large"),
        ("exp(10^9)", "Too large"),
        ("round(1, 10^9)", "Too large"),
        ("sin(1e100)", "Too large"),
        ("1e-999999999", "Too small"),
        ("0.5^(10^9)", "Too small"),
        pytest.param("1+" * 2500 + "1", "Too long", id="long"),
        pytest.param("abs(" * 64 + "1" + ")" * 64, "Too deep", id="deep"),
        pytest.param("-" * 1000 + "1", "Too deep", id="signs"),
        pytest.param("9^9999*0+" * 100 + "1", "Too much work", id="laborious"),
        ("1/0", "divides by zero"),
        ("0^-0.5", "divides by zero"),
        ("tan(pi/2)", "divides by zero"),
        ("sqrt(-1)", "not a real number"),
        ("ln(0)", "above zero"),
        ("asin(2)", "from -1 to 1"),
        ("2.5!", "whole numbers"),
        ("floor(sqrt(2)^2)", "No reliable result"),
        ("sqrt(1e200 + 1) - 1e100", "No reliable result"),
        ("200 + 10%", "Ambiguous"),
        ("10%-3", "Ambiguous"),
        ("6/2(1+2)", "Ambiguous"),
        ("max(1,500, 2)", "Ambiguous"),
        ("log(1,000)", "Ambiguous"),
        ("1,5 + 2", "decimals with a point"),
        ("1.234,56", "decimals with a point"),
        ("0x10", "base 10"),
        ("5!!", "Unexpected"),
        ("1 2", "operator is missing"),
        (" ", "empty"),
        ("1 +", "ends too early"),
        ("(1 + 2", "never closed"),
        ("pow(1, 2, 3)", "at most 2"),
        ("__import__('os')", "Unknown name"),
    ],
)
async def test_a_refusal_names_its_cause(expression, cause):
    with pytest.raises(ToolError, match=cause):
        await result(expression)


def _joined(parts):
    (left, a), sign, (right, b) = parts
    if sign == "/" and b == 0:
        return left, a
    return f"({left} {sign} {right})", a / b if sign == "/" else {"+": a + b, "-": a - b, "*": a * b}[sign]


@given(
    st.recursive(
        st.decimals(-(10**9), 10**9, places=4).map(lambda number: (f"{number:f}", Fraction(number))),
        lambda inner: st.tuples(inner, st.sampled_from("+-*/"), inner).map(_joined),
        max_leaves=12,
    )
)
def test_plain_arithmetic_agrees_with_fractions(case):
    expression, expected = case
    value = evaluate(expression).value
    assert value.low == value.high == expected


@given(st.sampled_from(["sqrt", "cbrt", "exp", "log", "log2", "sin", "cos", "atan"]), st.integers(1, 10**5))
def test_functions_agree_with_floats(name, steps):
    argument = steps / 256
    value = evaluate(f"{name}({argument})").value
    assert float(value.low) == pytest.approx(getattr(math, name)(argument), rel=1e-12)


@given(
    st.sampled_from(sorted(FUNCTIONS)),
    st.lists(st.sampled_from(["0", "1", "-1", "0.5", "pi", "sin(pi)", "9e9999", "1e-9999"]), max_size=2),
    st.text("()+-*/^%!,. 019e²½\0\ud83d", max_size=4),
)
async def test_nothing_but_a_tool_error_escapes(name, arguments, tail):
    with suppress(ToolError):
        assert (await result(f"{name}({', '.join(arguments)}){tail}")).isprintable()
