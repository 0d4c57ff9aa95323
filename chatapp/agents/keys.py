"""The keys of an agent file, and how each one's value is read."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Field

from chatapp.agents import rules, yamlvalues
from chatapp.agents.yamltext import Mistake, Node, Scalar
from chatapp.agents.yamlvalues import Report
from chatapp.core import limits
from chatapp.core.errors import Invalid
from chatapp.knowledge import collections
from chatapp.models import Agent

MODELS = ("model", "fallback_model", "topic_model")
"""The keys that name a model."""
NAME_LISTS = ("tools", "needs_approval", "members", "collections", "redact")
RELATIONS = ("members", "collections")
"""The keys that name other rows. Each other key is a field of `Agent`, whose validators check the value."""


def default(key: str) -> Any:
    return [] if key in RELATIONS else _field(key).get_default()


def read(key: str, node: Node, report: Report) -> Any:
    """Raises the `Mistake` that leaves no value, and reports those in parts of the value."""
    value = READERS[key](node, report)
    if key not in RELATIONS:
        try:
            _field(key).run_validators(value)
        except ValidationError as error:
            raise Mistake(node.line, f"{error.messages[0]} It is {yamlvalues.kind(node)}.") from None
    return value


def line_of_name(node: Node, name: str) -> int | None:
    """In a list of names, where this one last stands."""
    items = [item for item in yamlvalues.items(node) if isinstance(item, Scalar)]
    return next((item.line for item in reversed(items) if name in _split(item.text)), None)


def _field(key: str) -> "Field[Any, Any]":
    field = Agent._meta.get_field(key)
    assert isinstance(field, Field)
    return field


def _name(node: Node, report: Report) -> str:
    if name := yamlvalues.stripped(node, limits.NAME_CHARS):
        return name
    raise Mistake(node.line, "It may not be empty.")


def _kind(node: Node, report: Report) -> str:
    kind = yamlvalues.stripped(node, limits.NAME_CHARS).lower()
    if kind not in Agent.Kind.values:
        raise Mistake(node.line, rules.unknown("kind", kind, Agent.Kind.values))
    return kind


def _model(node: Node, report: Report) -> str | None:
    return yamlvalues.stripped(node, limits.NAME_CHARS) or None


def _whole_number(node: Node, report: Report) -> int:
    return yamlvalues.whole_number(node)


def _max_tokens(node: Node, report: Report) -> int:
    tokens = yamlvalues.whole_number(node)
    if not 1 <= tokens <= limits.MAX_TOKENS:
        raise Mistake(node.line, f"It must be from 1 to {limits.MAX_TOKENS:,}, not {tokens}.")
    return tokens


def _texts(node: Node, report: Report) -> Iterator[str]:
    """Each item that is not empty."""
    for item in yamlvalues.items(node):
        try:
            if text := yamlvalues.text(item).strip():
                yield text
        except Mistake as mistake:
            report(mistake)


def _split(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _names(node: Node, report: Report) -> list[str]:
    return [name for text in _texts(node, report) for name in _split(text)]


def _distinct_names(node: Node, report: Report) -> list[str]:
    return list(dict.fromkeys(_names(node, report)))


def _collections(node: Node, report: Report) -> list[str]:
    names = _distinct_names(node, report)
    if len(names) > rules.COLLECTIONS:
        raise Mistake(node.line, f"There are {len(names):,}; the limit is {rules.COLLECTIONS:,}.")
    for name in names:
        try:
            collections.checked_name(name)
        except Invalid as error:
            raise Mistake(line_of_name(node, name) or node.line, error.message) from None
    return names


def _flag(node: Node, report: Report) -> bool:
    word = yamlvalues.text(node).strip().lower()
    if word not in ("true", "yes", "on", "false", "no", "off"):
        raise Mistake(node.line, f"It must be true or false. It is {yamlvalues.kind(node)}.")
    return word in ("true", "yes", "on")


# In the order of an export.
READERS: Mapping[str, Callable[[Node, Report], object]] = {
    "name": _name,
    "description": lambda node, _: yamlvalues.text(node).strip(),
    "kind": _kind,
    "members": _names,
    "model": _model,
    "fallback_model": _model,
    "instructions": lambda node, _: yamlvalues.stripped(node, limits.INSTRUCTIONS_CHARS),
    "temperature": lambda node, _: float(yamlvalues.number(node)),
    "max_tokens": _max_tokens,
    "params": yamlvalues.json_object,
    "tools": _distinct_names,
    "needs_approval": _distinct_names,
    "collections": _collections,
    "user_collections": _flag,
    "documents_only": _flag,
    "selectable": _flag,
    "user_instructions": _flag,
    "redact": _distinct_names,
    "redact_patterns": lambda node, report: list(_texts(node, report)),
    "topic": lambda node, _: yamlvalues.stripped(node, rules.TOPIC_CHARS),
    "topic_reply": lambda node, _: yamlvalues.stripped(node, rules.TOPIC_CHARS),
    "topic_model": _model,
    "topic_fails_open": _flag,
    "max_rounds": _whole_number,
    "time_limit": _whole_number,
    "max_depth": _whole_number,
    "max_children": _whole_number,
    "member_time_limit": _whole_number,
    "output_schema": lambda node, report: yamlvalues.json_object(node, report) or None,
    "examples": lambda node, report: list(_texts(node, report)),
}
