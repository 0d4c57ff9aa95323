"""CommonMark's block structure, read in one pass from text that arrives in any chunks.

A line waits only until its head shows what block it belongs to. The rest of it goes straight to that
block, and no line is read twice. markdown-it's own block parser needs the whole text, and cannot resume.
"""

import re

from chatapp.core.text import clean
from chatapp.rendering import limits, table
from chatapp.rendering.canvas import Canvas
from chatapp.rendering.containers import CODE_INDENT, List, Quote
from chatapp.rendering.inline import Sources
from chatapp.rendering.leaves import FENCE, FencedCode, Heading, IndentedCode, Leaf, Paragraph, Remainder
from chatapp.rendering.line import Line, is_undecided
from chatapp.rendering.prose import Prose

_HEADING = re.compile(r"(#{1,6})(?:[ \t]+|(?=\n))")
_RULE = re.compile(r"([-*_])[ \t]*+(?:\1[ \t]*+){2,}+\n")
_UNDERLINE = re.compile(r"(?:=++|-++)[ \t]*+\n")
_ITEM = re.compile(r"(?:[-+*]|(?P<number>[0-9]{1,9})[.)])(?=(?P<empty>[ \t]*+\n)|[ \t])")


class Document:
    def __init__(self, canvas: Canvas, sources: Sources) -> None:
        self._canvas = canvas
        self._budget = limits.Budget()
        self._prose = Prose(canvas, self._budget, sources)
        self._containers: list[Quote | List] = []
        self._leaf: Leaf | None = None
        self._line_number = 0
        self._head = ""  # The start of a line whose block is not known yet.
        self._in_line = False  # Whether the last line has a block and has not ended.
        self._after_return = False
        self._leaf_chars = 0

    def write(self, text: str) -> None:
        text = self._normalise(text)
        start = 0
        while start < len(text):
            if self._budget.steps <= 0 and not self._in_line:
                self._give_up()
            end = len(text) if isinstance(self._leaf, Remainder) else text.find("\n", start) + 1 or len(text)
            if self._in_line and self._leaf:
                self._leaf.add(text[start:end])
                self._in_line = isinstance(self._leaf, Remainder) or text[end - 1] != "\n"
            else:
                end = min(end, start + limits.LINE_HEAD_CHARS - len(self._head))
                self._extend_head(text[start:end])
            self._leaf_chars += end - start
            start = end

    def chars_to_draw(self, text: str) -> int:
        """At most, if `text` is written: a block is drawn whole when it ends, which any new line may show."""
        may_end = not self._in_line or "\n" in text or "\r" in text
        return len(text) + self._leaf_chars * may_end

    def draft(self) -> None:
        """Show what can be shown of the block that is open."""
        if self._leaf:
            self._leaf.draft()

    def close(self) -> None:
        if self._head or (self._in_line and not isinstance(self._leaf, Remainder)):
            self.write("\n")
        self._close_from(0)
        self._prose.resolve_references()

    def _normalise(self, text: str) -> str:
        if not text:
            return text
        joined = self._after_return and text[0] == "\n"
        self._after_return = text[-1] == "\r"
        return clean(text[1:] if joined else text).replace("\r\n", "\n").replace("\r", "\n")

    def _give_up(self) -> None:
        self._close_from(0)
        self._leaf, self._in_line = Remainder(self._canvas), True

    def _extend_head(self, text: str) -> None:
        head = self._head + text
        ended = head.endswith("\n")
        if not ended and len(head) < limits.LINE_HEAD_CHARS and is_undecided(head):
            self._head = head
            return
        self._head, self._in_line = "", not ended
        self._line_number += 1
        self._budget.steps -= 1 + len(self._containers)
        self._place(Line(head))

    def _place(self, line: Line) -> None:
        """Find the line's block, closing and opening blocks on the way."""
        depth = 0
        while depth < len(self._containers) and self._containers[depth].claim(line):
            depth += 1

        if isinstance(paragraph := self._leaf, Paragraph) and _continues_formula(paragraph, line):
            paragraph.add(line.text)
        elif isinstance(code := self._leaf_at(depth), FencedCode):
            if code.claim(line):
                code.add(line.rest)
            else:
                self._close_from(depth)
        elif line.blank:
            self._place_blank(line, depth)
        elif not self._transform_paragraph(line, depth):
            while depth < limits.NESTING and self._open_container(line, depth):
                self._budget.steps -= 1
                depth += 1
            if not line.blank:
                self._place_text(line, depth)

    def _leaf_at(self, depth: int) -> Leaf | None:
        """The open leaf, if a line that is `depth` containers deep reaches it."""
        return self._leaf if depth == len(self._containers) else None

    def _place_blank(self, line: Line, depth: int) -> None:
        if isinstance(code := self._leaf_at(depth), IndentedCode):
            code.add_blank(line)
        else:
            self._close_from(depth)
        for container in reversed(self._containers):
            if isinstance(container, Quote):
                break
            container.blank_line = self._line_number

    def _transform_paragraph(self, line: Line, depth: int) -> bool:
        """Dashes make a table's header of the line above them, or a heading of the paragraph."""
        paragraph = self._leaf_at(depth)
        if not isinstance(paragraph, Paragraph) or line.indent >= CODE_INDENT:
            return False
        if columns := table.alignments(line.text):
            header = self._prose.last_line()
            if table.is_header(header, len(columns)):
                paragraph.close_before_last_line()
                self._leaf = table.Table(self._canvas, self._prose, self._budget, header, columns)
                return True
        if _UNDERLINE.match(line.text):
            self._leaf = None
            return paragraph.close_as_heading(1 if line.text[0] == "=" else 2)
        return False

    def _open_container(self, line: Line, depth: int) -> bool:
        if Quote.claim(line):
            self._make_room(depth)
            self._containers.append(Quote(self._canvas))
            return True
        item = _ITEM.match(line.text)
        if item is None or line.indent >= CODE_INDENT or _RULE.match(line.text):
            return False
        number = int(item["number"]) if item["number"] else None
        if isinstance(self._leaf_at(depth), Paragraph) and (item["empty"] or number not in (None, 1)):
            return False

        indent = line.indent + item.end()
        line.skip(item.end())
        padding = 1 if line.blank or line.indent > CODE_INDENT else line.indent
        line.dedent(padding)
        self._list_for(depth, item[0][-1], number).open_item(indent + padding, line)
        return True

    def _list_for(self, depth: int, marker: str, number: int | None) -> List:
        """The list that a new item joins: the one at its depth if the markers agree, or else a new one."""
        current = self._containers[depth] if depth < len(self._containers) else None
        if isinstance(current, List) and current.marker == marker:
            self._make_room(depth + 1)
            return current
        self._make_room(depth)
        self._containers.append(new := List(self._canvas, marker, number))
        return new

    def _place_text(self, line: Line, depth: int) -> None:
        leaf = self._leaf_at(depth)
        if line.indent < CODE_INDENT and self._open_marked_leaf(line, depth):
            return
        if isinstance(self._leaf, Paragraph):  # Even without its containers' markers: a lazy line.
            self._leaf.add(line.text)
        elif line.indent >= CODE_INDENT:
            if not isinstance(leaf, IndentedCode):
                self._make_room(depth)
                leaf = self._leaf = IndentedCode(self._canvas)
            line.dedent(CODE_INDENT)
            leaf.add(line.rest)
        elif isinstance(leaf, table.Table):
            leaf.start_row(line.text)
        else:
            self._open_paragraph(line, depth)

    def _open_marked_leaf(self, line: Line, depth: int) -> bool:
        if heading := _HEADING.match(line.text):
            self._make_room(depth)
            self._leaf = Heading(self._canvas, self._prose, len(heading[1]))
            self._leaf.add(line.text[heading.end() :])
        elif fence := FENCE.match(line.text):
            self._make_room(depth)
            self._leaf = FencedCode(self._canvas, self._budget, fence, line.indent)
        elif _RULE.match(line.text):
            self._make_room(depth)
            self._canvas.write("<hr>\n")
        else:
            return False
        return True

    def _open_paragraph(self, line: Line, depth: int) -> None:
        parent = self._make_room(depth)
        checkbox = parent.take_checkbox(line) if parent else ""
        self._leaf = Paragraph(self._canvas, self._prose, parent, checkbox)
        self._leaf.add(line.text)

    def _make_room(self, depth: int) -> List | None:
        """Prepare for a new block inside `depth` containers. Returns its parent, if that is a list."""
        self._close_from(depth)
        parent = self._containers[-1] if self._containers else None
        if not isinstance(parent, List):
            return None
        parent.receive(self._line_number)
        return parent

    def _close_from(self, depth: int) -> None:
        if self._leaf:
            self._leaf.close()
            self._leaf, self._leaf_chars = None, 0
        while len(self._containers) > depth:
            self._containers.pop().close()


def _continues_formula(paragraph: Paragraph, line: Line) -> bool:
    """There, a line that starts with "+" or "=" is no list item or underline."""
    return paragraph.ends_line_in_formula() and not line.blank and not FENCE.match(line.text)
