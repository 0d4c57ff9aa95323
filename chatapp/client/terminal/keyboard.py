"""What `ask` reads: a pipe, a chat's questions, and the answer to an approval."""

import codecs
import sys
from contextlib import suppress
from pathlib import Path

from chatapp.client.errors import Invalid, TooLarge
from chatapp.client.terminal.screen import Screen
from chatapp.core import limits

_MOST_BYTES = 4 * limits.MESSAGE_CHARS
_ATTACH = "Save it to a file, and give that with --attach."


def is_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def piped() -> str:
    if not sys.stdin or sys.stdin.isatty():
        return ""
    data = sys.stdin.buffer.read(_MOST_BYTES + 1)
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")
    if "\0" in text:
        raise Invalid(f"What was piped in is not text. {_ATTACH}")
    if len(data) > _MOST_BYTES or len(text) > limits.MESSAGE_CHARS:
        raise TooLarge(f"What was piped in has over {limits.MESSAGE_CHARS:,} characters. {_ATTACH}")
    return text


def allow_editing() -> None:
    with suppress(ImportError):
        import readline

        if "libedit" not in (readline.__doc__ or ""):
            readline.parse_and_bind("set enable-bracketed-paste on")  # Pasted lines are one question.


def question(screen: Screen) -> str:
    """A backslash at the end of a line goes on in the next. Raises `EOFError` at Ctrl+D."""
    lines = [_line(screen, "> ")]
    while lines[-1].endswith("\\"):
        lines[-1:] = [lines[-1][:-1], _line(screen, "  ")]
    return "\n".join(lines).strip()


def reply(screen: Screen, prompt: str) -> str | None:
    """From the terminal, even if standard input is a pipe. None if there is no one to ask."""
    if not sys.stderr.isatty():
        return None  # No one would see the question.
    try:
        terminal = sys.stdin if is_terminal() else Path("/dev/tty").open(errors="replace")  # noqa: SIM115
    except OSError:
        return None
    try:
        with suppress(ImportError):
            import termios

            termios.tcflush(terminal, termios.TCIFLUSH)  # What was typed earlier is no answer to this.
        screen.aside(prompt, style="bold")
        if line := terminal.readline():
            screen.line_was_ended()
        return line.strip()
    finally:
        if terminal is not sys.stdin:
            terminal.close()


def _line(screen: Screen, prompt: str) -> str:
    if not screen.piped:
        return input(prompt)
    screen.aside(prompt, style="plain")  # `input` would write it into the pipe.
    screen.line_was_ended()
    return input()
