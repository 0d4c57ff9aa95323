"""A commit of the journal's that can be tried again after an outage, and is still stored only once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from django.db.models import Model

from chatapp.events import statements
from chatapp.events.types import Entry
from chatapp.models import Event
from chatapp.models.transactions import writing

T = TypeVar("T")


class InDoubt(Exception):
    """The COMMIT itself failed. If only its answer was lost, all of it is stored."""

    outcome: tuple[list[Entry], Any]


@contextmanager
def transaction(entries: list[Entry], rest: object) -> Iterator[None]:
    """A write transaction, in which the caller fills in what it is going to return."""
    complete = False
    try:
        with writing():
            yield
            complete = True
    except Exception as failure:
        if not complete:
            raise
        doubt = InDoubt(failure)
        doubt.outcome = entries, rest
        raise doubt from failure


class Repeatable(Generic[T]):
    """Call it until it returns. `store` writes the items in a `transaction`."""

    def __init__(self, store: Callable[[], tuple[list[Entry], T]], items: Iterable[object]) -> None:
        self._store = store
        self._new_rows = [item for item in items if isinstance(item, Model) and item.pk is None]
        self._doubt: InDoubt | None = None

    def __call__(self) -> tuple[list[Entry], T]:
        if self._doubt and _are_stored(self._doubt.outcome[0]):
            return self._doubt.outcome
        self._doubt = None
        try:
            return self._store()
        except Exception as failure:
            if isinstance(failure, InDoubt):
                self._doubt = failure
            for row in self._new_rows:  # SQLite gives the ids of a failed transaction out again.
                row.pk = None
            raise


def _are_stored(entries: Sequence[Entry]) -> bool:
    if not entries:
        return False
    first = entries[0]
    with writing():
        statements.lock_conversations([first.conversation_id])  # Waits until the doubtful one has ended.
        return Event.objects.filter(
            conversation=first.conversation_id, seq=first.seq, frame=first.frame
        ).exists()
