"""Reads arithmetic as people and models write it, and works it out on the way."""

import decimal
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction

from chatapp.core.text import clean, shorten
from chatapp.engine.tool import ToolError
from chatapp.tools import numbers
from chatapp.tools.arithmetic import CONSTANTS, FUNCTIONS, OPERATORS
from chatapp.tools.numbers import Number, exact

CHARS = 5_000
DEPTH = 64
LONGEST_NUMBERS = 30
"""The work allowed, as so many numbers of the greatest length."""

_TOKEN = re.compile(
    r"""
    [$€£]?(?P<number>
        (?: [1-9][0-9]{0,2} (?P<separator>[,'’ ]) [0-9]{3} (?:(?P=separator)[0-9]{3})* (?![0-9])
          | [0-9]+ (?:_[0-9]+)*
          | (?=\.[0-9])
        ) (?:\.[0-9]*)? (?:e[+-]?[0-9]+)?
    )
    | (?:math\.)? (?P<word> log10 | log2 | [a-z_]+ )
    | (?P<symbol> \*\* | // | \S )
    """,
    re.VERBOSE,
)
_RAISED = re.compile("⁻?[⁰¹²³⁴-⁹]+")
_VULGAR = re.compile("([0-9.]*) ?([¼-¾⅐-⅞])")
_HEXADECIMAL = re.compile(r"(?<![0-9.,])0x[0-9a-f]")
_SPELLINGS = {
    "**": "^",
    **dict.fromkeys(["×", "·", "⋅", "∗", "x", "of"], "*"),
    **dict.fromkeys("÷∕⁄", "/"),
    **dict.fromkeys("−–", "-"),
}
_CLOSERS = {"(": ")", "[": "]"}


@dataclass(frozen=True)
class Outcome:
    value: Number
    notes: tuple[str, ...]
    """How anything that could be read in two ways was read."""


def evaluate(expression: str) -> Outcome:
    if len(expression) > CHARS:
        raise ToolError(f"Too long: an expression may have {CHARS:,} characters.")
    try:
        return _Parser(list(_tokens(expression))).whole()
    except ZeroDivisionError:
        raise ToolError("Undefined: this divides by zero.") from None
    except decimal.Overflow:
        raise numbers.too_large() from None
    except (decimal.Subnormal, decimal.Underflow):
        raise numbers.too_small() from None


@dataclass(frozen=True)
class _Token:
    text: str
    is_number: bool = False
    after_space: bool = False

    @property
    def starts_operand(self) -> bool:
        return self.is_number or self.text in {"√", *_CLOSERS} or self.text in FUNCTIONS | CONSTANTS


_END = _Token("")


def _tokens(expression: str) -> Iterator[_Token]:
    # Unicode's normal form alone would turn 2³ into 23, and 1½ into 11/2.
    text = _RAISED.sub(r"^(\g<0>)", clean(expression))
    text = _VULGAR.sub(lambda match: f"({match[1] or 0}+{match[2]})", text)
    if odd := next((char for char in text if char.isnumeric() and not _is_plain_digit(char)), None):
        raise ToolError(f'Unexpected "{odd}". Write numbers with the digits 0 to 9.')
    text = unicodedata.normalize("NFKC", text).lower().rstrip().removesuffix("?").rstrip().removesuffix("=")
    if _HEXADECIMAL.search(text):  # It would pass for 0 times something.
        raise ToolError('Unexpected "0x". Write numbers in base 10, and * for times.')
    for match in _TOKEN.finditer(text.strip().removeprefix("=")):
        word = match["number"] or match["word"] or match["symbol"]
        after_space = match.string[match.start() - 1 : match.start()].isspace()
        yield _Token(_SPELLINGS.get(word, word), bool(match["number"]), after_space)


def _is_plain_digit(char: str) -> bool:
    return char.isdecimal() or bool(_RAISED.match(char) or _VULGAR.match(char))


