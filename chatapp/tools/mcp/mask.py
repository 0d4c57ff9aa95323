"""Keeps secrets out of what a server sends back. Servers do repeat them, as in "Invalid token: …"."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote

from chatapp.core.text import clean

HIDDEN = "[hidden]"
# Hiding "1" or "true" wherever it occurs would garble every result.
SHORTEST_SECRET = 6

_CREDENTIAL = re.compile(r"auth|cookie|cred|key|pass|pwd|secret|session|sign|token", re.IGNORECASE)
_WORDS = re.compile(r"[a-z/.,_-]*")
# The token of "Bearer TOKEN", each value of "a=ONE; b=TWO", and the password of "db://user:PASSWORD@host".
_PARTS = [re.compile(pattern) for pattern in (r"\A\S+ +(.+)", r"=([^;,& ]+)", r"://[^:/@]*:([^/@]+)@")]


def confidential(stored: Mapping[str, str]) -> list[str]:
    """The values but for plain settings, such as `X-Toolsets: issues`, whose words belong in results."""
    return [v for name, v in stored.items() if _CREDENTIAL.search(name) or not _WORDS.fullmatch(v)]


class Mask:
    def __init__(self, values: Iterable[str]) -> None:
        parts = {part for value in values for part in (value, *(p for r in _PARTS for p in r.findall(value)))}
        spellings = {
            spelling
            for part in parts
            if len(part) >= SHORTEST_SECRET
            for spelling in (part, json.dumps(part)[1:-1], quote(part, safe=""))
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
