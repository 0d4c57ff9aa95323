"""TeX as MathML, which browsers draw with no script. math-core converts; only known markup is kept of it."""

import re
from collections.abc import Iterator
from html import escape
from html.parser import HTMLParser

from math_core import LatexError, LatexToMathML

from chatapp.rendering import limits
from chatapp.rendering.formulas import Formula

_CONVERTER = LatexToMathML(
    fancy_error=False, allow_unreliable_rendering=True, max_expansions=limits.FORMULA_EXPANSIONS
)
_MARK = re.compile(r"[\\{^_]")
# A formula's own commands could nest it deeper than its marks show.
_DEFINITION = re.compile(r"\\(?:[a-z]*command|[gex]?def|let|futurelet|DeclareMathOperator)(?![a-zA-Z])")
_TAG = re.compile(r"\\tag\{([^{}]*)\}")
_NUMBERED = re.compile(r"\\begin\{(?:equation|align|gather|multline|alignat)\*?\}")

ELEMENTS = frozenset(
    {"math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mfrac", "msqrt", "mroot", "menclose"}
    | {"msub", "msup", "msubsup", "munder", "mover", "munderover", "mmultiscripts", "mprescripts"}
    | {"mtable", "mtr", "mtd", "mpadded", "mphantom", "mstyle"}
)
ATTRIBUTES = frozenset(
    {"display", "displaystyle", "scriptlevel", "mathvariant", "linethickness", "notation", "width"}
    | {"accent", "accentunder", "stretchy", "symmetric", "largeop", "movablelimits", "form"}
    | {"lspace", "rspace", "minsize", "maxsize"}
)
_TEXT_STYLES = frozenset({"b", "i", "code"})
# The page's policy forbids inline styles. Any colour becomes the accent, which shows in both themes.
_CLASSES = {
    "text-align:left": "left",
    "text-align:right": "right",
    "padding-left:0": "flush-left",
    "padding-right:0": "flush-right",
    "padding-left:1em": "indented",
    "width:100%": "whole",
    "width:50%": "half",
    "color": "coloured",
    **{f"border-{side}": f"line-{side}" for side in ("top", "right", "bottom", "left")},
}


def html(formula: Formula, budget: limits.Budget) -> str | None:
    """None if it is past the limits, or not TeX that math-core knows."""
    tex = formula.tex
    # math-core recurses at each mark, and a stack that overflows there ends the process.
    if len(tex) > limits.FORMULA_CHARS or len(_MARK.findall(tex)) > limits.FORMULA_MARKS:
        return None
    if _DEFINITION.search(tex) or not tex.strip():
        return None
    if len(tex) > budget.formula_chars:
        return None
    budget.formula_chars -= len(tex) + limits.FORMULA_OVERHEAD_CHARS
    if not _NUMBERED.search(tex):
        tex = _TAG.sub(r"\\qquad\\text{(\1)}", tex)
    try:
        converted = _CONVERTER.convert_with_local_state(tex, displaystyle=formula.display)
    except LatexError:
        return None
    kept = _Filter()
    kept.feed(converted)
    if kept.depth > limits.FORMULA_DEPTH:
        return None
    kind = "formula display" if formula.display else "formula"
    may_scroll = ' tabindex="0"' if formula.display or len(tex) > limits.FORMULA_SHORT_CHARS else ""
    return f'<span class="{kind}"{may_scroll}>{"".join(kept.pieces)}</span>'


class _Filter(HTMLParser):
    """Spells out every end tag, as the canvas needs."""

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.depth = 0
        self._open: list[str] = []  # "" for an element that was dropped.

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        known = _TEXT_STYLES if "mtext" in self._open else ELEMENTS
        self._open.append(tag if tag in known else "")
        self.depth = max(self.depth, len(self._open))
        if tag in known:
            self.pieces.append(f"<{tag}{''.join(_attributes(attrs))}>")

    def handle_endtag(self, tag: str) -> None:
        if kept := self._open.pop():
            self.pieces.append(f"</{kept}>")

    def handle_data(self, data: str) -> None:
        self.pieces.append(escape(data, quote=False))


def _attributes(attributes: list[tuple[str, str | None]]) -> Iterator[str]:
    for name, value in attributes:
        if name in ATTRIBUTES:
            yield f' {name}="{escape(value or "")}"'
        elif name == "style":
            rules = (value or "").replace(" ", "").split(";")
            classes = [_CLASSES.get(rule) or _CLASSES.get(rule.partition(":")[0]) for rule in rules]
            if any(classes):
                yield f' class="{" ".join(filter(None, classes))}"'
