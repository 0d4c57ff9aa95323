"""Reads agent files. `docs/agents.md` describes the format, and `rules` what the agents must then satisfy."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from chatapp.agents import keys, rules, yamltext, yamlvalues
from chatapp.agents.yamltext import Items, Mistake, Node, Scalar
from chatapp.agents.yamlvalues import Report
from chatapp.engine.messages import ASK_AGENT
from chatapp.models import Agent

FILE_BYTES = 5 * 2**20
PROBLEMS_PER_FILE = 100


@dataclass(frozen=True)
class Place:
    path: Path
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" if self.line else str(self.path)


@dataclass(frozen=True)
class Problem:
    place: Place
    cause: str

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


@dataclass(frozen=True)
class Definition:
    name: str
    models: Mapping[str, str | None]
    """The name under each of `keys.MODELS`."""
    members: Sequence[str]
    collections: Sequence[str]
    fields: Mapping[str, Any]
    """Every other field of `Agent` that a file may set, with its default where the file is silent."""
    unread: frozenset[str]
    """The keys whose values have a mistake."""
    path: Path
    written: Mapping[str, tuple[Scalar, Node]]

    def unsaved(self, **more: Any) -> Agent:
        """Without its models, members and collections."""
        return Agent(name=self.name, **deepcopy(dict(self.fields)), **more)

    def place(self, key: str, inside: Sequence[str | int] = ()) -> Place:
        label, node = self.written[key]
        if inside and key in keys.NAME_LISTS:
            return Place(self.path, keys.line_of_name(node, str(inside[0])) or label.line)
        return Place(self.path, yamlvalues.line_at(node, inside) or label.line)


@dataclass(frozen=True)
class Reading:
    definitions: tuple[Definition, ...]
    problems: tuple[Problem, ...]
    is_whole: bool
    """Whether every file was read to its end."""


def read(paths: Iterable[Path]) -> Reading:
    """The definitions are complete only if there are no problems."""
    definitions: dict[str, Definition] = {}
    problems: list[Problem] = []
    readings = [_read_file(path) for path in dict.fromkeys(paths)]
    for found in readings:
        problems += found.problems
        for definition in found.definitions:
            if (first := definitions.setdefault(definition.name, definition)) is not definition:
                cause = f'The agent "{first.name}" is already defined at {first.place("name")}.'
                problems.append(Problem(definition.place("name"), cause))
    return Reading(tuple(definitions.values()), tuple(problems), all(each.is_whole for each in readings))


class _TooManyProblems(Exception):
    pass


def _read_file(path: Path) -> Reading:
    definitions: list[Definition] = []
    problems: list[Problem] = []
    is_whole = False

    def report(mistake: Mistake) -> None:
        if len(problems) == PROBLEMS_PER_FILE:
            raise _TooManyProblems
        problems.append(Problem(Place(path, mistake.line), str(mistake)))

    def refuse(cause: str) -> None:
        problems.append(Problem(Place(path), cause))

    try:
        with path.open("rb") as file:
            data = file.read(FILE_BYTES + 1)
        if len(data) > FILE_BYTES:
            refuse(f"The file is larger than {FILE_BYTES // 2**20} MiB.")
        else:
            for document in yamltext.documents(data):
                if definition := _read_agent(document, path, report):
                    definitions.append(definition)
            is_whole = True
    except OSError as error:
        is_folder = isinstance(error, IsADirectoryError)
        refuse(f"This is a folder. Name its files: {path / '*.yaml'}" if is_folder else f"{error.strerror}.")
    except Mistake as mistake:
        problems.append(Problem(Place(path, mistake.line), str(mistake)))
    except _TooManyProblems:
        refuse(f"Stopped reading after {PROBLEMS_PER_FILE} problems.")
    if not definitions and not problems:
        refuse('The file is empty. An agent needs at least a line such as "name: helper".')
    return Reading(tuple(definitions), tuple(problems), is_whole)


def _read_agent(document: Node, path: Path, report: Report) -> Definition | None:
    if isinstance(document, Items):
        report(Mistake(document.line, 'Expected one agent, not a list. Put a line "---" between agents.'))
        return None
    try:
        entries = list(yamlvalues.entries(document, report))
    except Mistake as mistake:
        report(mistake)
        return None
    values = {key: keys.default(key) for key in keys.READERS}
    written: dict[str, tuple[Scalar, Node]] = {}
    unread: set[str] = set()

    def report_under(key: str, mistake: Mistake) -> None:
        unread.add(key)
        report(Mistake(mistake.line, f"{key}: {mistake}"))

    for label, node in entries:
        key = label.text
        if key in keys.READERS and not (isinstance(node, Scalar) and node.is_null):
            written[key] = label, node
            try:
                values[key] = keys.read(key, node, partial(report_under, key))
            except Mistake as mistake:
                report_under(key, mistake)
        elif key not in keys.READERS:
            report(Mistake(label.line, rules.unknown("key", key, keys.READERS)))
    if "name" not in written:
        report(Mistake(document.line, 'This agent has no "name".'))
    if values["kind"] == Agent.Kind.TEAM or "kind" in unread:  # Every team has it, named or not.
        values["tools"] = [tool for tool in values["tools"] if tool != ASK_AGENT]
    if not (name := values.pop("name")):
        return None
    members, collections = values.pop("members"), values.pop("collections")
    models = {key: values.pop(key) for key in keys.MODELS}
    return Definition(name, models, members, collections, values, frozenset(unread), path, written)
