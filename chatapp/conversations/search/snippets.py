"""The stretch of a text that shows why it was found."""

from collections.abc import Iterator
from dataclasses import dataclass

import regex

from chatapp.conversations.search import words
from chatapp.conversations.search.words import Wanted
from chatapp.knowledge import terms

CHARS = 200
_LEAD_CHARS = 40
_BLOCK_CHARS = 1_000
_ENOUGH_MARKS = 50

_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}\p{{Default_Ignorable_Code_Point}}]--{terms.UNSPACED}]"
_UNIT = regex.compile(rf"({terms.UNSPACED})|(?<!{_LETTER}){_LETTER}+|\p{{So}}", regex.V1)
_MARKUP = regex.compile(
    r"\B\*\*|\*\*\B|\B`+|`+\B|^#{1,6} |^[-|: ]{3,}+$|^ *+[-*] (?:\[[ xX]\] )?|^> ", regex.MULTILINE
)
_TABLE_ROW = regex.compile(r"^\|(.*)\|$", regex.MULTILINE)


@dataclass(frozen=True)
class Part:
    text: str
    match: bool


@dataclass(frozen=True)
class _Mark:
    start: int
    end: int
    term: str


def of(text: str, wanted: Wanted) -> list[Part]:
    text = _TABLE_ROW.sub(lambda row: row[1].replace("|", " · "), _MARKUP.sub("", text))
    text = " ".join(text.split())
    marker = _Marker(wanted)
    start = _best_start(text, marker) if len(text) > CHARS else 0
    end = min(start + CHARS, len(text))
    spans: list[tuple[int, int]] = []
    for mark in marker.marks(text, start, end):
        joined = spans and mark.start <= spans[-1][1]
        spans.append((spans.pop()[0] if joined else mark.start, min(mark.end, end)))
    parts, done, lead = [], start, "…" if start else ""
    for first, last in spans:
        parts += [Part(lead + text[done:first], False), Part(text[first:last], True)]
        done, lead = last, ""
    parts.append(Part(lead + text[done:end] + ("…" if end < len(text) else ""), False))
    return [part for part in parts if part.text]


class _Marker:
    def __init__(self, wanted: Wanted) -> None:
        self.beginning = wanted.beginning
        stems = {*wanted.stems, terms.stem(wanted.beginning)} - {""}
        # In a script without spaces, a character that was asked for in a pair is not marked alone.
        paired = {
            character for stem in stems if regex.match(terms.UNSPACED + "{2}", stem) for character in stem
        }
        self.stems = stems - paired

    def marks(self, text: str, start: int, end: int) -> Iterator[_Mark]:
        """Of the words that begin between `start` and `end`."""
        for unit in _UNIT.finditer(text, start, end + terms.TERM_CHARS):
            first = unit.start()
            if first >= end:
                return
            if term := self._term_in(unit[0]):
                yield _Mark(first, unit.end(), term)
            elif unit[1] and len(term := self._term_in(text[first : first + 2])) > 1:
                yield _Mark(first, first + 2, term)

    def _term_in(self, unit: str) -> str:
        for word in reversed(words.of(unit)):
            if self.beginning and word.startswith(self.beginning):
                return terms.stem(self.beginning)
            if (stem := terms.stem(word)) in self.stems:
                return stem
        return ""


def _best_start(text: str, marker: _Marker) -> int:
    """Shortly before the earliest place that has the most of the search, its long words counting more."""
    marks: list[_Mark] = []
    missing = set(marker.stems)
    for block in range(0, len(text), _BLOCK_CHARS):
        if _may_hold(text[block : block + _BLOCK_CHARS + terms.TERM_CHARS], missing):
            found = list(marker.marks(text, block, block + _BLOCK_CHARS))
            if new := missing & {mark.term for mark in found}:
                marks += found if len(marks) < _ENOUGH_MARKS else [m for m in found if m.term in new][:1]
                missing -= new
        if not missing:
            break
    if not marks:
        return 0

    def worth(first: _Mark) -> int:
        near = {mark.term for mark in marks if 0 <= mark.start - first.start < CHARS // 2}
        return sum(map(len, near))

    best = max(marks, key=worth).start
    start = max(0, best - _LEAD_CHARS)
    return max(start, text.find(" ", start, best) + 1) if start else 0


def _may_hold(block: str, stems: set[str]) -> bool:
    """Far quicker than reading its words. Stemming may respell the end: "happy" is "happi"."""
    plain = terms.folded(block)
    return any(stem[: max(1, len(stem) - 2)] in plain or stem in block for stem in stems)
