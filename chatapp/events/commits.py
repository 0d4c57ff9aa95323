"""A commit of the journal's that can be tried again after an outage, and is still stored only once."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from django.db.models import Model

from chatapp.core import outages
from chatapp.events import statements
from chatapp.events.types import Entry
from chatapp.models import Event
from chatapp.models.transactions import writing

logger = logging.getLogger(__name__)
T = TypeVar("T")


class InDoubt(Exception):
    """The COMMIT failed, or a hook after it. If only its answer was lost, all of it is stored too."""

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
        rows = [item for item in items if isinstance(item, Model)]
        self._keyed = [row for row in rows if row.pk is not None]
        self._unkeyed = [row for row in rows if row.pk is None]
        self.doubt: InDoubt | None = None
        """While it is unknown whether the last try is stored."""

    def __call__(self) -> tuple[list[Entry], T]:
        if outcome := self._settle_doubt():
            return outcome
        try:
            return self._store()
        except InDoubt as doubt:
            self.doubt = doubt
            if outages.cause_of(doubt) or not (outcome := self._settle_doubt()):
                raise
            logger.exception("A commit is stored, but what should follow it has failed")
            return outcome
        finally:
            for row in self._unkeyed:  # SQLite gives the ids of a failed transaction out again.
                row.pk = None

    def _settle_doubt(self) -> tuple[list[Entry], T] | None:
        outcome = self.doubt.outcome if self.doubt else None
        if outcome and not (_are_logged(outcome[0]) if outcome[0] else _are_stored(self._keyed)):
            outcome = None
        self.doubt = None
        return outcome


def _are_logged(entries: Sequence[Entry]) -> bool:
    """One entry tells of all, but its conversation may be erased by now."""
    firsts = {entry.conversation_id: entry for entry in reversed(entries)}
    with writing():
        seqs = statements.lock_conversations(firsts)  # Waits until the doubtful one has ended.
        return any(
            Event.objects.filter(conversation=id, seq=first.seq, frame=first.frame).exists()
            for id, first in firsts.items()
            if first.seq <= seqs.get(id.hex, 0)
        )


def _are_stored(rows: Sequence[Any]) -> bool:
    """What a model was sent, for one, often has a commit to itself."""
    if not rows:
        return False
    with writing():
        statements.lock_conversations({row.conversation_id for row in rows})
        return any(type(row)._base_manager.filter(pk=row.pk).exists() for row in rows)
