"""Text that every database and every JSON encoder accepts."""

import re

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def clean(text: str) -> str:
    """Replace NUL and lone surrogates with U+FFFD."""
    return _UNSTORABLE.sub("\ufffd", text)


def shorten(text: str, length: int) -> str:
    """Put `text` on one line of at most `length` characters."""
    line = " ".join(text.lstrip()[: length * 4].split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def counted(count: int, noun: str) -> str:
    """In English, for a noun whose plural takes an s."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
