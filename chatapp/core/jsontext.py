"""JSON from strangers, and JSON for them."""

import json
import math
import re
from typing import Any, cast

import orjson

from chatapp.core import limits
from chatapp.core.errors import Invalid
from chatapp.core.text import clean, shorten

MOST_VALUES = 100_000
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]')


def parse_object(text: str | bytes) -> dict[str, Any]:
    if not isinstance(value := parse(text), dict):
        raise Invalid("Expected a JSON object.")
    return value


def parse(text: str | bytes) -> Any:
    """Read JSON whose every value can be stored and written again, or raise `Invalid`."""
    try:
        if isinstance(text, bytes):
            text = text.decode(json.detect_encoding(text), "surrogatepass")
        if _has_too_many_values(text):
            raise Invalid(f"The JSON holds more than {MOST_VALUES:,} values.")
        # Unlike orjson, the standard reader takes a lone surrogate and keeps a long integer exact.
        value = json.loads(text)
        return _storable(value, 0)
    except RecursionError:
        raise _too_deep(cast(str, text)) from None
    except ValueError as error:
        raise Invalid(f"Not valid JSON: {error}.") from None


def dump(value: object) -> str:
    """Write compact JSON. Dataclasses, UUIDs and times are welcome."""
    try:
        return orjson.dumps(value).decode()
    except orjson.JSONEncodeError:  # An integer beyond 64 bits.
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_plain)


def _plain(value: object) -> object:
    return vars(value) if hasattr(value, "__dataclass_fields__") else orjson.loads(orjson.dumps(value))


def _has_too_many_values(text: str) -> bool:
    """Asked before parsing, which builds every value and lets no other thread run meanwhile."""
    if _separators(text) < MOST_VALUES:
        return False
    # With the escaped ones gone, each quote opens or closes a string. A value and its key have at most four.
    text = text.replace("\\\\", "").replace('\\"', "")
    if text.count('"') > 4 * MOST_VALUES:
        return True
    structure = "0".join(text.split('"')[::2])
    return _separators(structure) - structure.count("[]") - structure.count("{}") >= MOST_VALUES


def _separators(text: str) -> int:
    """One of these follows every value but the outermost."""
    return sum(map(text.count, ",]}"))


def _storable(value: Any, depth: int) -> Any:
    if depth > limits.JSON_DEPTH:
        raise RecursionError
    match value:
        case str():
            return clean(value)
        case list():
            return [_storable(item, depth + 1) for item in value]
        case dict():
            return {clean(key): _storable(item, depth + 1) for key, item in value.items()}
        case float() if not math.isfinite(value):
            raise Invalid("Not valid JSON: a number is not finite.")
    return value


def _too_deep(text: str) -> Invalid:
    """Names the outermost field in which it is. The parser gives up without saying."""
    depth, field = 0, ""
    for token in _STRING_OR_BRACKET.finditer(text) if text.lstrip().startswith("{") else ():
        if (first := text[token.start()]) != '"':
            depth += 1 if first in "[{" else -1
        elif depth == 1:
            field = f"{clean(shorten(token[0][1:-1], 80))}: "
        if depth > limits.JSON_DEPTH:
            break
    return Invalid(f"{field}The JSON is nested more than {limits.JSON_DEPTH} levels deep.")
