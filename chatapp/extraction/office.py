"""What Word's and Excel's files have in common: a ZIP archive, to be measured before it is unpacked."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from zipfile import ZipFile

from chatapp.core.errors import ChatError, Invalid, TooLarge

UNPACKED_BYTES = 250 * 2**20
TREE_BYTES = 30 * 2**20
"""For the XML that is held whole, at about ten times its size. Only a sheet and its strings are streamed."""
ENTRIES = 10_000
# The container of the formats before 2007, and of a newer file that has a password.
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_STREAMED = ("xl/worksheets/", "xl/sharedStrings", "xl/calcChain", "xl/pivotCache/", "xl/externalLinks/")


@contextmanager
def opened(path: Path, extension: str) -> Iterator[BinaryIO]:
    """Whatever a parser raises inside it means that the file is damaged."""
    with path.open("rb") as file:
        if file.read(len(_COMPOUND_FILE)) == _COMPOUND_FILE:
            if _ENCRYPTED in file.read():
                raise Invalid("The file is encrypted. Save a copy without its password.")
            raise Invalid(f"The file is encrypted, or in an old Office format. Save it anew as .{extension}.")
        try:
            _measure(file)
            yield file
        except (ChatError, MemoryError):
            raise
        except Exception:
            raise Invalid(f"The file is damaged, or is no {extension.upper()} file.") from None


def _measure(file: BinaryIO) -> None:
    """The sizes that an archive claims can be trusted, since `zipfile` yields no more than those."""
    with ZipFile(file) as archive:
        entries = archive.infolist()
    if len(entries) > ENTRIES:
        raise TooLarge(f"The file has more than {ENTRIES:,} parts.")
    if any(entry.flag_bits & 1 for entry in entries):
        raise Invalid("The file is encrypted. Save a copy without its password.")
    if sum(entry.file_size for entry in entries) > UNPACKED_BYTES:
        raise TooLarge(f"The file unpacks to more than {UNPACKED_BYTES // 2**20} MB.")
    trees = [
        e for e in entries if e.filename.endswith((".xml", ".rels")) and not e.filename.startswith(_STREAMED)
    ]
    if sum(entry.file_size for entry in trees) > TREE_BYTES:
        raise TooLarge(f"The file's text and formatting unpack to more than {TREE_BYTES // 2**20} MB.")
