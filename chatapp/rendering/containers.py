"""The blocks that hold other blocks."""

import re
import sys
from html import escape

from django.utils.translation import gettext as _

from chatapp.rendering.canvas import Canvas
from chatapp.rendering.line import Line

CODE_INDENT = 4
_TASK = re.compile(r"\[[ xX]\][ \t]++[^\n]")


class Quote:
    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas
        canvas.write('<blockquote dir="auto">\n')

    @staticmethod
    def claim(line: Line) -> bool:
        """Take the quote's marker off the line, if it has one."""
        if line.indent >= CODE_INDENT or not line.text.startswith(">"):
            return False
        line.skip(1)
        line.dedent(1)
        return True

    def close(self) -> None:
        self._canvas.write("</blockquote>\n")


class List:
    """A list, and its last item."""

    def __init__(self, canvas: Canvas, marker: str, start: int | None) -> None:
        self.marker = marker
        self.tight = True
        self.blank_line = -1  # The number of the last blank line inside the list.
        self._canvas = canvas
        self._tag = "ul" if start is None else "ol"
        self._indent = 0
        self._item_is_empty = True
        self._item_is_task = False
        self._bare_paragraphs: list[tuple[int, int]] = []
        number = "" if start in (None, 1) else f' start="{start}"'
        canvas.write(f'<{self._tag} dir="auto"{number}>\n')

    def open_item(self, indent: int, line: Line) -> None:
        """Start an item with what is left of its first line."""
        self._item_is_task = not line.indent and _TASK.match(line.text) is not None
        if self._indent:
            self._canvas.write("</li>\n")
        self._canvas.write('<li class="task">' if self._item_is_task else "<li>")
        self._indent, self._item_is_empty = indent, True

    def claim(self, line: Line) -> bool:
        """Take the item's indentation off the line, if it has that much."""
        if line.blank:
            if self._item_is_empty:
                self._indent = sys.maxsize  # An item cannot start with two blank lines.
        elif line.indent < self._indent:
            return False
        line.dedent(self._indent)
        return True

    def receive(self, line_number: int) -> None:
        """Note a new item, or a new block in the item. After a blank line, either makes the list loose."""
        self._item_is_empty = False
        if self.blank_line == line_number - 1 and self.tight:
            self.tight = False
            for start, end in self._bare_paragraphs:
                self._canvas.rewrite(start, "<p>")
                self._canvas.rewrite(end, "</p>\n")

    def take_checkbox(self, line: Line) -> str:
        """Take a task's box off the item's first line, and return its HTML."""
        if not self._item_is_task:
            return ""
        self._item_is_task = False
        checked = "" if line.text.startswith("[ ]") else " checked"
        label = escape(_("Done") if checked else _("To do"))
        line.skip(len("[ ]"))
        return f'<input type="checkbox" aria-label="{label}" disabled{checked}> '

    def keep_place(self, start: int, end: int) -> None:
        """Remember where a paragraph's tags go, should the list turn loose."""
        self._bare_paragraphs.append((start, end))

    def close(self) -> None:
        self._canvas.write(f"</li>\n</{self._tag}>\n")
