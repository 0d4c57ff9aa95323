"""Files of text."""

from collections.abc import Iterator
from io import StringIO
from pathlib import Path

from w3lib.encoding import html_to_unicode


def lines(path: Path, *, declared: bool) -> Iterator[str]:
    return StringIO(html_to_unicode(None, path.read_bytes())[1], newline=None)
