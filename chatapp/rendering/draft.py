"""What is shown of a paragraph, heading or cell while its text is still arriving.

A draft is a guess, made from the last few words alone. It need not be right: when the block ends, its
whole text is rendered, and the page is sent the difference.
"""

import re
from html import escape

from chatapp.rendering import formulas, inline, limits
from chatapp.rendering.canvas import Canvas

# A line that may prove to be a table's header, and a line break that may prove to be the block's end.
_WITHHELD = re.compile(r"(?:\n\|.{0,500})?\n\Z|\n\|.{0,500}\Z")
# A link's address, and markers whose meaning depends on what follows.
_HALF_WRITTEN = re.compile(r"\]\([^)\n]*\Z|(?<![*_~`\\])[*_~`\\]++\Z")
_SYNTAX = re.compile(
    r"(?P<gap>[\s、。，]+)|(?P<tex>\\[(\[]|\$(?:\$|(?![\d\s])))|\$|\\.|`+|\*+|_+|~~|\[|\](?:\([^)\n]*\)?)?"
)
_TAIL_CHARS = limits.DRAFT_STEPS * limits.CHARS_PER_STEP


class Draft:
    def __init__(
        self, canvas: Canvas, renderer: inline.InlineRenderer, budget: limits.Budget, *, in_cell: bool
    ) -> None:
        self._canvas = canvas
        self._renderer = renderer
        self._budget = budget
        self._in_cell = in_cell
        self._started = False
        self._waiting = "\n"  # Not shown yet. The first line, like any other, follows a line break.
        self._tail = ""  # Shown from `_position` on, but text to come may change how it looks.
        self._position = canvas.end
        self._in_plain_word = True

    def show(self, text: str) -> None:
        text, self._waiting = self._waiting + text, ""
        if "\n" in text and (withheld := _WITHHELD.search(text)):
            text, self._waiting = text[: withheld.start()], withheld[0]
        if not self._started:
            text = text.lstrip()
            self._started = bool(text)
        if not text:
            return
        seam = self._tail[-3:] + text
        self._tail += text
        is_plain = self._in_plain_word and "\n" not in text and not inline.MARKUP.search(seam)
        if is_plain and len(self._tail) < _TAIL_CHARS:
            self._canvas.write(escape(text, quote=False))
        else:
            self._redraw()

    def _redraw(self) -> None:
        self._canvas.rewind(self._position)
        if inline.steps(self._tail) > self._budget.steps:
            self._settle(len(self._tail))
        else:
            self._settle(_scan(self._tail)[0])
        if inline.steps(self._tail) >= limits.DRAFT_STEPS:
            self._settle(len(self._tail))

        shown = _HALF_WRITTEN.sub("", self._tail)
        # Render as if one more word came and all were then closed, and cut at that word: what is open
        # stays open, so the real next words can simply be added.
        html = self._render(f"{shown} x{_scan(shown)[1]}", limits.Budget())
        self._canvas.write(html[: html.rindex("x")].removesuffix(" "))
        last_word = self._tail.rpartition(" ")[2]
        self._in_plain_word = shown == self._tail and not inline.MARKUP.search(last_word)

    def _settle(self, length: int) -> None:
        """Draw the start of the tail for the last time."""
        if length:
            self._canvas.write(self._render(self._tail[:length], self._budget))
            self._tail, self._position = self._tail[length:], self._canvas.end

    def _render(self, text: str, budget: limits.Budget) -> str:
        return self._renderer.render(text, budget, in_cell=self._in_cell) or inline.plain(text)


def _scan(text: str) -> tuple[int, str]:
    """Find the last gap between words that nothing spans, and the markers that would close what is open."""
    settled = formula_end = 0
    in_open_formula = False
    opened: list[str] = []
    for match in _SYNTAX.finditer(text):
        if match.start() < formula_end:
            continue
        mark = match[0]
        before, after = text[match.start() - 1 : match.start()], text[match.end() : match.end() + 1]
        innermost = opened[-1] if opened else ""
        if match["gap"]:
            if not opened and not in_open_formula:
                settled = match.end()
        elif innermost.startswith("`"):
            if mark == innermost:
                opened.pop()
        elif match["tex"] or mark == "$":
            if formula := formulas.at(text, match.start(), len(text)):
                formula_end = match.start() + len(formula.typed)
            elif match["tex"]:
                in_open_formula = True
        elif mark[0] in "`[":
            opened.append(mark)
        elif mark[0] == "]":
            if innermost == "[":
                opened.pop()
        elif mark[0] == innermost[:1] and before.strip():
            opened.pop()
            if rest := innermost[len(mark) :]:
                opened.append(rest)
            elif opened and opened[-1] == mark[len(innermost) :]:
                opened.pop()
        elif mark[0] != "\\" and after.strip() and not (before.isascii() and before.isalnum()):
            opened.append(mark)
    return settled, "".join(mark for mark in reversed(opened) if mark != "[")
