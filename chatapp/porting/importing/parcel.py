"""An export as it was downloaded: a JSON file, or a ZIP that holds some."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, Any, cast
from uuid import UUID

from django.utils.translation import gettext as _

from chatapp.core import limits
from chatapp.core.errors import Invalid, TooLarge
from chatapp.core.text import clean, shorten
from chatapp.porting.importing import formats, items, own
from chatapp.porting.importing.items import Item, Malformed

UNPACKED_BYTES = 2 * limits.IMPORT_BYTES
DIRECTORY_BYTES = 16 * 2**20
"""Over 100,000 files."""
STRANGERS = 100
"""After this many items, none of them a conversation, the file is no export."""

_ATTACHED = re.compile(r"(?:^|/)attachments/([0-9a-f-]{36})/[^/]+$")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError)


class Parcel:
    """Making one reads only the file's beginning, or a ZIP's directory."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._archive: zipfile.ZipFile | None = None
        self._members: list[zipfile.ZipInfo] = []
        self._attached: dict[str, zipfile.ZipInfo] = {}
        self._done, self._total = 0, file.seek(0, io.SEEK_END)
        file.seek(0)
        head = file.read(items.BLOCK_BYTES)
        file.seek(0)
        with _explained():
            if head.startswith(b"PK"):
                self._list(zipfile.ZipFile(cast(IO[bytes], _Sparing(file))))
            else:
                items.check_start(head)

    @property
    def percent(self) -> int:
        return min(99, 100 * self._done // max(self._total, 1))

    def conversations(self) -> Iterator[Item]:
        """A damaged file gives those before the damage, and then raises."""
        with _explained():
            if self._archive is None:
                yield from self._of(self._file)
                return
            found = False
            for member in self._members:
                recognised = False
                try:
                    with self._archive.open(member) as file:
                        for item in self._of(file):
                            found = recognised = True
                            yield item
                    found |= _is_named_so(member)
                except Malformed as error:
                    if recognised or _is_named_so(member):
                        raise Malformed(f"{shorten(clean(member.filename), 80)}: {error}") from None
            if not found:
                raise _no_conversations()

    @contextmanager
    def attached(self, attachment_id: UUID) -> Iterator[IO[bytes] | None]:
        if not (self._archive and (member := self._attached.get(str(attachment_id)))):
            yield None
            return
        with _explained(), self._archive.open(member) as file:
            yield file

    def _list(self, archive: zipfile.ZipFile) -> None:
        candidates = []
        for member in archive.infolist():
            if PurePosixPath(member.filename).name.startswith("._"):  # What macOS adds.
                continue
            if place := _ATTACHED.search(member.filename):
                self._attached[place[1]] = member
            elif member.filename.lower().endswith(".json"):
                candidates.append(member)
        named = list(filter(_is_named_so, candidates))
        self._archive, self._members = archive, sorted(named or candidates, key=lambda each: each.filename)
        self._total = sum(member.file_size for member in self._members)
        # `zipfile` gives no more than the size that the directory states.
        wanted = [*self._members, *self._attached.values()]
        if sum(member.file_size for member in wanted) > UNPACKED_BYTES:
            most = {"most": f"{UNPACKED_BYTES // 2**20:,}"}
            raise TooLarge(
                _("The conversations of a ZIP may unpack to %(most)s MB. Import it in parts.") % most
            )
        if any(member.flag_bits & 1 for member in wanted):
            raise Malformed(_("The ZIP has a password. Unpack it first."))
        # The other methods unpack without a bound on memory.
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in wanted):
            raise Malformed(_("The ZIP is packed in an unusual way. Unpack it first."))
        if not self._members:
            raise _no_conversations()

    def _of(self, file: IO[bytes]) -> Iterator[Item]:
        def read(size: int) -> bytes:
            self._done += len(block := file.read(size))
            return block

        strangers: list[Item] | None = []
        for item in items.of(read, own.check_header):
            if strangers is None:
                yield item
            elif formats.of(item.value):
                yield from [*strangers, item]
                strangers = None
            else:
                strangers.append(Item({"title": formats.title_of(item.value)}, item.fault))
                if len(strangers) == STRANGERS:
                    break
        if strangers:
            raise Malformed(_("The file is JSON, but holds no conversations of a known kind."))


class _Sparing:
    """`zipfile` reads a directory whole, however large it claims to be."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def read(self, size: int = -1) -> bytes:
        if size > DIRECTORY_BYTES:
            raise TooLarge(_("The ZIP holds too many files. Import its conversations.json alone."))
        return self._file.read(size)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_SET and not 0 <= offset < 2**62:
            raise zipfile.BadZipFile
        return self._file.seek(offset, whence)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        try:
            yield
        except _DAMAGE:
            raise Malformed(_("The ZIP is cut off or damaged. Download it again.")) from None
    except Malformed as error:
        expected = _("Expected an export of ChatGPT, Claude, Open WebUI or chatapp, as a ZIP or as JSON.")
        raise Invalid(f"{error} {expected}") from None


def _is_named_so(member: zipfile.ZipInfo) -> bool:
    return PurePosixPath(member.filename.replace("\\", "/")).name.lower().startswith("conversations")


def _no_conversations() -> Malformed:
    return Malformed(_("The ZIP holds no JSON file of conversations."))
