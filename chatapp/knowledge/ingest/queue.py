"""Which document is read next, and by whom. A worker holds a lease on the one that it reads."""

from collections.abc import Callable
from datetime import datetime, timedelta
from enum import IntEnum
from functools import partial
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from chatapp.events.relay import relay
from chatapp.knowledge.ingest.pacing import paced
from chatapp.models import Collection, Document
from chatapp.models.prepared import prepared
from chatapp.models.transactions import writing

LEASE = timedelta(seconds=10)
UNREAD = (Document.State.WAITING, Document.State.READING)
UNCLAIMED: dict[str, Any] = {"claim": "", "lease_expires_at": None}
WAITING: dict[str, Any] = UNCLAIMED | {"state": Document.State.WAITING, "error": "", "crashes": 0}
"""The fields of a document that is to be read anew. Whoever is reading it can then write no more."""
_CROWD = 10


class Rank(IntEnum):
    """Within a rank the newest goes first, since someone is likely to be waiting for it."""

    ATTACHMENT = 0
    UPLOAD = 1
    CROWD = 2
    BULK = 3


_listener: Callable[[], object] | None = None


def listen(listener: Callable[[], object] | None) -> None:
    global _listener
    _listener = listener


def announce() -> None:
    """Only a shortcut: new work is also found in the database within a second."""
    transaction.on_commit(_wake)
    transaction.on_commit(partial(relay.tell, "documents"))


def _wake() -> None:
    if listener := _listener:
        listener()


relay.listen("documents", _wake)


def rank_in(collection: Collection, *, bulk: bool) -> Rank:
    if bulk:
        return Rank.BULK
    if collection.documents.filter(state=Document.State.WAITING)[:_CROWD].count() == _CROWD:
        return Rank.CROWD
    return Rank.ATTACHMENT if collection.conversation_id else Rank.UPLOAD


def has_unread() -> bool:
    return Document.objects.filter(state__in=UNREAD).exists()


def has_claimable() -> bool:
    return bool(_any_claimable(timezone.now()))


def claim(worker: str) -> Document | None:
    """The next document, now this worker's to read. A lease that has lapsed counts as a crash."""
    if not has_claimable():  # Asked without the writer's lock.
        return None
    with paced():
        document = _first(_abandoned(timezone.now())) or _first(_waiting())
        if document is None:
            return None
        document.crashes += document.state == Document.State.READING
        document.state = Document.State.READING
        document.claim = f"{worker}:{uuid4().hex[:16]}"
        document.lease_expires_at = timezone.now() + LEASE
        document.save(update_fields=["crashes", "state", "claim", "lease_expires_at"])
        return document


def renew(worker: str) -> None:
    _change_held(worker, lease_expires_at=timezone.now() + LEASE)


def release(worker: str) -> None:
    """Hand back in good order: whoever goes on counts no crash."""
    _change_held(worker, state=Document.State.WAITING, **UNCLAIMED)


def expire(worker: str) -> bool:
    """For whoever has seen that worker die. Returns whether it was reading."""
    return _change_held(worker, lease_expires_at=timezone.now())


def _change_held(worker: str, **fields: Any) -> bool:
    held = Document.objects.filter(state=Document.State.READING, claim__startswith=f"{worker}:")
    if not held.exists():
        return False
    with writing():
        return bool(held.update(**fields))


def _waiting() -> QuerySet[Document]:
    return Document.objects.filter(state=Document.State.WAITING)


def _abandoned(now: datetime) -> QuerySet[Document]:
    return Document.objects.filter(state=Document.State.READING, lease_expires_at__lte=now)


@prepared
def _any_claimable(now: datetime) -> QuerySet[Document, str]:
    waiting, abandoned = (
        each.order_by().values_list("state", flat=True) for each in (_waiting(), _abandoned(now))
    )
    return waiting.union(abandoned, all=True)[:1]


def _first(candidates: QuerySet[Document]) -> Document | None:
    return candidates.select_for_update(skip_locked=True).order_by("rank", "-updated_at").first()
