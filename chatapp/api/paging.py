"""Every list is `{items, next}`, and one that can grow takes `cursor` and `limit`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from ninja import Query

from chatapp.core.errors import Invalid
from chatapp.core.text import clean

T = TypeVar("T")

PAGE = 50
MOST_PER_PAGE = 200
Limit = Annotated[int, Query(ge=1, le=MOST_PER_PAGE)]


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    next: str | None = None


def by_name(rows: Iterable[T], name: Callable[[T], str], cursor: str | None, limit: int) -> Page[T]:
    """Of rows that are all at hand. No two have the same name."""
    last = name_in(cursor) if cursor else ""
    return cut(sorted((row for row in rows if name(row) > last), key=name), name, limit)


def cut(rows: list[T], name: Callable[[T], str], limit: int) -> Page[T]:
    """Of sorted rows that begin at the cursor. The next is in hexadecimal, which a URL need not quote."""
    return Page(rows[:limit], name(rows[limit - 1]).encode().hex() if len(rows) > limit else None)


def name_in(cursor: str) -> str:
    try:
        return clean(bytes.fromhex(cursor).decode())
    except ValueError:
        raise Invalid("cursor: not the `next` of an earlier page.") from None
