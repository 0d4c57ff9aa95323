"""Reading stored files, in a child process. Everything here blocks."""

from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, Self

from chatapp.core import isolation, limits
from chatapp.core.errors import Invalid, TooLarge
from chatapp.core.isolation.resident import Resident
from chatapp.engine import Image
from chatapp.extraction.chunks import Piece
from chatapp.extraction.kinds import kind_of

SECONDS = 600
ATTACHMENT_SECONDS = 30
_SIGNATURE_BYTES = 12
_PICTURE_STARTS = (b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff", b"GIF87a", b"GIF89a")


class Reader:
    """Reads file after file in one process. A file may be refused after some of its pieces."""

    def __init__(self) -> None:
        self._process = Resident()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.close()

    def pieces(self, path: Path, name: str) -> Iterator[Piece]:
        """`name` gives the type. Raises `Invalid` or `TooLarge` with the cause, which does not repeat it."""
        with closing(_run(self._process, "files:pieces", path, SECONDS, kind=kind_of(name))) as items:
            for fields in items:
                yield Piece(*fields)


def peek(path: Path, name: str, most_chars: int) -> str:
    """The first `most_chars` of the file's text."""
    text: str = _run_once("files:start", path, kind=kind_of(name), most_chars=most_chars)
    return text


def picture(path: Path) -> Image | None:
    """The file as a model is shown it, if its content is PNG, JPEG, GIF or WebP."""
    with path.open("rb") as file:
        start = file.read(_SIGNATURE_BYTES)
    if start.startswith(_PICTURE_STARTS) or (start.startswith(b"RIFF") and start.endswith(b"WEBP")):
        return Image(*_run_once("pictures:fit", path))
    return None


def _run_once(function: str, path: Path, **options: str | int) -> Any:
    with closing(Resident()) as process:
        [result] = _run(process, function, path, ATTACHMENT_SECONDS, **options)
    return result


def _run(
    process: Resident, function: str, path: Path, seconds: float, **options: str | int
) -> Generator[Any]:
    try:
        size = path.stat().st_size
    except OSError as error:
        raise Invalid(f"The file could not be opened: {error.strerror}.") from None
    if size > limits.FILE_BYTES:
        raise TooLarge(f"The file is larger than {limits.FILE_BYTES // 2**20} MB.")
    if not size:
        raise Invalid("The file is empty.")
    try:
        yield from process.stream(
            f"chatapp.extraction.{function}", seconds=seconds, path=str(path.absolute()), **options
        )
    except TimeoutError:
        raise TooLarge(f"The file is too complex to be read in {seconds} seconds.") from None
    except isolation.Crashed as error:
        raise Invalid(f"The file could not be read. {error}") from None
