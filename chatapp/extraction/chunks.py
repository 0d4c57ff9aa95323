"""Cutting a document's text into the pieces that are searched and cited."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from chatapp.core.text import clean, shorten
from chatapp.extraction.parts import Columns, Heading, Page, Part

CHARS = 900
"""What the embedding model's 256 tokens hold of English."""
CRUMB = 120
"""Less than this is not worth a piece. A piece may grow by twice as much to avoid one, or a split line."""
_TITLE_CHARS = 100
_COLUMNS_CHARS = 300
_DEEPEST = 6
_CJK = re.compile("[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]")
_CJK_WEIGHT = 3.75  # Each is a token of its own.
# Each is greedy, and so finds the last.
_PARAGRAPH = re.compile(r".*\n[ \t]*\n", re.DOTALL)
_WITHIN_A_LINE = [re.compile(f".*(?:{end})", re.DOTALL) for end in (r"[.!?] |[。！？]", r"\s", r"[,;，、；]")]


@dataclass(frozen=True)
class Piece:
    """A document's pieces, joined in order, are its text. Lines count from 1 and end at a line feed."""

    text: str
    heading: str
    page: int | None
    first_line: int
    last_line: int


def cut(parts: Iterable[Part]) -> Iterator[Piece]:
    cutter = _Cutter()
    for part in parts:
        cutter.take(part)
        if len(cutter.pieces) > 1:  # The last may still be given a crumb.
            yield from cutter.pieces[:-1]
            del cutter.pieces[:-1]
    cutter.flush()
    yield from cutter.pieces


class _Cutter:
    def __init__(self) -> None:
        self.pieces: list[Piece] = []
        self._text = ""
        self._headed = 0  # How much of `_text` is the headings that it starts with.
        self._path: list[tuple[int, str]] = []
        self._columns = ""
        self._page: int | None = None
        self._line = 1
        self._continues = False  # Whether the last piece is of this section.

    def take(self, part: Part) -> None:
        match part:
            case str():
                self._text += part
                if len(self._text) > CHARS + CRUMB:
                    self._drain(everything=False)
            case Heading():
                self._open_section(part)
            case Page(number):
                self.flush()
                self._page = number
            case Columns(names):
                if self._columns or self._body_chars() > CHARS // 3:
                    self.flush()
                self._columns = shorten(" | ".join(names), _COLUMNS_CHARS)

    def flush(self) -> None:
        self._drain(everything=True)

    def _body_chars(self) -> int:
        return len(self._text[self._headed :].strip())

    def _open_section(self, heading: Heading) -> None:
        # A heading with nothing under it goes with what follows, as do a few words above the first.
        opening = not self._path and not self.pieces and not self._columns
        if self._body_chars() > (CRUMB if opening else 0) or len(self._text) > CHARS // 2:
            self.flush()
        above = [entry for entry in self._path if entry[0] < heading.level][: _DEEPEST - 1]
        self._path = [*above, (heading.level, shorten(heading.title, _TITLE_CHARS))]
        self._columns, self._continues = "", False
        self._headed = len(self._text) + len(heading.text)
        self.take(heading.text)

    def _drain(self, *, everything: bool) -> None:
        text, start = self._text, 0
        while len(text) - start > (0 if everything else CHARS + CRUMB):
            window = text[start : start + CHARS + CRUMB + 1]
            length = _first_length(window, self._headed)
            self._add(window[:length])
            self._headed = max(0, self._headed - length)
            start += length
        self._text = text[start:]

    def _add(self, text: str) -> None:
        heading = " > ".join(filter(None, [*(title for _, title in self._path), self._columns]))
        last_line = self._line + text.count("\n", 0, -1)
        piece = Piece(clean(text), clean(heading), self._page, self._line, last_line)
        self._line = last_line + text.endswith("\n")
        if self.pieces and self._is_crumb_of(last := self.pieces[-1], piece):
            self.pieces[-1] = replace(last, text=last.text + piece.text, last_line=last_line)
        else:
            self.pieces.append(piece)
            self._continues = True

    def _is_crumb_of(self, last: Piece, piece: Piece) -> bool:
        if last.page != piece.page or len(last.text) + len(piece.text) > CHARS + 2 * CRUMB:
            return False
        body = piece.text[self._headed :].strip()
        alike = self._continues and (not self._columns or last.heading == piece.heading)
        return not body or (alike and len(body) < CRUMB and _weight(body) < CRUMB)


def _weight(text: str) -> float:
    return len(text) + (0 if text.isascii() else len(_CJK.findall(text)) * (_CJK_WEIGHT - 1))


def _first_length(window: str, headed: int) -> int:
    """Where the piece that starts `window` ends."""
    scale = 1.0
    for _ in range(2):  # The second look is at about what the piece will hold.
        sample = window[: int(CHARS * scale)]
        scale = len(sample) / _weight(sample)
    size, crumb = int(CHARS * scale), int(CRUMB * scale)
    if len(window) <= size + crumb:
        return len(window)
    least = min(headed + crumb, size - crumb)
    if found := _PARAGRAPH.match(window, max(least, size // 3), size):
        return found.end()
    if end := window.rfind("\n", least, size) + 1 or window.find("\n", size, size + crumb) + 1:
        return end
    for pattern in _WITHIN_A_LINE:
        if found := pattern.match(window, max(least, size // 2), size):
            return found.end()
    return size
