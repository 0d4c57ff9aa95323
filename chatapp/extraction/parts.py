"""What a format's reader yields: the document's text, in stretches of any length, with marks between."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Heading:
    level: int
    title: str
    text: str
    """Its lines, as they stand in the document's text."""


@dataclass(frozen=True)
class Page:
    number: int


@dataclass(frozen=True)
class Columns:
    """A table starts here. Without names, it ends."""

    names: tuple[str, ...] = ()


Part = str | Heading | Page | Columns
