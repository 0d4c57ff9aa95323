"""What a format's reader yields: the document's text, in stretches of any length, with marks between."""

from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Heading:
    level: int
    title: str
    text: str
    """Its lines, as they stand in the document's text."""

    @classmethod
    def of(cls, level: int, title: str) -> Self:
        """For a format whose text is ours to write."""
        title = " ".join(title.split())
        return cls(level, title, f"{'#' * max(level, 1)} {title}\n\n")


@dataclass(frozen=True)
class Page:
    number: int


@dataclass(frozen=True)
class Columns:
    """A table starts here. Without names, it ends."""

    names: tuple[str, ...] = ()


Part = str | Heading | Page | Columns
