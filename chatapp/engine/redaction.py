"""Removing text by pattern, within a limit on processor time."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from chatapp.engine.presets import PRESETS

if TYPE_CHECKING:
    import regex  # Loaded with the first rule: most agents have none.

MARK = "[removed]"
QUICK_SECONDS = 0.02
"""Enough for almost any text. Only work that needs more has to wait for one of a few places."""
SECONDS = 1.0
SECONDS_PER_MILLION_CHARS = 3.0
MOST_SECONDS = 30.0

_MARKS = re.compile("|".join(map(re.escape, [MARK, *(each.mark for each in PRESETS.values())])))
Span = tuple[int, int, "Rule"]


@dataclass(frozen=True)
class Rule:
    name: str
    """A preset's, or a pattern's number and agent: the pattern itself may be the secret."""
    pattern: "regex.Pattern[str]"
    mark: str = MARK
    confirms: Callable[[str], bool] = bool


@cache
def preset(name: str) -> list[Rule]:
    import regex

    found = PRESETS[name]
    return [Rule(name, regex.compile(each), found.mark, found.confirms) for each in found.patterns]


@lru_cache(maxsize=256)
def own(name: str, pattern: str) -> Rule:
    """Raises `Invalid`."""
    from chatapp.core import patterns

    return Rule(name, patterns.prepare(pattern, re.MULTILINE))


class TooSlow(Exception):
    def __init__(self, rule: Rule) -> None:
        self.rule = rule.name


class Sweep:
    """One pass over some texts, which counts what it removes. Raises `TooSlow`."""

    def __init__(self, rules: Iterable[Rule], *, quick: bool = False) -> None:
        self.hits = Counter[str]()
        self._rules = list(rules)
        self._quick = quick
        self._began = time.thread_time()
        self._chars = 0

    def text(self, text: str) -> str:
        """The marks of an earlier sweep stay as they are, even if a pattern matches them."""
        self._chars += len(text)
        parts, start = [], 0
        for mark in _MARKS.finditer(text):
            parts += [self._between_marks(text[start : mark.start()]), mark[0]]
            start = mark.end()
        return "".join([*parts, self._between_marks(text[start:])])

    def json(self, value: Any) -> Any:
        match value:
            case str():
                return self.text(value)
            case int() if (swept := self.text(str(value))) != str(value):
                return swept
            case list() | tuple():
                return [self.json(each) for each in value]
            case Mapping():
                return {self.text(key): self.json(each) for key, each in value.items()}
        return value

    def _between_marks(self, text: str) -> str:
        spans = [span for rule in self._rules for span in self._spans(rule, text)] if text else []
        parts, done = [], 0
        # Of matches that overlap all goes, under the first one's mark.
        for start, end, rule in sorted(spans, key=lambda span: (span[0], -span[1])):
            if start >= done:
                parts += [text[done:start], rule.mark]
                self.hits[rule.name] += 1
            done = max(done, end)
        return "".join([*parts, text[done:]])

    def _spans(self, rule: Rule, text: str) -> Iterator[Span]:
        at = 0
        while at < len(text) and (match := self._search(rule, text, at)):
            if rule.confirms(match[0]):
                yield match.start(), match.end(), rule
                at = match.end()
            else:
                at = match.start() + 1

    def _search(self, rule: Rule, text: str, at: int) -> "regex.Match[str] | None":
        allowed = min(SECONDS + SECONDS_PER_MILLION_CHARS * self._chars / 1e6, MOST_SECONDS)
        left = (QUICK_SECONDS if self._quick else allowed) - (time.thread_time() - self._began)
        try:
            if left > 0:
                return rule.pattern.search(
                    text, at, timeout=left, concurrent=len(text) - at > 1000 or not self._quick
                )
        except (TimeoutError, MemoryError):
            pass
        raise TooSlow(rule)
