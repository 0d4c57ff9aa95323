"""One spelling for a document's path, whichever system it came from."""

import re
import unicodedata

from chatapp.core import limits
from chatapp.core.errors import Invalid
from chatapp.core.text import clean, shorten

# Control characters, line separators, and the marks that would show a name in another order.
_UNSEEN = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_DRIVE = re.compile(r"^[A-Za-z]:/")
# Of one entry in a PostgreSQL index, with room for the collection's ID.
_MOST_BYTES = 2_000


def normalise(path: str) -> str:
    """`..` goes up a folder, but never out of the collection."""
    if len(path) > 8 * limits.PATH_CHARS:
        raise _too_long()
    parts: list[str] = []
    for part in _DRIVE.sub("", _visible(path).replace("\\", "/")).split("/"):
        if (part := part.strip()) == "..":
            del parts[-1:]
        elif part not in ("", "."):
            parts.append(part)
    if not parts:
        raise Invalid("The path names no file.")
    normal = "/".join(parts)
    if len(normal) > limits.PATH_CHARS or len(normal.encode()) > _MOST_BYTES:
        raise _too_long()
    return normal


def shown(path: str) -> str:
    """Any path, fit for a message or a terminal."""
    return shorten(_visible(path[: 8 * limits.PATH_CHARS]), limits.PATH_CHARS)


def _visible(path: str) -> str:
    return unicodedata.normalize("NFC", clean(_UNSEEN.sub("\ufffd", path)))


def _too_long() -> Invalid:
    return Invalid(f"A path holds up to {limits.PATH_CHARS} characters.")
