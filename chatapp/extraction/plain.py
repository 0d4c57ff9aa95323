"""Files of text, line by line."""

import re
from collections.abc import Iterator
from io import TextIOWrapper
from pathlib import Path

from frostwork.encoding import autodetect_encoding, bom_encoding, codec_name

from chatapp.core.errors import Invalid
from chatapp.extraction.kinds import KNOWN

LINE_CHARS = 2**16
_BINARY = re.compile("[\0-\x07\x0e-\x19]")
_SAMPLE = 1024
_STRAY_BYTES = 8  # In a sample of what is declared to be text.
# The detector takes its leaning from a domain. With none, it reads a lone £ or ï as Central European.
_WESTERN = "http://example.fr/"


def is_binary(text: str, *, declared: bool) -> bool:
    sample = text[:_SAMPLE]
    return len(_BINARY.findall(sample)) > (min(_STRAY_BYTES, (len(sample) + 2) // 3) if declared else 0)


def lines(path: Path, *, declared: bool = True, longest: int = LINE_CHARS) -> Iterator[str]:
    """A line of more than `longest` characters comes as several, of which only the last has the line feed."""
    encoding, mark = _encoding(read_bytes(path, declared=declared))
    with path.open(encoding=encoding, errors="replace", newline="\n") as file:
        # Among line feeds, a lone carriage return is a progress bar's, and starts no line.
        newline = "\n" if "\n" in file.read(LINE_CHARS) else None
    with path.open("rb") as raw, TextIOWrapper(raw, encoding, "replace", newline) as file:
        raw.seek(mark)
        while line := file.readline(longest):
            if line.endswith("\r"):
                line += file.readline(1)
            yield line.rstrip("\r\n") + "\n" if line.endswith("\r\n") else line


def read_bytes(path: Path, *, declared: bool = True) -> bytes:
    """Refuses what is not text."""
    data = path.read_bytes()
    label, mark = bom_encoding(data) or (None, 0)
    if is_binary(data[mark : 2 * _SAMPLE].decode(label or "latin-1", "replace"), declared=declared):
        if declared:
            raise Invalid("The file is damaged, or is not text. If it is text, save it as UTF-8.")
        raise Invalid(f"The file is of an unknown type. {KNOWN}")
    return data


def _encoding(data: bytes) -> tuple[str | None, int]:
    """With the length of the byte order mark."""
    label, mark = bom_encoding(data) or (None, 0)
    return codec_name(label or autodetect_encoding(data, url=_WESTERN)), mark
