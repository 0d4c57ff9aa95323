"""Reads agent files and finds everything that is wrong with them. `docs/agents.md` describes the format."""

import difflib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Field

from chatapp.agents import yamltext, yamlvalues
from chatapp.agents.yamltext import Items, Mistake, Node, Scalar, quoted
from chatapp.agents.yamlvalues import Report
from chatapp.core import limits
from chatapp.models import Agent
from chatapp.tools import registry

FILE_BYTES = 5 * 2**20
EXAMPLES = 20
EXAMPLE_CHARS = 2_000
PROBLEMS_PER_FILE = 100

# Names that the format reserves. To support a key, move it to `_READERS`; a tool needs only to exist.
UNSUPPORTED_KEYS = ("members", "needs_approval", "collections", "output_schema")
UNSUPPORTED_KINDS = (Agent.Kind.TEAM, Agent.Kind.COUNCIL)
UNSUPPORTED_TOOLS = ("ls", "grep", "read", "search", "run_python", "web_search", "fetch_url")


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
    model: str
    """Empty for the default model."""
    fields: Mapping[str, object]
    """Every other field of `Agent` that a file may set, with its default where the file is silent."""
    places: Mapping[str, Place]
    """Where each key was written."""


@dataclass(frozen=True)
class Reading:
    definitions: tuple[Definition, ...]
    problems: tuple[Problem, ...]


def read(paths: Iterable[Path]) -> Reading:
    """The definitions are complete only if there are no problems."""
    definitions: dict[str, Definition] = {}
    problems: list[Problem] = []
    for path in paths:
        found = _read_file(path)
        problems += found.problems
        for definition in found.definitions:
            if (first := definitions.setdefault(definition.name, definition)) is not definition:
                cause = f'The agent "{first.name}" is already defined at {first.places["name"]}.'
                problems.append(Problem(definition.places["name"], cause))
    return Reading(tuple(definitions.values()), tuple(problems))


class _TooManyProblems(Exception):
    pass


def _read_file(path: Path) -> Reading:
    definitions: list[Definition] = []
    problems: list[Problem] = []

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
    except OSError as error:
        is_folder = isinstance(error, IsADirectoryError)
        refuse(f"This is a folder. Name its files: {path / '*.yaml'}" if is_folder else f"{error.strerror}.")
    except Mistake as mistake:
        problems.append(Problem(Place(path, mistake.line), str(mistake)))
    except _TooManyProblems:
        refuse(f"Stopped reading after {PROBLEMS_PER_FILE} problems.")
    if not definitions and not problems:
        refuse('The file is empty. An agent needs at least a line such as "name: helper".')
    return Reading(tuple(definitions), tuple(problems))


def _read_agent(document: Node, path: Path, report: Report) -> Definition | None:
    if isinstance(document, Items):
        report(Mistake(document.line, 'Expected one agent, not a list. Put a line "---" between agents.'))
        return None
    try:
        entries = list(yamlvalues.entries(document, report))
    except Mistake as mistake:
        report(mistake)
        return None
    values = {key: _field(key).get_default() for key in _READERS}
    places: dict[str, Place] = {}
    for key, node in entries:
        if key.text in _READERS and not (isinstance(node, Scalar) and node.is_null):
            places[key.text] = Place(path, key.line)
            values[key.text] = _read_value(key.text, node, report)
        elif key.text in UNSUPPORTED_KEYS and not yamlvalues.is_empty(node):
            report(Mistake(key.line, f'"{key.text}" is not supported in this version. Remove it.'))
        elif key.text not in (known := [*_READERS, *UNSUPPORTED_KEYS]):
            report(Mistake(key.line, _unknown("key", key.text, known, listed=_READERS)))
    if "name" not in places:
        report(Mistake(document.line, 'This agent has no "name".'))
    name, model = values.pop("name"), values.pop("model")
    return Definition(name, model or "", values, places) if name else None


