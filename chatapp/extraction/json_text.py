"""JSON and JSON Lines. They stay as they were written, so that no number or repeated key changes."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from chatapp.core.errors import Invalid
from chatapp.extraction import plain
from chatapp.extraction.chunks import CHARS

_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
_ESCAPES = re.compile(r"\\\\|((?:\\u(?!00[0-7])[0-9a-fA-F]{4})++)")
_UNFINISHED_ESCAPE = re.compile(r"(?:\\u[dD][89abAB]\w\w)?(?:\\(?:u\w{0,3})?)?\Z")
_RECORD_END = re.compile(_STRING + r"|([}\]],) ?")
# What configuration files allow themselves.
_COMMENT = re.compile(_STRING + r"|(//.*|/\*(?s:.*?)(?:\*/|\Z))")
_TRAILING_COMMA = re.compile(_STRING + r"|(,)(?=\s*+[}\]])")
_CONTENT = re.compile(r"\S")
_BLOCK_CHARS = 2**16


def document(path: Path) -> Iterator[str]:
    """Refuses what is not JSON. One that is all on a line gets a line for each of its records."""
    blocks = _blocks(plain.lines(path))
    text = "".join(blocks)
    _check(text)
    if len(text) > CHARS and text.find("\n", 0, -1) < 0:
        return unescaped(_record_lines(text))
    return unescaped(text[start : start + _BLOCK_CHARS] for start in range(0, len(text), _BLOCK_CHARS))


def unescaped(stretches: Iterable[str]) -> Iterator[str]:
    r"""Spells out the likes of `\u00e9`, which no search would find."""
    held = ""
    for stretch in stretches:
        text, held = held + stretch, ""
        if "\\" in text:
            if not text.endswith("\n") and (open_end := _UNFINISHED_ESCAPE.search(text, len(text) - 12)):
                kept = text[: open_end.start()].rstrip("\\") if open_end[0] else text
                text, held = kept, text[len(kept) :]
            text = _ESCAPES.sub(lambda found: json.loads(f'"{found[1]}"') if found[1] else found[0], text)
        yield text
    yield held


def _blocks(lines: Iterable[str]) -> Iterator[str]:
    """Millions of short lines would take many times the memory of their text."""
    block = ""
    for line in lines:
        if len(block := block + line) > _BLOCK_CHARS:
            yield block
            block = ""
    yield block


def _record_lines(text: str) -> Iterator[str]:
    start = 0
    for found in _RECORD_END.finditer(text):
        if found[1]:
            yield text[start : found.end(1)] + "\n"
            start = found.end()
    yield text[start:]


def _check(text: str) -> None:
    try:
        try:
            _parse(text)
        except json.JSONDecodeError:
            _parse(_blank(_TRAILING_COMMA, _blank(_COMMENT, text)))
    except json.JSONDecodeError as error:
        place = f"line {error.lineno:,}, column {error.colno:,}"
        raise Invalid(f"The JSON is damaged at {place}: {error.msg.removesuffix(' at')}.") from None
    except RecursionError:
        raise Invalid("The JSON is nested too deeply.") from None


def _parse(text: str) -> None:
    """Keeps nothing of what it parses. Several values may follow each other, as in JSON Lines."""
    decoder = json.JSONDecoder(object_pairs_hook=bool, parse_float=bool, parse_int=bool, strict=False)
    position = 0
    while found := _CONTENT.search(text, position):
        _, position = decoder.raw_decode(text, found.start())


def _blank(pattern: re.Pattern[str], text: str) -> str:
    """Puts spaces where the pattern's group matches, so that an error's place stays true."""
    stretches, start = [], 0
    for found in pattern.finditer(text):
        if found[1]:
            stretches += [text[start : found.start()], _CONTENT.sub(" ", found[1])]
            start = found.end()
    return "".join([*stretches, text[start:]])
