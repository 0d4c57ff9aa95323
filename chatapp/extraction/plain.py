"""Files of text, line by line."""

import codecs
import re
from collections.abc import Callable, Iterator
from io import TextIOWrapper
from pathlib import Path

from frostwork.encoding import autodetect_encoding, bom_encoding, codec_name

from chatapp.core.errors import Invalid
from chatapp.extraction.kinds import KNOWN

LINE_CHARS = 2**16
_BINARY = re.compile("[\0-\x07\x0e-\x19]")
_SAMPLE = 1024
_STRAY_BYTES = 8  # In a sample of what is declared to be text.
_SOUND_PER_STRAY = 4  # By chance, East Asian encodings have up to about one.
# The detector takes its leaning from a domain. With none, it reads a lone £ or ï as Central European.
_WESTERN = "http://example.fr/"


def is_binary(text: str, *, declared: bool) -> bool:
    sample = text[:_SAMPLE]
    return len(_BINARY.findall(sample)) > (min(_STRAY_BYTES, (len(sample) + 2) // 3) if declared else 0)


def lines(path: Path, *, declared: bool = True, longest: int = LINE_CHARS) -> Iterator[str]:
    """A line of more than `longest` characters comes as several, of which only the last has the line feed."""
    encoding, mark = _encoding(_read_bytes(path, declared=declared))
    with path.open(encoding=encoding, errors="replace", newline="\n") as file:
        # Among line feeds, a lone carriage return is a progress bar's, and starts no line.
        newline = "\n" if "\n" in file.read(LINE_CHARS) else None
    with path.open("rb") as raw, TextIOWrapper(raw, encoding, "replace", newline) as file:
        raw.seek(mark)
        while line := file.readline(longest):
            if line.endswith("\r"):
                line += file.readline(1)
            yield line.rstrip("\r\n") + "\n" if line.endswith("\r\n") else line


def decode(path: Path, claimed: Callable[[bytes], str | None]) -> str:
    """The whole text. `claimed` finds the encoding that a file names, which its bytes may belie."""
    data = _read_bytes(path, declared=True)
    encoding, mark = _encoding(data, claimed(data))
    return data[mark:].decode(encoding, "replace")


def _read_bytes(path: Path, *, declared: bool) -> bytes:
    """Refuses what is not text."""
    data = path.read_bytes()
    label, mark = _evident(data)
    if is_binary(data[mark : 2 * _SAMPLE].decode(label or "latin-1", "replace"), declared=declared):
        if declared:
            raise Invalid("The file is damaged, or is not text. If it is text, save it as UTF-8.")
        raise Invalid(f"The file is of an unknown type. {KNOWN}")
    return data


def _encoding(data: bytes, claimed: str | None = None) -> tuple[str, int]:
    """With the length of the byte order mark."""
    label, mark = _evident(data)
    if not label and _is_mostly_utf8(data):
        label = "utf-8"
    if not label and claimed and not claimed.startswith("utf"):
        return claimed, 0
    return codec_name(label or autodetect_encoding(data, url=_WESTERN)) or "utf-8", mark


def _evident(data: bytes) -> tuple[str | None, int]:
    """By a byte order mark, or by the zero bytes that UTF-16 has beside each Latin letter."""
    if marked := bom_encoding(data):
        return marked
    sample = data[:_SAMPLE]
    for label, low, high in ("utf-16le", sample[::2], sample[1::2]), ("utf-16be", sample[1::2], sample[::2]):
        if high.count(0) > max(len(high) // 2, 20 * low.count(0)):
            return label, 0
    return None, 0


def _is_mostly_utf8(data: bytes) -> bool:
    """One stray byte, as a log has, makes the detector rule UTF-8 out and garble all the rest."""
    if data.isascii():
        return False
    sound, stray = 0, len(data)
    blocks = (data[at : at + LINE_CHARS] for at in range(0, len(data), LINE_CHARS))
    for text in codecs.iterdecode(blocks, "utf-8", "ignore"):
        sound += len(text) - len(text.encode("ascii", "ignore"))
        stray -= len(text.encode())
    return sound >= _SOUND_PER_STRAY * stray
