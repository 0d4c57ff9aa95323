"""The table that a run prints."""

import os
import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import psutil


@dataclass(frozen=True)
class Row:
    label: str
    figure: str
    ratio: str = ""
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        verdict = {True: "met", False: "MISSED", None: ""}[self.met]
        return f"  {self.label:<38}{self.figure:<22}{self.ratio:<22}{self.target:<9}{verdict}".rstrip()


HEADER = Row("", "figure", "ratio", "at most")
Line = Row | str


def compared(label: str, figure: str, values: Sequence[float], bases: Sequence[float], limit: float) -> Row:
    """The ratio of the medians, and in brackets the lowest and highest ratio within a round."""
    ratio = median(values) / median(bases)
    each = [value / base for value, base in zip(values, bases, strict=True)]
    return Row(label, figure, f"{ratio:.2f}x{_range(each, '.2f')}", f"{limit:g}x", ratio <= limit)


def spread(values: Sequence[float]) -> str:
    return f"{median(values):,.0f}{_range(values, ',.0f')}"


def hardware() -> str:
    return (
        f"{_processor()}, {os.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GiB, "
        f"{platform.system()} {platform.machine()}, Python {platform.python_version()}, "
        f"load {psutil.getloadavg()[0]:.1f} at the start"
    )


def _range(values: Sequence[float], form: str) -> str:
    return f" ({min(values):{form}}-{max(values):{form}})" if len(values) > 1 else ""


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return named[1] if named else platform.processor() or "Unknown processor"
