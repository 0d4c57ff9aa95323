"""The blocks that hold text. Each writes its start at once, and takes its text in any number of parts."""

import re
from html import escape
from typing import Protocol

from django.utils.translation import gettext as _

from chatapp.rendering import formulas
from chatapp.rendering.canvas import Canvas
from chatapp.rendering.containers import CODE_INDENT, List
from chatapp.rendering.highlight import highlight
from chatapp.rendering.limits import Budget
from chatapp.rendering.line import Line
from chatapp.rendering.prose import Prose

FENCE = re.compile(r"(?P<marker>`{3,}+(?!.*`)|~{3,}+)[ \t]*+(?P<info>.*)\n")
_LANGUAGE = re.compile(r"[\w+#.-]{0,40}")


class Leaf(Protocol):
    def add(self, text: str) -> None:
        """Take more of a line. A line break can only be the last character."""

    def draft(self) -> None:
        """Show as much as can be shown of what has been added."""

    def close(self) -> None: ...


class Paragraph:
    def __init__(self, canvas: Canvas, prose: Prose, parent: List | None, checkbox: str) -> None:
        self._canvas = canvas
        self._prose = prose
        self._tight_list = parent if parent and parent.tight else None
        self._checkbox = checkbox
        self._start = canvas.write("" if self._tight_list else "<p>")
        canvas.write(checkbox)
        self._closer = ""

    def ends_line_in_formula(self) -> bool:
        """To be asked once after each line."""
        self._closer = formulas.closer_awaited(self._prose.last_line(), self._closer)
        return bool(self._closer)

    def add(self, text: str) -> None:
        self._prose.add(text)

    def draft(self) -> None:
        self._prose.draft()

    def close(self) -> None:
        self._finish(self._prose.take())

    def close_before_last_line(self) -> None:
        self._finish(self._prose.take()[:-1].rpartition("\n")[0])

    def close_as_heading(self, level: int) -> bool:
        """Returns whether there was any text to make a heading of."""
        text = self._prose.without_definitions(self._prose.take())
        if not text:
            self._finish("")
            return False
        self._canvas.rewrite(self._start, f"<h{level}>")
        self._prose.write(text)
        self._canvas.write(f"</h{level}>\n")
        return True

    def _finish(self, text: str) -> None:
        text = self._prose.without_definitions(text)
        if not text and not self._checkbox:
            self._canvas.rewind(self._start)
            return
        self._prose.write(text)
        if self._tight_list:
            self._tight_list.keep_place(self._start, self._canvas.write(""))
        else:
            self._canvas.write("</p>\n")


class Heading:
    def __init__(self, canvas: Canvas, prose: Prose, level: int) -> None:
        self._canvas = canvas
        self._prose = prose
        self._level = level
        canvas.write(f"<h{level}>")

    def add(self, text: str) -> None:
        self._prose.add(text)

    def draft(self) -> None:
        self._prose.draft()

    def close(self) -> None:
        text = self._prose.take().rstrip(" \t\n")
        bare = text.rstrip("#")
        self._prose.write(bare if bare[-1:] in ("", " ", "\t") else text)
        self._canvas.write(f"</h{self._level}>\n")


class FencedCode:
    def __init__(self, canvas: Canvas, budget: Budget, fence: re.Match[str], indent: int) -> None:
        self._canvas = canvas
        self._budget = budget
        self._marker = fence["marker"]
        self._indent = indent
        self._language = name[0] if (name := _LANGUAGE.match(fence["info"])) else ""
        self._inner_fences = 0
        self._parts: list[str] = []
        self._start = canvas.write(_code_start(self._language)) + 1

    def claim(self, line: Line) -> bool:
        """Take the fence's indentation off the line, unless it is the closing fence."""
        fence = FENCE.match(line.text) if line.indent < CODE_INDENT else None
        if fence and fence["marker"].startswith(self._marker):
            if not fence["info"]:
                if not self._inner_fences:
                    return False
                self._inner_fences -= 1
            elif self._language.lower() in ("markdown", "md"):
                # Models nest fences of one length. By the letter of CommonMark the inner one would close
                # this block, and this block's end would open another, which swallows the rest.
                self._inner_fences += 1
        line.dedent(self._indent)
        return True

    def add(self, text: str) -> None:
        self._parts.append(text)
        self._canvas.write(escape(text, quote=False))

    def draft(self) -> None:
        pass

    def close(self) -> None:
        if html := highlight("".join(self._parts), self._language, self._budget):
            self._canvas.rewind(self._start)
            self._canvas.write(html)
        self._canvas.write(_CODE_END)


class IndentedCode:
    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas
        self._blank_lines: list[str] = []  # They are code only if more code follows.
        canvas.write(_code_start(""))

    def add_blank(self, line: Line) -> None:
        line.dedent(CODE_INDENT)
        self._blank_lines.append(line.rest)

    def add(self, text: str) -> None:
        self._canvas.write("".join(self._blank_lines) + escape(text, quote=False))
        self._blank_lines.clear()

    def draft(self) -> None:
        pass

    def close(self) -> None:
        self._canvas.write(_CODE_END)


class Remainder:
    """All the text that comes after the budget is spent, as typed. It takes many lines at once."""

    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas
        canvas.write('<div class="plain-text">')

    def add(self, text: str) -> None:
        self._canvas.write(escape(text, quote=False))

    def draft(self) -> None:
        pass

    def close(self) -> None:
        self._canvas.write("</div>\n")


def _code_start(language: str) -> str:
    # The button has no text, which would be part of a selection.
    labels = f'aria-label="{escape(_("Copy"))}" data-done="{escape(_("Copied"))}"'
    start = f'<button type="button" class="copy-code" {labels}></button><pre tabindex="0">'
    if not language:
        return f'<div class="code-block">{start}<code>'
    name = escape(language)
    return f'<div class="code-block" data-language="{name}">{start}<code class="language-{name}">'


_CODE_END = "</code></pre></div>\n"
