"""Reads the files of test sets, as agent files are read. `docs/evaluation.md` describes the format."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from chatapp.agents import rules, yamltext, yamlvalues
from chatapp.agents.yamltext import Items, Mistake, Node, Pairs, Scalar
from chatapp.core import jsontext, limits
from chatapp.core.errors import Invalid
from chatapp.evaluation import cases
from chatapp.evaluation.cases import Check, Kind, Turn
from chatapp.models import Case

T = TypeVar("T")

FILE_BYTES = 20 * 2**20
SET_KEYS = ("name", "description", "agent", "judge", "cases")
CASE_KEYS = ("name", "instructions", "history", "question", "checks")
_DESCRIPTION_CHARS = 500


@dataclass(frozen=True)
class Definition:
    name: str
    description: str
    agent: str
    judge: str
    cases: Sequence[Case]
    """Not saved."""
    lines: dict[str, int]
    """Of each key that it has."""


class Reader:
    """For one file. What it reads is complete only if there are no `mistakes`."""

    def __init__(self, tools: Collection[str]) -> None:
        self.mistakes: list[Mistake] = []
        self._tools = tools

    def sets(self, data: bytes) -> list[Definition]:
        found = []
        with self._noting():
            if len(data) > FILE_BYTES:
                raise Mistake(0, f"The file is larger than {FILE_BYTES // 2**20} MiB.")
            for document in yamltext.documents(data):
                found += self._each([document], self._set)
        if not (found or self.mistakes):
            self.mistakes.append(Mistake(0, 'The file is empty. A set needs a "name" and "cases".'))
        return found

    def _set(self, node: Node) -> Definition:
        keys = self._keys(node, SET_KEYS, 'a set, with a "name" and "cases"')
        found: dict[str, Case] = {}
        for item in self._items(keys.get("cases")):
            for case in self._each([item], self._case):
                case.name = case.name or cases.name_for(case.question, found)
                if found.setdefault(case.name, case) is not case:
                    self.mistakes.append(
                        Mistake(item.line, f"Another case is named {yamltext.quoted(case.name)}.")
                    )
        return Definition(
            _line(self._needed(keys, "name", node), limits.NAME_CHARS),
            _line(keys.get("description"), _DESCRIPTION_CHARS),
            _line(keys.get("agent"), limits.NAME_CHARS),
            _line(keys.get("judge"), limits.NAME_CHARS),
            list(found.values()),
            {key: value.line for key, value in keys.items()},
        )

    def _case(self, node: Node) -> Case:
        keys = self._keys(node, CASE_KEYS, 'a case, with a "question" and "checks"')
        written = self._items(self._needed(keys, "checks", node))
        before = len(self.mistakes)
        checks = [check for some in self._each(written, self._checks) for check in some]
        turns = self._each(self._items(keys.get("history")), self._turn)
        if len(self.mistakes) == before:
            with _at(node):
                cases.check_count(checks)
                cases.check_history(turns)
        return Case(
            name=_line(keys.get("name"), limits.NAME_CHARS),
            instructions=_text(keys.get("instructions"), limits.INSTRUCTIONS_CHARS),
            history=cases.stored(turns),
            question=_text(self._needed(keys, "question", node), cases.QUESTION_CHARS),
            checks=cases.stored(checks),
        )

    def _checks(self, node: Node) -> list[Check]:
        """`valid_json`, `contains: a`, or `contains: [a, b]` for two."""
        if isinstance(node, Scalar):
            with _at(node):
                return [cases.valid_check(node.text.strip(), "", self._tools)]
        checks = []
        for label, values in yamlvalues.entries(node, self.mistakes.append):
            # A pattern such as [A-Z] would be taken for a list.
            several = isinstance(values, Items) and values.items and label.text != Kind.PATTERN
            for value in yamlvalues.items(values) if several else [values]:
                text = yamlvalues.text(value)
                if label.text == Kind.VALID_JSON and text.lower() not in ("", "true", "yes"):
                    raise Mistake(value.line, 'Write "valid_json" alone, or leave it out.')
                with _at(value):
                    checks.append(cases.valid_check(label.text, text, self._tools))
        return checks

    def _turn(self, node: Node) -> Turn:
        known = ("user", "assistant", "tool", "arguments", "result")
        keys = self._keys(node, known, 'a message, such as "user: Hello"')
        if "tool" in keys and keys.keys().isdisjoint({"user", "assistant"}):
            given = keys.get("arguments")
            arguments = yamlvalues.json_object(given, self.mistakes.append) if given else {}
            with _at(node):
                text = jsontext.dump(jsontext.parse_object(jsontext.dump(arguments)))
            name = _line(self._needed(keys, "tool", node), limits.NAME_CHARS)
            return Turn("tool", _text(keys.get("result"), cases.HISTORY_CHARS), name, text)
        if len(keys) != 1 or (role := next(iter(keys))) not in ("user", "assistant"):
            raise Mistake(
                node.line, 'Begin each message with "- user:", "- assistant:" or "- tool:", and its text.'
            )
        return Turn(role, _text(self._needed(keys, role, node), cases.HISTORY_CHARS))

    def _keys(self, node: Node, known: Sequence[str], expected: str) -> dict[str, Node]:
        if not isinstance(node, Pairs):
            raise Mistake(node.line, f"Expected {expected}, not {yamlvalues.kind(node)}.")
        found = {}
        for label, value in yamlvalues.entries(node, self.mistakes.append):
            if label.text not in known:
                self.mistakes.append(Mistake(label.line, rules.unknown("key", label.text, known)))
            elif not (isinstance(value, Scalar) and value.is_null):
                found[label.text] = value
        return found

    def _needed(self, keys: dict[str, Node], key: str, holder: Node) -> Node:
        if (node := keys.get(key)) is None or (isinstance(node, Scalar) and not node.text.strip()):
            raise Mistake(holder.line, f'This has no "{key}".')
        return node

    def _items(self, node: Node | None) -> Sequence[Node]:
        """A lone value is a list of one."""
        return node.items if isinstance(node, Items) else [node] if node else []

    def _each(self, nodes: Sequence[Node], read: Callable[[Node], T]) -> list[T]:
        found = []
        for node in nodes:
            with self._noting():
                found.append(read(node))
        return found

    @contextmanager
    def _noting(self) -> Iterator[None]:
        try:
            yield
        except Mistake as mistake:
            self.mistakes.append(mistake)


@contextmanager
def _at(node: Node) -> Iterator[None]:
    try:
        yield
    except Invalid as error:
        raise Mistake(node.line, error.message) from None


def _text(node: Node | None, most: int) -> str:
    return yamlvalues.stripped(node, most) if node else ""


def _line(node: Node | None, most: int) -> str:
    return _text(node, most).replace("\n", " ")
