"""What a vendor wants back with an earlier response, kept so that nobody else is ever sent it."""

import hashlib
import re
from dataclasses import dataclass
from typing import Any, Self

from chatapp.core import jsontext
from chatapp.core.errors import Invalid
from chatapp.core.text import clean

_OBJECTION = re.compile(r"signature|encrypted.content|type 'reasoning'|`thinking`.{0,40}block", re.IGNORECASE)


def are_to_blame(refusal: str) -> bool:
    """Whether a request may pass without its memos. A vendor can change what it accepts as its own."""
    return bool(_OBJECTION.search(refusal))


@dataclass(frozen=True)
class Memos:
    maker: str

    @classmethod
    def of(cls, *identity: str) -> Self:
        return cls(hashlib.blake2s(repr(identity).encode(), digest_size=8).hexdigest())

    def write(self, content: object) -> str:
        return f"{self.maker} {clean(jsontext.dump(content))}"

    def read(self, memo: str) -> Any:
        """None for another's memo, or one that is damaged."""
        maker, _, content = memo.partition(" ")
        try:
            return jsontext.parse(content) if maker == self.maker else None
        except Invalid:
            return None
