"""The table of `docs/limits.md`, and how a trial names its row."""

import re
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import get_args

import pytest
from django.apps import apps
from django.core.validators import MaxValueValidator

from chatapp.accounts.attempts import Limit
from chatapp.core.errors import ErrorCode

PAGE = Path(__file__).parents[2] / "docs" / "limits.md"
_UNITS = {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "minute": 60, "hour": 3600, "day": 86_400, "%": 0.01}
_NUMBER = re.compile(rf"(?<![\w.])(\d(?:[\d,.]*\d)?) ?({'|'.join(_UNITS)})?")

SOURCES = {}
"""By row: where the code has each number of its value."""


@dataclass
class Row:
    name: str
    value: str
    setting: str
    error: str
    heard: set = field(default_factory=set)

    @property
    def stated(self):
        """For each number of the value: as it is written, and in bytes or seconds."""
        found = [(float(digits.replace(",", "")), unit) for digits, unit in _NUMBER.findall(self.value)]
        return [{number, round(number * _UNITS.get(unit, 1), 9)} for number, unit in found]

    @property
    def values(self):
        return [number for source in SOURCES[self.name] for number in numbers_at(source)]

    @property
    def codes(self):
        return [word for word in re.findall(r"`(\w+)`", self.error) if word in get_args(ErrorCode)]

    @property
    def quotes(self):
        return re.findall(r"“(.+?)”", self.error)

    def hears(self, text, code=None):
        """The text must hold one of the row's quotations, in which "…" stands for anything."""
        assert code is None or code in self.codes, (code, text)
        found = {q for q in self.quotes if re.search(".*?".join(map(re.escape, q.split("…"))), text, re.S)}
        assert found, f"{self.quotes} is not in: {text[:3000]}"
        self.heard |= found


@cache
def _cells():
    lines = [line for line in PAGE.read_text().splitlines() if line.startswith("|")]
    cells = [[cell.strip() for cell in line[1:-1].split("|")] for line in lines[2:]]
    return [each for each in cells if not each[0].startswith("**")]


def rows():
    return [Row(*cells) for cells in _cells()]


def numbers_at(source):
    """A constant such as "core.limits.DEPTH", a field's greatest value or length such as "Agent.max_depth",
    or its "Agent.max_depth.default". A plain number is a literal in the code, which only its trial proves.
    """
    if not isinstance(source, str):
        return [source]
    if source[0].isupper():
        model, name, *default = source.split(".")
        column = apps.get_model("chatapp", model)._meta.get_field(name)
        greatest = [each.limit_value for each in column.validators if isinstance(each, MaxValueValidator)]
        return [column.default if default else min(greatest, default=column.max_length)]
    match value := resolve_name(f"chatapp.{source}"):
        case Limit():
            return [value.most, value.seconds]
        case timedelta():
            return [value.total_seconds()]
        case tuple():
            return list(value)
    return [value]


def register(name, sources):
    assert SOURCES.setdefault(name, list(sources)) == list(sources), f"{name!r} has two trials"


def trial(name, *sources):
    """Makes a test the trial of that row, which it gets as the fixture `row`."""
    register(name, sources)
    return pytest.mark.parametrize("row", [pytest.param(name, marks=pytest.mark.slow)], indirect=True)


def case(name, sources, *arguments):
    register(name, sources)
    return pytest.param(name, *arguments, id=name, marks=pytest.mark.slow)


def trials(names, *cases):
    """Makes a test the trial of each case's row."""
    return pytest.mark.parametrize(f"row, {names}", cases, indirect=["row"])
