"""What a check has found, and how that is printed."""

import os
import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from chatapp.telemetry import logs

_SECRET_NAME = re.compile(r"(CHATAPP|AWS|OTEL|HF)_.*(KEY|KEYS|TOKEN|PASSWORD|HEADERS)")
_SHORTEST_SECRET = 8


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "skip", "warn", "FAIL"]
    text: str
    remedy: str = ""


Check = Callable[[], Iterable[Finding]]
Results = list[tuple[str, Finding]]
"""Each with its area."""


def ok(text: str) -> Finding:
    return Finding("ok", text)


def skip(text: str) -> Finding:
    return Finding("skip", text)


def warn(text: str, remedy: str = "") -> Finding:
    return Finding("warn", text, remedy)


def fail(text: str, remedy: str = "") -> Finding:
    """Without a remedy, the text must hold one."""
    return Finding("FAIL", text, remedy)


def first_line(error: BaseException) -> str:
    return (" ".join(str(error).partition("\n")[0].split())[:300] or type(error).__name__).rstrip(".")


def report(results: Sequence[tuple[str, Finding]]) -> str:
    lines = []
    for area, finding in results:
        lead = f"{finding.level:5} {area:11}"
        for text in finding.text, finding.remedy and f"To mend: {finding.remedy}":
            for line in textwrap.wrap(_safe(text), 100, break_long_words=False, break_on_hyphens=False):
                lines.append(lead + line)
                lead = " " * len(lead)
    levels = [finding.level for _, finding in results]
    return "\n".join([*lines, "", f"Failures: {levels.count('FAIL')}. Warnings: {levels.count('warn')}.", ""])


def _safe(text: str) -> str:
    """Other servers' words are quoted, and a report gets pasted into chats and tickets."""
    secrets = [part for name, v in os.environ.items() if _SECRET_NAME.fullmatch(name) for part in v.split()]
    for secret in secrets:
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, logs.HIDDEN)
    return "".join(each if each.isprintable() else " " for each in logs.masked(text))
