"""The inline text of a document's paragraphs, headings and cells, on its way to the canvas."""

from dataclasses import dataclass

from chatapp.rendering import inline
from chatapp.rendering.canvas import Canvas
from chatapp.rendering.draft import Draft
from chatapp.rendering.limits import Budget


@dataclass(frozen=True, slots=True)
class _Bracketed:
    """Text that a later link reference definition may change."""

    position: int
    text: str
    in_cell: bool
    definitions: int


class Prose:
    """Holds the text of the one block that is open, until the block takes it back to write it."""

    def __init__(self, canvas: Canvas, budget: Budget, sources: inline.Sources) -> None:
        self._canvas = canvas
        self._budget = budget
        # Apart, because the final HTML must not depend on how many drafts there were.
        self._draft_budget = Budget()
        self._renderer = inline.InlineRenderer(sources)
        self._bracketed: list[_Bracketed] = []
        self._parts: list[str] = []
        self._drafted = 0
        self._draft: Draft | None = None
        self._start = 0

    def add(self, text: str) -> None:
        self._parts.append(text)

    def draft(self, *, in_cell: bool = False) -> None:
        """Show the text that has been added since the last draft."""
        if self._draft is None:
            self._start = self._canvas.end
            self._draft = Draft(self._canvas, self._renderer, self._draft_budget, in_cell=in_cell)
        self._draft.show("".join(self._parts[self._drafted :]))
        self._drafted = len(self._parts)

    def last_line(self) -> str:
        """The last line of the text, which must be complete."""
        start = len(self._parts) - 1
        while start > 0 and not self._parts[start - 1].endswith("\n"):
            start -= 1
        return "".join(self._parts[start:])

    def take(self) -> str:
        """Give up the text, and wipe its draft."""
        if self._draft is not None:
            self._canvas.rewind(self._start)
        text = "".join(self._parts)
        self._parts, self._drafted, self._draft = [], 0, None
        return text

    def without_definitions(self, text: str) -> str:
        return self._renderer.define(text, self._budget)

    def write(self, text: str, *, in_cell: bool = False) -> None:
        text = text.strip(" \t\n")
        html = self._renderer.render(text, self._budget, in_cell=in_cell)
        position = self._canvas.write(inline.plain(text) if html is None else html)
        if "]" in text:
            self._bracketed.append(_Bracketed(position, text, in_cell, self._renderer.definitions))

    def resolve_references(self) -> None:
        """Draw again what was written before the last definition was known."""
        for early in self._bracketed:
            if early.definitions < self._renderer.definitions and (
                html := self._renderer.render(early.text, self._budget, in_cell=early.in_cell)
            ):
                self._canvas.rewrite(early.position, html)
        self._bracketed.clear()
