"""The bullets and numbers that Word puts before paragraphs. A file holds only the rules for them."""

import re
from collections.abc import Iterable
from typing import Any

from docx.oxml.ns import nsmap, qn

_ROMAN_ONES = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_LEVELS = 9
_PLACE = re.compile(r"%([1-9])")
_NAMESPACES = {"w": nsmap["w"]}


def setting(holders: Iterable[Any], path: str) -> str | None:
    """The value at `path` in the first element that has one."""
    for holder in holders:
        if (found := holder.find(path, _NAMESPACES)) is not None:
            value: str | None = found.get(qn("w:val"))
            return value
    return None


class Lists:
    def __init__(self, numbering: Any) -> None:
        elements = () if numbering is None else numbering
        self._lists = {e.get(qn("w:numId")): e for e in elements if e.tag == qn("w:num")}
        self._rules = {e.get(qn("w:abstractNumId")): e for e in elements if e.tag == qn("w:abstractNum")}
        self._counts: dict[str | None, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()

    def next_label(self, holders: list[Any]) -> tuple[int, str]:
        """The depth and label of the next paragraph, which comes with its styles. No label if in no list."""
        name = setting(holders, "w:pPr/w:numPr/w:numId")
        if not name or name not in self._lists:
            return 0, ""
        depth = min(max(int(setting(holders, "w:pPr/w:numPr/w:ilvl") or 0), 0), _LEVELS - 1)
        if self._rule(name, depth, "w:numFmt") in (None, "bullet"):
            return depth, "-"
        counts = self._count(name, depth)

        def number(place: re.Match[str]) -> str:
            level = int(place[1]) - 1
            return _spell(counts.get(level, self._start(name, level)), self._rule(name, level, "w:numFmt"))

        return depth, _PLACE.sub(number, self._rule(name, depth, "w:lvlText") or "").strip()

    def _count(self, name: str, depth: int) -> dict[int, int]:
        """Lists with the same rules count on from each other, unless one says where it starts."""
        counts = self._counts.setdefault(setting([self._lists[name]], "w:abstractNumId"), {})
        restart = setting([self._lists[name]], f"w:lvlOverride[@w:ilvl='{depth}']/w:startOverride")
        if restart and (name, depth) not in self._begun:
            counts[depth] = int(restart)
        else:
            counts[depth] = counts[depth] + 1 if depth in counts else self._start(name, depth)
        self._begun.add((name, depth))
        for deeper in range(depth + 1, _LEVELS):
            counts.pop(deeper, None)
        return counts

    def _start(self, name: str, depth: int) -> int:
        return int(self._rule(name, depth, "w:start") or 1)

    def _rule(self, name: str, depth: int, tag: str) -> str | None:
        own = self._lists[name]
        shared = self._rules.get(setting([own], "w:abstractNumId"))
        return setting([own] if shared is None else [own, shared], f".//w:lvl[@w:ilvl='{depth}']/{tag}")


def _spell(number: int, style: str | None) -> str:
    if style in ("lowerLetter", "upperLetter") and 0 < number <= 26:
        text = chr(ord("a") + number - 1)
    elif style in ("lowerRoman", "upperRoman") and 0 < number < 40:
        text = "x" * (number // 10) + _ROMAN_ONES[number % 10]
    else:
        return str(number)
    return text.upper() if style.startswith("upper") else text
