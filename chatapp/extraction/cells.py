"""A spreadsheet's value as a person sees it. Dates are ISO 8601, since 01/02/2024 depends on who looks."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

from openpyxl.utils.escape import unescape

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|[eE][-+]0+|.', re.IGNORECASE)
_DIGITS = ("0", "#", "?")
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


def shown(value: object, number_format: str | None) -> str:
    match value:
        case str():
            return unescape(value)
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, number_format or "General")
        case datetime():
            return _moment(value, (number_format or "").lower())
        case date():
            return value.isoformat()
        case time():
            return value.isoformat("seconds" if value.second else "minutes")
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return getattr(value, "text", "") or ""  # An array formula.


def _moment(value: datetime, number_format: str) -> str:
    codes = "".join(token for token in _sections(number_format)[0] if len(token) == 1)
    if "h" in codes and value.time() != time():
        return value.isoformat(" ", "seconds" if "s" in codes and value.second else "minutes")
    return value.date().isoformat()[: None if "d" in codes or "y" not in codes else len("2024-01")]


def _number(value: float, number_format: str) -> str:
    general = f"{value:.15g}" if isinstance(value, float) else str(value)
    sections = _sections(number_format)
    own_sign = value < 0 and len(sections) > 1
    tokens = sections[own_sign]
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    # Fractions, exponents and conditions read as well without their format.
    if not places or any(t == "/" or t[:2].upper() in ("E+", "E-", "[<", "[>", "[=") for t in tokens):
        return general
    first, last = places[0] - (tokens[places[0] - 1] == "."), places[-1] + 1
    before, after = ("".join(map(_literal, part)) for part in (tokens[:first], tokens[last:]))
    scale = 2 * tokens.count("%") - 3 * (len(after) - len(after.lstrip(",")))
    digits = _digits(abs(Decimal(general)).scaleb(scale), tokens[first:last])
    text = f"{before}{digits}{after.lstrip(',')}".strip()
    # A minus that only the colour red stood for is put back.
    signed = own_sign and any(mark in before + after for mark in "-−(")
    return f"-{text}" if value < 0 and not signed else text


def _digits(value: Decimal, tokens: tuple[str, ...]) -> str:
    whole, _, fraction = "".join(map(_literal, tokens)).partition(".")
    decimals = sum(map(fraction.count, _DIGITS))
    rounded = value.quantize(Decimal(1).scaleb(-decimals), context=_ROUNDING)
    integer, _, rest = format(rounded, ",f" if "," in whole else "f").partition(".")
    if "," not in whole:
        integer = _fill(integer.zfill(whole.count("0")), whole)
    rest = rest.rstrip("0").ljust(fraction.count("0"), "0")
    return f"{integer}.{rest}" if rest else integer


def _fill(digits: str, pattern: str) -> str:
    """From the right, as in the 000-0000 of a telephone number."""
    left, filled = list(digits), []
    for mark in reversed(pattern):
        filled.append(mark if mark not in _DIGITS else left.pop() if left else "")
    return "".join([*left, *reversed(filled)])


def _literal(token: str) -> str:
    if token.startswith("[$"):  # A currency and its locale.
        return token[2:-1].partition("-")[0]
    return "" if token[0] in "[_*" else token.strip('"').removeprefix("\\")


@lru_cache(maxsize=1024)
def _sections(number_format: str) -> list[tuple[str, ...]]:
    """For positive numbers, then negative ones."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return [tuple(section) for section in sections if "@" not in section or section is sections[0]]
