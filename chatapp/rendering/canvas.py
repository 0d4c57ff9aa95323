"""HTML that grows at its end, and the swaps that keep a page's copy of it up to date."""

import re
from bisect import bisect_left
from html import unescape

from chatapp.rendering import swaps

_TAG = re.compile(r"<(/?)(\w+)[^>]*>")
_VOID = frozenset({"br", "hr", "input"})


class Canvas:
    """A list of pieces of HTML, in which the last elements may still be open.

    The HTML must be such that a browser builds exactly the tree that its tags spell out.
    """

    def __init__(self) -> None:
        self._pieces: list[str] = []
        # The page has the first `_kept` pieces, then `_stale`, and there these elements are open.
        self._kept = 0
        self._stale = ""
        self._open: list[str] = []

    @property
    def end(self) -> int:
        """The position of the next piece."""
        return len(self._pieces)

    def write(self, html: str) -> int:
        """Add a piece, and return its position."""
        self._pieces.append(html)
        return len(self._pieces) - 1

    def rewrite(self, position: int, html: str) -> None:
        self._changing(position)
        self._pieces[position] = html

    def rewind(self, position: int) -> None:
        """Drop the pieces from `position` on."""
        self._changing(position)
        del self._pieces[position:]

    def html(self) -> str:
        return "".join(self._pieces)

    def snapshot(self) -> str:
        """The HTML for a page to start from, with its open elements closed."""
        self._advance(self.html())
        self._kept = self.end
        return self.html() + "".join(f"</{name}>" for name in reversed(self._open))

    def patch(self, element_id: str) -> str:
        """The swaps for all that has changed since the snapshot or the last patch."""
        stale, fresh = self._stale, "".join(self._pieces[self._kept :])
        self._stale, self._kept = "", self.end
        patch = ""
        if stale:
            same = _common_length(stale, fresh)
            fresh = fresh[same:]
            if count := self._retreat(stale[same:]):
                patch = swaps.erase(element_id, count)
        for depth, html in self._advance(fresh):
            if html:
                patch += swaps.append(element_id, html, depth)
        return patch

    def _changing(self, position: int) -> None:
        if position < self._kept:
            self._stale = "".join(self._pieces[position : self._kept]) + self._stale
            self._kept = position

    def _retreat(self, html: str) -> int:
        """Move back over `html`, and return how much that erases, as `swaps.erase` counts."""
        count = len(unescape(_TAG.sub("", html)).encode("utf-16-le")) // 2
        for closes, name in reversed(_TAG.findall(html)):
            if closes:
                self._open.append(name)
                continue
            count += 1
            if name not in _VOID:
                self._open.pop()
        return count

    def _advance(self, html: str) -> list[tuple[int, str]]:
        """Move over `html`, and return what it adds to each element that was open, with that one's depth."""
        additions = []
        depth, start = len(self._open), 0
        for tag in _TAG.finditer(html):
            closes, name = tag.groups()
            if closes:
                self._open.pop()
                if len(self._open) < depth:
                    additions.append((depth, html[start : tag.start()]))
                    depth, start = depth - 1, tag.end()
            elif name not in _VOID:
                self._open.append(name)
        additions.append((depth, html[start:]))
        return additions


def _common_length(old: str, new: str) -> int:
    """The length of the start that both share, short of any tag, entity or formula that it would cut."""
    if new.startswith(old):
        return len(old)
    length = bisect_left(range(len(old)), True, key=lambda index: not new.startswith(old[: index + 1]))
    for opener, closer in ("<>", "&;"):
        start = old.rfind(opener, 0, length)
        if start > old.rfind(closer, 0, length):
            length = start
    # Outside a <math>, the browser would make HTML elements of MathML's tags.
    formula = old.rfind("<math", 0, length)
    return formula if formula > old.rfind("</math>", 0, length) else length
