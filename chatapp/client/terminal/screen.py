"""All that `ask` prints goes through here, so that no model's or tool's text can drive the terminal."""

import io
import os
import re
import sys
from typing import Literal, TextIO

# The controls but tab and line feed, and the marks that reorder text. Each is judged alone, so it does not
# matter where a chunk ends.
_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_CODES = {"plain": "", "dim": "2", "bold": "1", "red": "31"}
Style = Literal["plain", "dim", "bold", "red"]


def harmless(text: str) -> str:
    return _CONTROLS.sub(lambda match: _spelt(match[0]), text.replace("\r", ""))


def visible(text: str) -> str:
    """On one line, with nothing hidden."""
    return "".join(each if each.isprintable() else _spelt(each) for each in text)


def _spelt(character: str) -> str:
    return character.encode("unicode_escape").decode()


class Screen:
    """Two streams that may share one terminal. What is written under another key starts a new line."""

    def __init__(self) -> None:
        for name in ("stdout", "stderr"):
            if (stream := getattr(sys, name)) is None:  # As after `2>&-`.
                setattr(sys, name, io.StringIO())
            elif isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace")
        self.piped = not sys.stdout.isatty()
        self._coloured = (
            sys.stderr.isatty() and not os.environ.get("NO_COLOR") and os.getenv("TERM") != "dumb"
        )
        self._open: dict[TextIO, object] = {}
        """The key of each stream's unfinished line."""

    def answer(self, text: str, key: object = None) -> None:
        self._write(sys.stdout, text, key, "plain")

    def aside(self, text: str, key: object = None, style: Style = "dim") -> None:
        self._write(sys.stderr, text, key, style)

    def note(self, line: str, style: Style = "dim") -> None:
        self.aside(line + "\n", object(), style)

    def end_lines(self) -> None:
        for stream in list(self._open):
            self._end_line(stream)

    def line_was_ended(self) -> None:
        """By the terminal, which echoes what is typed."""
        self._open.pop(sys.stderr, None)

    def _write(self, stream: TextIO, text: str, key: object, style: Style) -> None:
        if not (text := harmless(text)):
            return
        for other, its_key in list(self._open.items()):
            if (its_key != key) if other is stream else not self.piped:
                self._end_line(other)
        if text.endswith("\n"):
            self._open.pop(stream, None)
        else:
            self._open[stream] = key
        stream.write(f"\x1b[{_CODES[style]}m{text}\x1b[0m" if self._coloured and _CODES[style] else text)
        stream.flush()

    def _end_line(self, stream: TextIO) -> None:
        del self._open[stream]
        stream.write("\n")
        stream.flush()
