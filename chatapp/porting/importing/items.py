"""The conversations of a JSON file, one by one. Memory follows the largest, not the size of the file.

They are the items of the outermost list, or of the outermost object's `conversations`, or else that object.
"""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import ijson
from django.utils.translation import gettext as _

from chatapp.core import limits
from chatapp.core.errors import Invalid, TooLarge

CONVERSATION_CHARS = 64_000_000
CONVERSATION_TOKENS = 5_000_000
DEPTH = limits.JSON_DEPTH + 8
"""A tool's arguments lie a few levels down."""
BLOCK_BYTES = 2**18

Event = tuple[str, Any]
Read = Callable[[int], bytes]

# The parser would stop at half a surrogate pair, or swallow what follows it. No database takes a NUL.
_SUSPECT = re.compile(r"\\u(?:[dD][89a-fA-F]|0000)")
_ESCAPE = re.compile(r"\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f]\w\w|u0000))", re.IGNORECASE)


class Malformed(Invalid):
    """What is wrong with the file. Whoever catches it adds what was expected."""


@dataclass(frozen=True)
class Item:
    value: Any
    fault: str = ""
    """Why `value` is only its beginning."""


def of(read: Read, check_header: Callable[[dict[str, Any]], None]) -> Iterator[Item]:
    """`check_header` gets what stands beside a list of `conversations`, before the list and after it."""
    events = _Events(read)
    for event, value in events.stream:
        if event == "start_array":
            yield from events.listed()
        elif event == "start_map":
            whole: dict[str, Any] = {}
            events.begin()
            if (fault := events.fill(whole, until="conversations")) is not None:
                yield Item(whole, fault)
                continue
            check_header(whole)
            yield from events.listed()
            events.begin()
            events.fill(whole)
            check_header(whole)
        else:
            yield Item(value)


def check_start(head: bytes) -> None:
    text = head.decode(json.detect_encoding(head), "ignore").lstrip()
    if not text and len(head) < BLOCK_BYTES:
        raise Malformed(_("The file is empty."))
    if text[:1] not in "[{":
        raise Malformed(_("The file is neither JSON nor a ZIP."))


class _Events:
    def __init__(self, read: Read) -> None:
        self._read = read
        self._chars = self._tokens = 0
        self.stream = self._parsed()

    def begin(self) -> None:
        self._chars = self._tokens = 0

    def listed(self) -> Iterator[Item]:
        for event, value in self.stream:
            if event == "end_array":
                return
            self.begin()
            if event in ("start_map", "start_array"):
                container: Any = {} if event == "start_map" else []
                yield Item(container, self.fill(container) or "")
            else:
                yield Item(value)

    def fill(self, outermost: Any, until: str | None = None) -> str | None:
        """Read to its end, and give the fault if it has one. None at the start of its list `until`."""
        stack: list[Any] = []
        inner, key = outermost, ""
        for event, value in self.stream:
            if event == "map_key":
                key = value
                continue
            if event in ("end_map", "end_array"):
                if not stack:
                    return ""
                inner = stack.pop()
                continue
            outer = inner
            if event in ("start_map", "start_array"):
                if key == until and not stack and event == "start_array":
                    return None
                stack.append(inner)
                inner = value = {} if event == "start_map" else []
            elif type(value) is Decimal:
                value = float(value)
            if len(stack) > DEPTH or self._chars > CONVERSATION_CHARS or self._tokens > CONVERSATION_TOKENS:
                return self._skip(len(stack))
            if type(outer) is dict:
                outer[key] = value
            else:
                outer.append(value)
        raise _cut_off()

    def _skip(self, depth: int) -> str:
        fault = _too_large()
        if depth > DEPTH:
            fault = _("It is nested more than %(most)s levels deep.") % {"most": DEPTH}
        for event, _value in self.stream:
            depth += event.startswith("start") - event.startswith("end")
            if depth < 0:
                return fault
            if depth > 1_000 * DEPTH:
                raise Malformed(fault)
        raise _cut_off()

    def _parsed(self) -> Iterator[Event]:
        found = ijson.sendable_list()
        parser = ijson.basic_parse_coro(found, multiple_values=True)
        unparsed = 0
        for text in _blocks(self._read):
            try:
                parser.send(text.encode())
            except ijson.JSONError as error:
                yield from found
                raise _not_json(error) from None
            except (ValueError, ArithmeticError, SystemError):  # The last event is half made: hands off.
                raise Malformed(_("The JSON is damaged: a number is too long.")) from None
            unparsed = 0 if found else unparsed + len(text)
            if unparsed > CONVERSATION_CHARS:
                raise TooLarge(_too_large())
            self._chars += len(text)
            self._tokens += len(found)
            yield from found
            found.clear()
        try:
            parser.close()
        except ijson.JSONError:
            raise _cut_off() from None
        yield from found


def _blocks(read: Read) -> Iterator[str]:
    """Each but the last ends with a quote, and so never inside an escape."""
    check_start(block := read(BLOCK_BYTES))
    decoder = codecs.getincrementaldecoder(json.detect_encoding(block))()
    held: list[str] = []
    while block:
        try:
            before, quote, after = decoder.decode(block).rpartition('"')
        except UnicodeError:
            raise Malformed(_("The file is not in UTF-8 or UTF-16. Save it as UTF-8.")) from None
        if quote:
            yield _storable("".join([*held, before, quote]))
            held.clear()
        held.append(after)
        if sum(map(len, held)) > CONVERSATION_CHARS:
            raise TooLarge(_too_large())
        block = read(BLOCK_BYTES)
    if rest := "".join(held):
        yield rest


def _storable(text: str) -> str:
    return (
        _ESCAPE.sub(lambda found: "\ufffd" if found[1] else found[0], text) if _SUSPECT.search(text) else text
    )


def _not_json(error: Exception) -> Malformed:
    said = error.args[0] if error.args else ""
    lines = (said.decode(errors="replace") if isinstance(said, bytes) else str(said)).splitlines() or [""]
    cause, near = lines[0].rpartition("error: ")[2].rstrip("."), " ".join("".join(lines[1:2]).split())
    return Malformed(
        _("The JSON is damaged: %(cause)s, near %(near)r.") % {"cause": cause[:100], "near": near}
    )


def _cut_off() -> Malformed:
    return Malformed(_("The file is cut off before its JSON ends. Download it again."))


def _too_large() -> str:
    return _("A conversation holds up to %(chars)s characters of JSON, in %(tokens)s keys and values.") % {
        "chars": f"{CONVERSATION_CHARS:,}",
        "tokens": f"{CONVERSATION_TOKENS:,}",
    }