def _read_value(key: str, node: Node, report: Report) -> Any:
    """The value, or the default once a mistake is reported."""

    def report_under_key(mistake: Mistake) -> None:
        report(Mistake(mistake.line, f"{key}: {mistake}"))

    try:
        value = _READERS[key](node, report_under_key)
        _field(key).run_validators(value)
    except Mistake as mistake:
        report_under_key(mistake)
    except ValidationError as error:
        report_under_key(Mistake(node.line, f"{error.messages[0]} It is {yamlvalues.kind(node)}."))
    else:
        return value
    return _field(key).get_default()


def _field(key: str) -> "Field[Any, Any]":
    field = Agent._meta.get_field(key)
    assert isinstance(field, Field)
    return field


def _unknown(what: str, word: str, known: Collection[str], listed: Iterable[str]) -> str:
    close = difflib.get_close_matches(word[: limits.NAME_CHARS].lower(), known, n=1)
    hint = f'Did you mean "{close[0]}"?' if close else f"The {what}s are: {', '.join(listed)}."
    return f"Unknown {what} {quoted(word)}. {hint}"


def _text(node: Node, most: int) -> str:
    """Without the space around it, such as the line break that ends a `|` block."""
    text = yamlvalues.text(node).strip()
    if len(text) > most:
        raise Mistake(node.line, f"This has {len(text):,} characters; the limit is {most:,}.")
    return text


def _name(node: Node, report: Report) -> str:
    if name := _text(node, limits.NAME_CHARS):
        return name
    raise Mistake(node.line, "It may not be empty.")


def _kind(node: Node, report: Report) -> str:
    kind = _text(node, limits.NAME_CHARS).lower()
    if kind in UNSUPPORTED_KINDS:
        raise Mistake(node.line, f'"{kind}" is not supported in this version.')
    if kind not in Agent.Kind.values:
        supported = [value for value in Agent.Kind.values if value not in UNSUPPORTED_KINDS]
        raise Mistake(node.line, _unknown("kind", kind, Agent.Kind.values, listed=supported))
    return kind


def _max_tokens(node: Node, report: Report) -> int:
    tokens = yamlvalues.whole_number(node)
    if not 1 <= tokens <= limits.MAX_TOKENS:
        raise Mistake(node.line, f"It must be from 1 to {limits.MAX_TOKENS:,}, not {tokens}.")
    return tokens


def _texts(node: Node, most: int, report: Report) -> Iterator[tuple[int, str]]:
    """The line and text of each item that is not empty."""
    for item in yamlvalues.items(node):
        try:
            if text := _text(item, most):
                yield item.line, text
        except Mistake as mistake:
            report(mistake)


def _tools(node: Node, report: Report) -> list[str]:
    available = registry.available()
    names = []
    for line, text in _texts(node, FILE_BYTES, report):
        for name in text.replace(",", " ").split():
            if name in available:
                names.append(name)
            elif name in UNSUPPORTED_TOOLS:
                report(Mistake(line, f'The tool "{name}" is not supported in this version.'))
            else:
                report(Mistake(line, _unknown("tool", name, available, listed=available)))
    return list(dict.fromkeys(names))


def _examples(node: Node, report: Report) -> list[str]:
    examples = [text for _, text in _texts(node, EXAMPLE_CHARS, report)]
    if len(examples) > EXAMPLES:
        raise Mistake(node.line, f"There are {len(examples)}; the limit is {EXAMPLES}.")
    return examples


# Each key is a field of `Agent`, whose own validators then check the value.
_READERS: Mapping[str, Callable[[Node, Report], object]] = {
    "name": _name,
    "description": lambda node, _: yamlvalues.text(node).strip(),
    "kind": _kind,
    "model": lambda node, _: _text(node, limits.NAME_CHARS),
    "instructions": lambda node, _: _text(node, limits.INSTRUCTIONS_CHARS),
    "temperature": lambda node, _: float(yamlvalues.number(node)),
    "max_tokens": _max_tokens,
    "params": yamlvalues.json_object,
    "tools": _tools,
    "max_rounds": lambda node, _: yamlvalues.whole_number(node),
    "time_limit": lambda node, _: yamlvalues.whole_number(node),
    "examples": _examples,
}
