"""The head of a line: enough of it to tell what block it belongs to."""

import re

# A line that matches as far as it goes could still become more than one kind of block.
_UNDECIDED = re.compile(
    r"""
    (?: [ \t>] | [-+*][ \t] | [0-9]{1,9}[.)][ \t] )*+   # indentation, quotes and list items
    (?: [0-9]{1,9}[.)]?                                 # a list item
      | [-+*_=|:\ \t]*+                                 # a list item, a rule, an underline, a table's dashes
      | \#{1,6}[ \t]*+                                  # a heading
      | ``? | ```.* | ~~? | ~~~.*                       # a fence
      | \[ (?: [ xX] (?: \][ \t]*+ )? )?                # a task
    )
    """,
    re.VERBOSE,
)
_TAB = 4


def is_undecided(start: str) -> bool:
    return _UNDECIDED.fullmatch(start) is not None


class Line:
    """Read from left to right. `text` ends with a line break only if the head is the whole line."""

    def __init__(self, head: str) -> None:
        self.text = ""
        self.indent = 0  # In columns.
        self._space = ""
        self._column = 0
        self._read(head)

    @property
    def blank(self) -> bool:
        return self.text == "\n"

    @property
    def rest(self) -> str:
        """The text with what is left of its indentation."""
        return self._space + self.text

    def dedent(self, columns: int) -> None:
        """Skip up to this many columns of indentation. What is left of a tab becomes spaces."""
        columns = min(columns, self.indent)
        goal, used = self._column + columns, 0
        while self._column < goal:
            self._column += _TAB - self._column % _TAB if self._space[used] == "\t" else 1
            used += 1
        self._space = " " * (self._column - goal) + self._space[used:]
        self._column = goal
        self.indent -= columns

    def skip(self, length: int) -> None:
        """Skip the indentation and a marker of this length."""
        self._column += self.indent + length
        self._read(self.text[length:])

    def _read(self, rest: str) -> None:
        self.text = rest.lstrip(" \t")
        self._space = rest[: len(rest) - len(self.text)]
        offset = self._column % _TAB
        self.indent = len((" " * offset + self._space).expandtabs(_TAB)) - offset
