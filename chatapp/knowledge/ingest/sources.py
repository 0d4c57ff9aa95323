"""The files that paths on this machine name, and the path that each gets in a collection."""

import os
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from chatapp.core.errors import Invalid, TooLarge
from chatapp.knowledge import paths

MOST_FILES = 100_000


@dataclass(frozen=True)
class Source:
    file: Path
    path: str
    """As in its folder, and not yet normalised."""
    named: bool = False
    """Whether it was asked for by its own name, and not only found in a folder."""


@dataclass(frozen=True)
class Unreadable:
    file: Path
    path: str | None
    """None if it may be a folder, so that there is no telling which documents it holds."""
    cause: str


def count(roots: Sequence[Path]) -> int:
    """Refuses, before anything is changed, what can only be a mistake."""
    if not any(map(os.path.exists, roots)):
        raise Invalid(f"There is no file or folder named {paths.shown(' or '.join(map(str, roots)))}.")
    if (total := sum(1 for _ in islice(walk(roots), MOST_FILES + 1))) > MOST_FILES:
        raise TooLarge(f"One ingest takes up to {MOST_FILES:,} files. Name a smaller folder.")
    return total


def walk(roots: Sequence[Path]) -> Iterator[Source | Unreadable]:
    for root in roots:
        yield from _tree(root)


def _tree(root: Path) -> Iterator[Source | Unreadable]:
    seen: set[tuple[int, int]] = set()
    # Links go last: a folder that is reached both ways is read once, under its own name.
    pending: list[tuple[Path, str]] = [(root, "")]
    links: list[tuple[Path, str]] = []
    while pending or links:
        file, path = (pending or links).pop()
        try:
            status = file.stat()
            if stat.S_ISREG(status.st_mode):
                yield Source(file, path or file.name, named=not path)
            elif not stat.S_ISDIR(status.st_mode):
                yield Unreadable(file, path or file.name, "It is neither a file nor a folder.")
            elif (identity := (status.st_dev, status.st_ino)) not in seen:
                seen.add(identity)
                with os.scandir(file) as entries:
                    found = sorted((entry.name, entry.is_symlink()) for entry in entries)
                for name, is_link in reversed(found):
                    if not _is_hidden(name) and not (is_link and _leads_above(file / name, root)):
                        (links if is_link else pending).append((file / name, f"{path}/{name}".lstrip("/")))
        except OSError as error:
            yield Unreadable(file, None, cause(error))


def _is_hidden(name: str) -> bool:
    """On Unix or on Windows, where Office keeps `~$a.docx` beside a document that is open."""
    return name.startswith((".", "~$")) or name.lower() in ("thumbs.db", "desktop.ini", "__macosx")


def _leads_above(link: Path, root: Path) -> bool:
    """A loop too, which would take in all that lies beside the folder on its way round."""
    return Path(os.path.realpath(root)).is_relative_to(os.path.realpath(link))


def cause(error: OSError) -> str:
    return f"{error.strerror or error}."
