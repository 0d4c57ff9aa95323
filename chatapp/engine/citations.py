"""Numbering the passages that a model is shown, and reading which of them its answer cites."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from uuid import UUID, uuid4

from chatapp.core.text import clean

REFERENCE = re.compile(r"\[\^?([0-9]{1,9}(?: ?[,;] ?[0-9]{1,9}){0,20})\](?!\()")
"""As in "[3]" and "[3, 4]", but not a link's label."""
_CODE = re.compile(
    r"""
      ^[-+*>.)\d \t]*+ (`{3,}+(?![^`\n]*+`) | ~{3,}+) .*? (?: ^[> \t]*+ \1 [`~]*+ [ \t\r]*+$ | \Z)
    | (?<!`) (`{1,3}+)(?!`) [^\n]*? (?<!`) \2 (?!`)
    """,
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)


@dataclass(frozen=True, kw_only=True)
class Passage:
    """Text that an answer may cite."""

    path: str
    text: str
    first_line: int = 1
    last_line: int = 1
    page: int | None = None
    heading: str = ""
    document_id: UUID | None = None
    collection_id: UUID | None = None
    number: int = 0
    """Given when it is retrieved."""
    id: UUID = field(default_factory=uuid4)

    @property
    def key(self) -> str:
        whole = f"{self.path}\0{self.first_line}\0{self.text}"
        return hashlib.blake2s(whole.encode(errors="replace"), digest_size=16).hexdigest()

    def for_model(self) -> str:
        lines = "-".join(map(str, dict.fromkeys([self.first_line, self.last_line])))
        about = ", ".join(filter(None, [f"page {self.page}" if self.page else "", self.heading]))
        place = f"[{self.number}] {self.path}:{lines}" + (f" ({about})" if about else "")
        text = self.text.strip("\n")
        return f"{place}\n{text}" if "\n" in text else f"{place}: {text}"


@dataclass
class Retrieved:
    """What may be cited in one turn, by its agent and every member.

    Numbers run through the whole conversation. So one that the model repeats from an earlier turn can mean
    only the same passage, or nothing.
    """

    numbers: dict[str, int] = field(default_factory=dict)
    """Of all turns' passages, by key."""
    citable: set[int] = field(default_factory=set)

    def add(self, passages: Iterable[Passage]) -> tuple[list[Passage], list[Passage]]:
        """All of them with their numbers, and those that are new to this turn."""
        numbered, new = [], []
        last = max(self.numbers.values(), default=0)  # A fork or a copy may have gaps.
        for given in passages:
            passage = replace(
                given,
                path=clean(given.path),
                text=clean(given.text),
                heading=clean(given.heading),
                id=uuid4(),
            )
            passage = replace(passage, number=self.numbers.setdefault(passage.key, last + 1))
            last = max(last, passage.number)
            numbered.append(passage)
            if passage.number not in self.citable:
                self.citable.add(passage.number)
                new.append(passage)
        return numbered, new


def for_model(passages: Sequence[Passage]) -> str:
    return "\n\n".join(passage.for_model() for passage in passages)


def numbers_in(reference: re.Match[str]) -> list[int]:
    return [int(number) for number in re.split("[,;]", reference[1])]


def cited(text: str, citable: Mapping[int, object] | set[int]) -> tuple[int, ...]:
    """In the order of their first mention. Brackets in code cite nothing."""
    if not citable:
        return ()
    mentioned = (n for reference in REFERENCE.finditer(_CODE.sub(" ", text)) for n in numbers_in(reference))
    return tuple(dict.fromkeys(number for number in mentioned if number in citable))
