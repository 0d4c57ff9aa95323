"""YAML as a tree of text with line numbers.

PyYAML only parses here. Its loaders would guess types (`no` is false, `1e-1` is text), keep the last of two
equal keys and expand aliases without limit.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

import yaml

from chatapp.core import limits
from chatapp.core.text import clean, shorten

VALUES = 200_000
CHARS = 20_000_000
"""Both for one file, counting an alias as all that it stands for."""

# Unlike the parser in Python, libyaml takes tabs wherever YAML allows them.
_PARSER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
_CONTROL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_UTF8_SEQUENCE = re.compile(b"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xf4][\x80-\xbf]{2}")
_TEXT_TAG = "tag:yaml.org,2002:str"
_QUOTE_IT = 'Check the indentation, and put text that has ": " or starts with a symbol in quotes.'


class Mistake(Exception):
    """What is wrong on one line."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


@dataclass(frozen=True)
class Scalar:
    line: int
    text: str
    is_plain: bool
    """Written without quotes, so it may stand for a number, a boolean or nothing."""

    @property
    def is_null(self) -> bool:
        return self.is_plain and self.text in {"", "~", "null", "Null", "NULL"}


@dataclass(frozen=True)
class Items:
    line: int
    items: tuple["Node", ...]


@dataclass(frozen=True)
class Pairs:
    line: int
    pairs: tuple[tuple["Node", "Node"], ...]


Node = Scalar | Items | Pairs


def quoted(text: str) -> str:
    """Text from a file, fit for a message: short, and with invisible characters spelled out."""
    return json.dumps(text if len(text) <= 60 else shorten(text, 60), ensure_ascii=not text.isprintable())


def documents(data: bytes) -> Iterator[Node]:
    """Each document that is not empty, up to the first `Mistake`."""
    # Files that were joined end to end have a byte-order mark each.
    text = re.sub("(?m)^\ufeff", "", re.sub("\r\n?", "\n", _decode(data)))
    if found := _CONTROL.search(text):
        name = "a NUL character" if found[0] == "\0" else f"the control character U+{ord(found[0]):04X}"
        raise Mistake(text.count("\n", 0, found.start()) + 1, f"This line has {name}. Is it a text file?")
    try:
        yield from _Builder(yaml.parse(text, _PARSER)).documents()
    except yaml.MarkedYAMLError as error:
        raise _explain(error, text.split("\n")) from None


def _decode(data: bytes) -> str:
    encoding = json.detect_encoding(data)  # JSON and YAML tell UTF-8, -16 and -32 apart in the same way.
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
    # Damaged UTF-8 would pass for Windows-1252 too, with every accent garbled.
    if encoding == "utf-8" and not _UTF8_SEQUENCE.search(data):
        text = data.decode("cp1252", "replace")
        if not re.search("\ufffd|[À-ÿ]{4}", text):  # Such a run is another alphabet's code page.
            return text
    raise Mistake(line, "The encoding of this line cannot be read. Save the file as UTF-8.")


def _explain(error: yaml.MarkedYAMLError, lines: list[str]) -> Mistake:
    index = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    if re.match(" *\t", lines[index]):
        return Mistake(index + 1, "This line is indented with a tab. YAML needs spaces.")
    if lines[index].startswith("```"):
        return Mistake(index + 1, "This line is a Markdown fence, not YAML. Remove it.")
    for near in range(max(index - 1, 0), index + 1):  # The parser may notice only on the next line.
        if re.search("^ *\xa0|:\xa0", lines[near]):
            return Mistake(near + 1, "This line has a no-break space where YAML needs an ordinary one.")
    begun = error.context_mark.line if error.context_mark else index
    start = f" {error.context} from line {begun + 1}" if begun < index else ""
    return Mistake(index + 1, f"Not valid YAML: {error.problem}{start}. {_QUOTE_IT}")


@dataclass(frozen=True)
class _Anchored:
    node: Node
    values: int
    chars: int
    height: int


class _Builder:
    def __init__(self, events: Iterator[yaml.Event]) -> None:
        self._events = events
        self._anchors: dict[str, _Anchored] = {}
        self._values = 0
        self._chars = 0
        self._deepest = 0

    def documents(self) -> Iterator[Node]:
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                self._anchors.clear()
                node = self._node(event, 0)
                if not (isinstance(node, Scalar) and node.is_null):
                    yield node

    def _node(self, event: yaml.NodeEvent, depth: int) -> Node:
        line = event.start_mark.line + 1 if event.start_mark else 1
        self._reach(line, depth)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event.anchor or "", line, depth)
        tag = getattr(event, "tag", None)
        if tag not in {None, _TEXT_TAG}:
            raise Mistake(
                line, f'The tag {quoted(str(tag))} is not supported. Quote text that starts with "!".'
            )
        values, chars, deepest = self._values, self._chars, self._deepest
        self._deepest = depth
        node: Node
        if isinstance(event, yaml.ScalarEvent):
            node = Scalar(line, clean(event.value), is_plain=not event.style and not tag)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Items(line, tuple(self._children(depth)))
        else:
            children = list(self._children(depth))
            node = Pairs(line, tuple(zip(children[::2], children[1::2], strict=True)))
        self._count(line, 1, len(node.text) if isinstance(node, Scalar) else 0)
        if event.anchor:
            self._anchors[event.anchor] = _Anchored(
                node, self._values - values, self._chars - chars, self._deepest - depth
            )
        self._deepest = max(deepest, self._deepest)
        return node

    def _children(self, depth: int) -> Iterator[Node]:
        while isinstance(event := next(self._events), yaml.NodeEvent):
            yield self._node(event, depth + 1)

    def _alias(self, name: str, line: int, depth: int) -> Node:
        if name not in self._anchors:
            raise Mistake(
                line,
                f"The alias {quoted('*' + name)} names no earlier value of this document. "
                'Quote text that starts with "*".',
            )
        anchored = self._anchors[name]
        self._count(line, anchored.values, anchored.chars)
        self._reach(line, depth + anchored.height)
        return anchored.node

    def _reach(self, line: int, depth: int) -> None:
        self._deepest = max(self._deepest, depth)
        if depth > limits.JSON_DEPTH:
            raise Mistake(line, f"This is nested more than {limits.JSON_DEPTH} levels deep.")

    def _count(self, line: int, values: int, chars: int) -> None:
        self._values += values
        self._chars += chars
        if self._values > VALUES or self._chars > CHARS:
            raise Mistake(
                line,
                f"The file holds more than {VALUES:,} values or {CHARS:,} characters, with aliases expanded.",
            )
