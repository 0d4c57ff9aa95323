"""What a text can be found by, and what a search asks for. Nothing in a search is syntax."""

from dataclasses import dataclass
from itertools import chain

import regex

from chatapp.core import limits
from chatapp.core.errors import TooLarge
from chatapp.core.text import clean
from chatapp.knowledge import terms

_SHORTEST_BEGINNING = 2
_SYMBOL = regex.compile(r"[\p{So}--\ufffd]", regex.V1)


@dataclass(frozen=True)
class Wanted:
    stems: tuple[str, ...]
    """A text must have them all."""
    beginning: str
    """The last word, which may be half typed. A text must have it or a longer one. May be empty."""

    def __bool__(self) -> bool:
        return bool(self.stems or self.beginning)


def of(text: str) -> list[str]:
    """Emoji count as words."""
    return terms.words(text) if text.isascii() else _SYMBOL.findall(text) + terms.words(text)


def to_index(text: str) -> tuple[list[str], list[str]]:
    """All forms, and the stems alone. A word is a form too: "runn" begins "running", but not its stem."""
    pairs = [(terms.stem(word), word) for word in dict.fromkeys(of(text))]
    return list(dict.fromkeys(chain(*pairs))), list(dict.fromkeys(stem for stem, _ in pairs))


def checked(search: str) -> str:
    if len(search := search.strip()) > limits.SEARCH_CHARS:
        raise TooLarge(f"q: a search holds up to {limits.SEARCH_CHARS:,} characters.")
    return clean(search)


def wanted_by(search: str) -> Wanted:
    words = of(search)
    half_typed = words and len(words[-1]) >= _SHORTEST_BEGINNING and terms.words(search[-1])
    beginning = words.pop() if half_typed else ""
    stems = sorted(dict.fromkeys(map(terms.stem, words)), key=len, reverse=True)
    return Wanted(tuple(stems[: terms.QUERY_TERMS]), beginning)
