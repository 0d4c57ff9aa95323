"""A server's headers or environment: checked, stored, and kept out of all that the server sends back."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

from chatapp.core.errors import Invalid, Unavailable
from chatapp.core.text import clean
from chatapp.models import encryption

HIDDEN = "[hidden]"
# Hiding "1" or "true" wherever it occurs would garble every result.
SHORTEST_SECRET = 6

_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_HEADER_VALUE = re.compile(r"[ -~]*")
_PROTOCOL_HEADER = re.compile(
    r"accept(-encoding)?|connection|content-.*|expect|host|last-event-id|mcp-.*|te|transfer-encoding|upgrade",
    re.IGNORECASE,
)
_VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def check_header(name: str, value: str) -> None:
    if not _HEADER_NAME.fullmatch(name):
        raise Invalid("A header's name holds only letters, digits and symbols such as a hyphen.")
    if _PROTOCOL_HEADER.fullmatch(name):
        raise Invalid(f"The header {name} belongs to the protocol, and cannot be set.")
    if not _HEADER_VALUE.fullmatch(value):
        raise Invalid("A header's value holds only ASCII letters, digits, symbols and spaces.")


def check_variable(name: str, value: str) -> None:
    if not _VARIABLE_NAME.fullmatch(name):
        raise Invalid("A variable's name holds only letters, digits and underscores.")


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


class Mask:
    """Servers do repeat a credential, as in "Invalid token: …"."""

    def __init__(self, secrets: Mapping[str, str]) -> None:
        # With its parts: the token of "Bearer TOKEN", and each value of "a=ONE; b=TWO".
        parts = {
            part.strip()
            for value in secrets.values()
            for part in (value, value.partition(" ")[2], *re.findall(r"=([^;, ]+)", value))
        }
        spellings = {
            s for part in parts if len(part) >= SHORTEST_SECRET for s in (part, json.dumps(part)[1:-1])
        }
        self._secrets = sorted(spellings, key=len, reverse=True)

    def text(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, HIDDEN)
        return clean(text)

    def data(self, value: Any) -> Any:
        """Parsed JSON without the secrets, and without what a database would refuse."""
        match value:
            case str():
                return self.text(value)
            case list():
                return [self.data(item) for item in value]
            case dict():
                return {self.text(key): self.data(item) for key, item in value.items()}
            case float() if not math.isfinite(value):
                return None
        return value
