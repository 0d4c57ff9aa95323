"""Finding removed text again, where it was quoted word for word."""

from collections.abc import Iterable
from typing import Any, TypeVar, cast

from chatapp.models.conversations import REDACTED

T = TypeVar("T")

SHORTEST_QUOTE = 8
"""A shorter text, such as "yes", turns up by chance."""


class Scrub:
    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = {text.strip() for text in texts} - {"", REDACTED}
        quotable = (text for text in self.texts if len(text) >= SHORTEST_QUOTE and text not in REDACTED)
        self._quotes = sorted(quotable, key=len, reverse=True)

    def __call__(self, value: T) -> T:
        """Takes a text, or any JSON value."""
        return cast(T, self._within(value))

    def is_source_of(self, excerpt: str) -> bool:
        """Whether a title or the like was cut from a removed text, or holds one."""
        if not (words := " ".join(excerpt.removesuffix("…").split())):
            return False
        return self(excerpt) != excerpt or any(words in " ".join(text.split()) for text in self.texts)

    def _within(self, value: Any) -> Any:
        match value:
            case str():
                for quote in self._quotes:
                    value = value.replace(quote, REDACTED)
            case list():
                return [self._within(item) for item in value]
            case dict():
                return {self._within(key): self._within(item) for key, item in value.items()}
        return value