class _Parser:
    """Recursive descent, with one method for each level of precedence."""

    def __init__(self, tokens: list[_Token]) -> None:
        self._tokens = tokens
        self._position = 0
        self._depth = 0
        self._work = 0
        self._commas_separate = False
        self._notes: list[str] = []

    def whole(self) -> Outcome:
        if not self._tokens:
            raise ToolError("The expression is empty.")
        value = self._sum()
        if self._peek() is not _END:
            raise self._unexpected()
        return Outcome(value, tuple(dict.fromkeys(self._notes)))

    def _sum(self) -> Number:
        value, all_percentages = self._term()
        while sign := self._take("+", "-"):
            other, is_percentage = self._term()
            if is_percentage and not all_percentages and value != exact(1):
                raise ToolError(
                    f"Ambiguous: {sign} a percentage of what? For 10% of 200, write 200 * (1 {sign} 10%)."
                )
            all_percentages &= is_percentage
            value = self._apply(OPERATORS[sign], value, other)
        return value

    def _term(self) -> tuple[Number, bool]:
        """A product, and whether it is only a percentage."""
        start = self._position
        value = self._product()
        return value, self._position - start == 2 and self._peek(-1).text == "%"

    def _product(self) -> Number:
        value, divided = self._signed(), False
        while True:
            if symbol := self._take("*", "/", "//", "%", "mod"):
                divided = symbol != "*"
            elif not self._peek().starts_operand or self._peek().is_number:
                return value
            elif divided:
                raise ToolError("Ambiguous: for a/b(c), write a/b*c or a/(b*c).")
            value = self._apply(OPERATORS["mod" if symbol == "%" else symbol or "*"], value, self._signed())

    def _signed(self) -> Number:
        self._depth += 1
        if self._depth > DEPTH:
            raise ToolError(f"Too deep: an expression may be nested {DEPTH} levels.")
        if sign := self._take("+", "-"):
            value = self._apply(OPERATORS[sign], exact(0), self._signed())
        elif self._take("√"):
            value = self._apply(FUNCTIONS["sqrt"].call, self._signed())
        else:
            value = self._suffixed()
            if self._take("^"):
                value = self._apply(OPERATORS["^"], value, self._signed())
        self._depth -= 1
        return value

    def _suffixed(self) -> Number:
        value = self._operand()
        if self._take("!"):
            return self._apply(FUNCTIONS["factorial"].call, value)
        if self._take("°", "deg", "degrees"):
            return self._apply(FUNCTIONS["radians"].call, value)
        if self._at_percent() and self._take("%"):
            return self._apply(OPERATORS["/"], value, exact(100))
        return value

    def _at_percent(self) -> bool:
        """Tells 15% * 200 and 15% - 3 from the remainders 15 % 4 and 15 % -4."""
        symbol, following = self._peek(), self._peek(1)
        if symbol.text != "%" or following.starts_operand:
            return False
        if following.text not in {"+", "-"} or self._peek(2).after_space or self._peek(3).text == "%":
            return True
        if symbol.after_space and following.after_space:
            return False
        raise ToolError("Ambiguous: for a remainder write a mod b, for a percentage (a%).")

    def _operand(self) -> Number:
        token = self._peek()
        if not token.starts_operand:
            raise self._unexpected()
        self._position += 1
        if token.is_number:
            return self._number(token.text)
        if token.text in CONSTANTS:
            return CONSTANTS[token.text]
        if token.text in FUNCTIONS:
            return self._call(token.text)
        [value] = self._enclosed(token.text, commas_separate=False)
        return value

    def _number(self, text: str) -> Number:
        plain = re.sub("[,'’ _]", "", text)
        if "," in text and self._commas_separate:
            raise ToolError(
                f"Ambiguous: is {shorten(text, 40)} one number? Leave out thousands separators, "
                "and put a space after each comma between arguments."
            )
        if text.count(",") == 1 and "." not in text:
            self._notes.append(f"reading {text} as {plain}")
        return self._charge(exact(Fraction(numbers.context(CHARS).create_decimal(plain))))

    def _call(self, name: str) -> Number:
        function = FUNCTIONS[name]
        if not self._take("("):
            raise ToolError(f"{name} needs parentheses: {name}(...).")
        if function.least > 1 and self._peek().is_number and self._peek(1).text == ")":
            # In gcd(48,180) the comma cannot be a thousands separator: one argument is too few.
            arguments = [self._number(part) for part in self._peek().text.split(",")]
            self._position += 2
        elif function.least > 1 and self._take("["):
            arguments = self._enclosed("[", commas_separate=True)
            self._close("(")
        else:
            arguments = self._enclosed("(", commas_separate=function.most > 1)
        if not function.least <= len(arguments) <= function.most:
            bound = f"least {function.least}" if len(arguments) < function.least else f"most {function.most}"
            raise ToolError(f"{name} takes at {bound} arguments, not {len(arguments)}.")
        if name == "log" and len(arguments) == 1:
            self._notes.append("log is the natural logarithm; log10 has base 10")
        if name in {"sin", "cos", "tan"} and arguments[0].is_exact and arguments[0] != exact(0):
            self._notes.append("the angle is in radians")
        return self._apply(function.call, *arguments)

    def _enclosed(self, opener: str, *, commas_separate: bool) -> list[Number]:
        outer, self._commas_separate = self._commas_separate, commas_separate
        values = [self._sum()]
        while commas_separate and self._take(","):
            values.append(self._sum())
        self._commas_separate = outer
        self._close(opener)
        return values

    def _close(self, opener: str) -> None:
        if not self._take(_CLOSERS[opener]):
            raise ToolError(f'A "{opener}" is never closed.') if self._peek() is _END else self._unexpected()

    def _apply(self, function: Callable[..., Number], *arguments: Number) -> Number:
        return self._charge(function(*arguments))

    def _charge(self, value: Number) -> Number:
        """Time grows with the square of a number's length, and a thread cannot be stopped from outside."""
        self._work += value.length**2
        if self._work > LONGEST_NUMBERS * numbers.DIGITS**2:
            raise ToolError("Too much work: this has too many very long numbers. Calculate it in parts.")
        return value

    def _peek(self, ahead: int = 0) -> _Token:
        position = self._position + ahead
        return self._tokens[position] if position < len(self._tokens) else _END

    def _take(self, *texts: str) -> str:
        if (text := self._peek().text) not in texts:
            return ""
        self._position += 1
        return text

    def _unexpected(self) -> ToolError:
        token = self._peek()
        text = shorten(token.text, 40)
        if token is _END:
            return ToolError("The expression ends too early.")
        if token.is_number:
            return ToolError(f"An operator is missing before {text}.")
        if text == ",":
            return ToolError('Unexpected ",". Write decimals with a point, and give one expression.')
        if text.isidentifier() and text != "mod":
            return ToolError(f'Unknown name "{text}". Known: pi, e, {", ".join(FUNCTIONS)}.')
        return ToolError(f'Unexpected "{text}".')
