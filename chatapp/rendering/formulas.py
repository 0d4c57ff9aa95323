"""Where a text has a formula in TeX, and where its dollars and brackets mean something else."""

import re
from dataclasses import dataclass

_FORMULA = re.compile(
    r"""
      \\\( (?: [^\\`] | \\[^()] )++ \\\)
    | \\\[ (?: [^\\`] | \\[^\[\]] )++ \\\]
    | \$\$ (?: [^\\$`] | \\[\s\S] )++ \$\$
    | \$ (?: [^\\$`\n] | \\. )++ \$ (?: (?![A-Za-z0-9_{]) | (?=(?:th|s)\b) )
    """,
    re.VERBOSE,
)
_TEX = re.compile(r"[\\^_]")
_WORD = re.compile(r"[ (][^\W\d]{2}|[^\x00-\u2e7f]")
_LETTER = re.compile(r"[A-Za-z]")
_ESCAPED_BRACKETS = re.compile(r"[\d, ]+|[^\W\d]{3}[\w ,.'-]*")
_CLOSERS = {"$$": "$$", "\\[": "\\]"}


@dataclass(frozen=True, slots=True)
class Formula:
    typed: str
    tex: str
    display: bool


def at(text: str, start: int, end: int) -> Formula | None:
    match = _FORMULA.match(text, start, end)
    if match is None:
        return None
    typed = match[0]
    display = typed[:2] in _CLOSERS
    if typed[0] == "$" and not display:
        return None if _is_money(typed[1:-1]) else Formula(typed, typed[1:-1], display)
    mid_line = start > 0 and text[start - 1] != "\n"
    if typed.startswith("\\[") and mid_line and _ESCAPED_BRACKETS.fullmatch(typed[2:-2]):
        return None
    return Formula(typed, typed[2:-2], display)


def closer_awaited(line: str, awaited: str) -> str:
    """What must still come, after this line, to close a formula that began at the start of a line."""
    if not awaited:
        line = line.lstrip()
        awaited, line = _CLOSERS.get(line[:2], ""), line[2:]
    return "" if awaited in line else awaited


def _is_money(between: str) -> bool:
    """Whether the text between two dollar signs is that of "$2 or $3", or "2 $ or 3 $"."""
    padded = between[0].isspace()
    if padded != between[-1].isspace():
        return True
    if _TEX.search(between) or not (padded or between[0].isdigit()):
        return False
    return bool(_WORD.search(between)) or (padded and not _LETTER.search(between))
