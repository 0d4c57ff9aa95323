"""Tables, written cell by cell."""

import re

from chatapp.rendering import limits
from chatapp.rendering.canvas import Canvas
from chatapp.rendering.prose import Prose

_PIPE = re.compile(r"(?<!\\)\|")
_DASHES = re.compile(r"[ \t]*+(:?)-++(:?)[ \t]*+")
_ALIGNMENTS = {
    ("", ""): "",
    (":", ""): ' align="left"',
    ("", ":"): ' align="right"',
    (":", ":"): ' align="center"',
}


def alignments(line: str) -> list[str]:
    """Each column's attribute, if this whole line is the dashes under a header; else nothing."""
    if not line.endswith("\n") or line.startswith(("- ", "-\t", "-\n")):
        return []
    found = []
    for cell in _cells(line):
        dashes = _DASHES.fullmatch(cell)
        if dashes is None:
            return []
        found.append(_ALIGNMENTS[dashes[1], dashes[2]])
    return found if len(found) <= limits.TABLE_COLUMNS else []


def is_header(line: str, columns: int) -> bool:
    return "|" in line and len(_cells(line)) == columns


def _cells(line: str) -> list[str]:
    cells = _PIPE.split(line.strip(" \t\n").removeprefix("|"), limits.TABLE_COLUMNS + 1)
    return cells if cells[-1] else cells[:-1]


class Table:
    def __init__(
        self, canvas: Canvas, prose: Prose, budget: limits.Budget, header: str, alignments: list[str]
    ) -> None:
        self._canvas = canvas
        self._prose = prose
        self._budget = budget
        self._alignments = alignments
        self._column = len(alignments)  # That of the open cell; past the last if none is open.
        self._backslash = ""  # Kept back, because it may escape a pipe in the next part.
        self._has_body = False
        canvas.write('<div class="table-scroll" dir="auto" tabindex="0"><table>\n<thead>\n')
        self._tag = "th"
        self._open_row(header)
        self._tag = "td"
        canvas.write("</thead>\n")

    def start_row(self, text: str) -> None:
        if not self._has_body:
            self._has_body = True
            self._canvas.write("<tbody>\n")
        self._open_row(text)

    def add(self, text: str) -> None:
        text = self._backslash + text
        self._backslash = "\\" if text.endswith("\\") else ""
        cells = _PIPE.split(text.removesuffix("\\"), len(self._alignments))
        for index, cell in enumerate(cells):
            if index and self._in_cell:
                self._next_cell()
            if self._in_cell:
                self._prose.add(cell.replace("\\|", "|"))
        if text.endswith("\n"):
            while self._in_cell:
                self._next_cell()
            self._canvas.write("</tr>\n")

    def draft(self) -> None:
        if self._in_cell:
            self._prose.draft(in_cell=True)

    def close(self) -> None:
        self._canvas.write("</tbody>\n</table></div>\n" if self._has_body else "</table></div>\n")

    @property
    def _in_cell(self) -> bool:
        return self._column < len(self._alignments)

    def _open_row(self, text: str) -> None:
        self._budget.steps -= len(self._alignments)
        self._column = 0
        self._canvas.write(f"<tr>\n<{self._tag}{self._alignments[0]}>")
        self.add(text.removeprefix("|"))

    def _next_cell(self) -> None:
        self._prose.write(self._prose.take(), in_cell=True)
        self._canvas.write(f"</{self._tag}>\n")
        self._column += 1
        if self._in_cell:
            self._canvas.write(f"<{self._tag}{self._alignments[self._column]}>")
