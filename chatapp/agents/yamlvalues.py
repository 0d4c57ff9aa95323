"""A YAML node read as the type that its key asks for, so that `name: no` is a name."""

import math
import re
from collections.abc import Callable, Iterator, Sequence

from chatapp.agents.yamltext import Items, Mistake, Node, Pairs, Scalar, quoted

_NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:_[0-9]+)*(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|nan)|nan|-?infinity", re.IGNORECASE)
_OTHER_BASE = re.compile(r"[-+]?0(?:[0-9]+|x[0-9a-fA-F]+|o[0-7]+)")
_OLD_BOOLEANS = {"yes": "true", "on": "true", "no": "false", "off": "false"}
_NUMBER_CHARS = 100

Report = Callable[[Mistake], None]


def text(node: Node) -> str:
    if not isinstance(node, Scalar):
        raise Mistake(
            node.line,
            f'Expected text, not {kind(node)}. Quote text that has ": " or starts with "[" or "{{".',
        )
    return node.text


def number(node: Node) -> int | float:
    if not isinstance(node, Scalar) or not _NUMBER.fullmatch(node.text):
        raise Mistake(node.line, f"Expected a number such as 2 or 0.5, not {kind(node)}.")
    if len(node.text) > _NUMBER_CHARS or not math.isfinite(float(node.text)):
        raise Mistake(node.line, f"The number {quoted(node.text)} is too large or too long.")
    return float(node.text) if re.search("[.eE]", node.text) else int(node.text)


def whole_number(node: Node) -> int:
    # Much of the world writes a thousand as 1.000.
    if isinstance(node, Scalar) and _NUMBER.fullmatch(node.text) and not node.text.endswith(".000"):
        value = number(node)
        if value == int(value):
            return int(value)
    raise Mistake(node.line, f"Expected a whole number in plain digits, not {kind(node)}.")


def items(node: Node) -> tuple[Node, ...]:
    """A lone value is a list of one."""
    if isinstance(node, Pairs):
        raise Mistake(node.line, "Expected a list such as [a, b], not keys and values.")
    return node.items if isinstance(node, Items) else (node,)


def entries(node: Node, report: Report) -> Iterator[tuple[Scalar, Node]]:
    """Each key once, with its value. Those of a `<<` give way to the node's own."""
    if not isinstance(node, Pairs):
        raise Mistake(node.line, f'Expected "key: value" pairs, not {kind(node)}.')
    lines: dict[str, int] = {}
    merged: list[Node] = []
    for key, value in node.pairs:
        if not isinstance(key, Scalar):
            report(Mistake(key.line, f"A key must be text, not {kind(key)}."))
        elif key.text in lines:
            report(Mistake(key.line, f"The key {quoted(key.text)} is already on line {lines[key.text]}."))
        else:
            lines[key.text] = key.line
            if key.text == "<<" and key.is_plain:
                merged += value.items if isinstance(value, Items) else [value]
            else:
                yield key, value
    for source in merged:
        for key, value in entries(source, report):
            if key.text not in lines:
                lines[key.text] = key.line
                yield key, value


def json_object(node: Node, report: Report) -> dict[str, object]:
    return {key.text: _json(value, report) for key, value in entries(node, report)}


def line_at(node: Node, path: Sequence[str | int]) -> int | None:
    """Of the key or item that this path leads to, or of the last one on the way that is written here."""
    line = None
    for step in path:
        steps: dict[str | int, tuple[Node, Node]] = {}
        if isinstance(node, Items):
            steps = {index: (item, item) for index, item in enumerate(node.items)}
        elif isinstance(node, Pairs):
            steps = {key.text: (key, value) for key, value in node.pairs if isinstance(key, Scalar)}
        if step not in steps:
            break
        label, node = steps[step]
        line = label.line
    return line


def stays_text(text: str) -> bool:
    """Whether this would be read as text where no key says so, if it had no quotes."""
    try:
        return _untyped(Scalar(1, text, is_plain=True)) == text
    except Mistake:
        return False


def kind(node: Node) -> str:
    if isinstance(node, Scalar):
        return quoted(node.text)
    return "a list" if isinstance(node, Items) else "keys and values"


def _json(node: Node, report: Report) -> object:
    try:
        match node:
            case Pairs():
                return json_object(node, report)
            case Items():
                return [_json(item, report) for item in node.items]
            case Scalar():
                return _untyped(node) if node.is_plain else node.text
    except Mistake as mistake:
        report(mistake)
        return None


def _untyped(node: Scalar) -> object:
    """No key says what type is meant here, so whatever YAML's versions disagree on is refused."""
    word = node.text.lower()
    if node.is_null:
        return None
    if word in {"true", "false"}:
        return word == "true"
    if word in _OLD_BOOLEANS:
        raise Mistake(node.line, f'{node.text} is ambiguous. Write {_OLD_BOOLEANS[word]} or "{node.text}".')
    if _NOT_FINITE.fullmatch(word):
        raise Mistake(node.line, f"{node.text} is not a finite number, so JSON cannot hold it.")
    if _OTHER_BASE.fullmatch(node.text):
        raise Mistake(node.line, f"{quoted(node.text)} is ambiguous. Drop the leading zero, or quote it.")
    return number(node) if _NUMBER.fullmatch(word) else node.text


def stripped(node: Node, most: int) -> str:
    """Text without the space around it, such as the line break that ends a `|` block."""
    if len(found := text(node).strip()) > most:
        raise Mistake(node.line, f"This has {len(found):,} characters; the limit is {most:,}.")
    return found
