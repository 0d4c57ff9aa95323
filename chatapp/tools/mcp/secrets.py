"""A server's own headers or environment: read as staff type them, and stored encrypted."""

import json
import re
from collections.abc import Mapping

from chatapp.core.errors import Invalid, Unavailable
from chatapp.models import encryption
from chatapp.tools.mcp import headers

_VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def read_headers(text: str) -> dict[str, str]:
    return headers.check(_pairs(text, ":", "Name: value"))


def read_variables(text: str) -> dict[str, str]:
    variables = _pairs(text, "=", "NAME=value")
    if not all(map(_VARIABLE_NAME.fullmatch, variables)):
        raise Invalid("A variable's name holds only letters, digits and underscores, and no digit first.")
    return variables


def _pairs(text: str, separator: str, form: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        name, found, value = (part.strip() for part in line.partition(separator))
        if not (name and found):
            raise Invalid(f"Line {number} is not of the form “{form}”.")
        if name in pairs:
            raise Invalid(f"Line {number} repeats a name.")
        pairs[name] = value
    return pairs


def seal(secrets: Mapping[str, str]) -> str:
    return encryption.encrypt(json.dumps(secrets)) if secrets else ""


def unseal(stored: str) -> dict[str, str]:
    try:
        return dict(json.loads(encryption.decrypt(stored) or "{}"))
    except Unavailable:
        raise Unavailable(
            "Its stored headers or environment cannot be read, because chatapp's secret key has changed. "
            "Staff can enter them again in the console."
        ) from None
