"""Running a model's code in Monty, a Python interpreter that can reach nothing outside itself.

Monty's worker is a process already. This module runs in another, because it parses the code and receives
whatever the code prints, returns or raises, at any size.
"""

import ast
import re
import textwrap
from traceback import StackSummary

from pydantic_monty import (
    Monty,
    MontyCrashedError,
    MontyError,
    MontyRuntimeError,
    MontySession,
    MontySyntaxError,
    ResourceLimits,
)

from chatapp.core.errors import Invalid
from chatapp.core.text import shorten

MEMORY_BYTES = 128 * 2**20
OUTPUT_CHARS = 20_000
ERROR_CHARS = 2_000
FRAMES = 10
MODULES = (
    "asyncio, base64, binascii, bisect, collections, colorsys, copy, csv, dataclasses, datetime, decimal, "
    "fnmatch, functools, hashlib, itertools, json, keyword, math, random, re, statistics, sys, time, "
    "tomllib, typing, unicodedata"
)
NO_OUTPUT = "The code ran, and printed nothing. Use print(), or end with an expression."

_VALUE = "__last_value__"
_ASSIGNMENT = f"{_VALUE} = "
_FENCED = re.compile(r"\s*```(?:python3?|py)?[ \t]*\r?\n(.*)\n[ \t]*```\s*", re.DOTALL | re.IGNORECASE)


class _Output:
    """Keeps the start and the end, where a conclusion usually is."""

    def __init__(self) -> None:
        self._text = ""
        self._dropped = 0

    def write(self, _stream: str, text: str) -> None:
        self._text += text
        if len(self._text) > OUTPUT_CHARS:
            self._dropped += len(self._text) - OUTPUT_CHARS
            self._text = self._text[: OUTPUT_CHARS // 2] + self._text[-OUTPUT_CHARS // 2 :]

    def followed_by(self, last: str) -> str:
        gap = f"\n[{self._dropped:,} characters left out]\n" if self._dropped else ""
        printed = self._text[: OUTPUT_CHARS // 2] + gap + self._text[OUTPUT_CHARS // 2 :]
        return "\n".join(filter(None, [printed.removesuffix("\n"), last]))


def run(source: bytes, limit: float) -> str:
    """What the code printed, then its value. If it fails, `Invalid` has what it printed, then a traceback."""
    code = _as_meant(source.decode("utf-8-sig"))
    output = _Output()
    limits = ResourceLimits(max_feed_duration_secs=limit, max_total_sleep_secs=limit, max_memory=MEMORY_BYTES)
    try:
        with Monty(min_processes=0, max_processes=1) as pool, pool.checkout(limits=limits) as session:
            value = _evaluate(session, code, output)
    except MontyError as error:
        raise Invalid(output.followed_by(_explain(error, limit))) from None
    if len(value) > OUTPUT_CHARS:
        value = f"{value[:OUTPUT_CHARS]}\n[The value is cut at {OUTPUT_CHARS:,} characters]"
    return output.followed_by(value) or NO_OUTPUT


def _as_meant(code: str) -> str:
    """Small models send a Markdown block, or indent every line."""
    code = fenced[1] if (fenced := _FENCED.fullmatch(code)) else code
    # Dedenting also empties blank lines inside strings, so code that starts at the margin is left alone.
    return textwrap.dedent(code) if code.lstrip("\r\n").startswith((" ", "\t")) else code


def _evaluate(session: MontySession, code: str, output: _Output) -> str:
    assigning = _assigning_last_value(code)
    value = session.feed_run(assigning or code, print_callback=output.write)
    if assigning:
        # Outside the sandbox, an instance of the code's own class has lost its `__repr__`.
        shown = f"'' if {_VALUE} is None else f'{{{_VALUE}!r}}'[:{OUTPUT_CHARS + 1}]"
        return str(session.feed_run(shown, print_callback=output.write))
    return "" if value is None else repr(value)


def _assigning_last_value(code: str) -> str | None:
    """None if the code ends with no expression, or if only Monty, whose syntax is newer, can judge it."""
    try:
        statements = ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    if not statements or not isinstance(last := statements[-1], ast.Expr):
        return None
    source = code.encode()  # Columns count bytes.
    start = sum(map(len, source.splitlines(keepends=True)[: last.lineno - 1])) + last.col_offset
    return (source[:start] + _ASSIGNMENT.encode() + source[start:]).decode()


def _explain(error: MontyError, limit: float) -> str:
    too_slow = f"The code was stopped: it may run for {limit:g} seconds."
    if isinstance(error, MontyCrashedError):
        return too_slow if error.timed_out else "The sandbox crashed. The code may have used too much memory."
    if not isinstance(error, MontyRuntimeError | MontySyntaxError):
        return shorten(str(error), ERROR_CHARS)
    match error.exception():
        case TimeoutError():
            advice = too_slow
        case MemoryError():
            advice = f"The code may use {MEMORY_BYTES // 2**20} MiB."
        case ModuleNotFoundError():
            advice = f"Nothing can be installed. The sandbox has: {MODULES}."
        case PermissionError():
            advice = "The sandbox has no files. Put the data into the code."
        case _:
            advice = ""
    return f"{_traceback(error)}{error.display('type-msg')[:ERROR_CHARS]}\n{advice}".rstrip()


def _traceback(error: MontyRuntimeError | MontySyntaxError) -> str:
    frames = [
        (
            "<code>" if frame.filename == "<python-input-0>" else frame.filename,
            frame.line,
            shorten(frame.function_name or "<module>", 100),
            shorten((frame.source_line or "").replace(_ASSIGNMENT, ""), 200),
        )
        for frame in error.traceback()
        if frame.filename != "<python-input-1>"  # Our own request for the value.
    ]
    lines = StackSummary.from_list(frames).format()
    if len(lines) > FRAMES:
        lines[FRAMES // 2 : -FRAMES // 2] = ["  ...\n"]
    return "".join(["Traceback (most recent call last):\n", *lines]) if lines else ""
