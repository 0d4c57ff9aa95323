"""JSON from strangers, and JSON for them."""

import json
import math
from typing import Any

import orjson

from chatapp.core import limits
from chatapp.core.errors import Invalid
from chatapp.core.text import clean


def parse_object(text: str | bytes) -> dict[str, Any]:
    """Read a JSON object whose every value can be stored and written again, or raise `Invalid`."""
    try:
        # Unlike orjson, the standard reader takes a lone surrogate and keeps a long integer exact.
        value = json.loads(text)
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        raise Invalid(f"Not valid JSON: {error}.") from None
    if not isinstance(value, dict):
        raise Invalid("Expected a JSON object.")
    return {clean(key): _storable(item, 1) for key, item in value.items()}


def dump(value: object) -> str:
    """Write compact JSON. Dataclasses, UUIDs and times are welcome."""
    try:
        return orjson.dumps(value).decode()
    except orjson.JSONEncodeError:  # An integer beyond 64 bits.
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_plain)


def _plain(value: object) -> object:
    return vars(value) if hasattr(value, "__dataclass_fields__") else orjson.loads(orjson.dumps(value))


def _storable(value: Any, depth: int) -> Any:
    if depth > limits.JSON_DEPTH:
        raise _too_deep()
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


def _too_deep() -> Invalid:
    return Invalid(f"The JSON is nested more than {limits.JSON_DEPTH} levels deep.")
