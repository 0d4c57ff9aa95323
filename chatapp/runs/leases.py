"""A running run holds a lease that its process renews. One that has lapsed means that the process died."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from chatapp.budgets import books
from chatapp.core import outages
from chatapp.events import statements
from chatapp.events.journal import Attempt
from chatapp.models import Approval, Run
from chatapp.models.prepared import prepared
from chatapp.models.transactions import writing

LEASE = timedelta(seconds=10)


def next_expiry() -> datetime:
    return timezone.now() + LEASE


def is_held(run: Run) -> bool:
    return run.lease_expires_at is not None and run.lease_expires_at > timezone.now()


def reprieve(run: Run) -> bool:
    """Extend a lapsed lease if an outage may have kept its holder from renewing it. Says if it did."""
    if run.lease_expires_at and outages.seen_since((run.lease_expires_at - LEASE).timestamp()):
        return statements.update(Run, run.id, lease_expires_at=next_expiry())
    return False


def renew(attempts: Collection[Attempt]) -> list[Attempt]:
    """Returns the attempts that no longer have the right to run."""
    return _set_expiry(attempts, next_expiry())


def keep_alive(attempts: Collection[Attempt]) -> list[Attempt]:
    """As `renew`, but it waits for no lock, which a frozen process may hold. So it proves no right to act."""
    with writing():
        rows = Run.objects.filter(pk__in=[attempt.run_id for attempt in attempts])
        free = set(rows.select_for_update(skip_locked=True, no_key=True).values_list("pk", flat=True))
        lost = _lost(attempts)
        _store_expiry([each for each in attempts if each.run_id in free and each not in lost], next_expiry())
    return list(lost)


def release(attempts: Collection[Attempt]) -> None:
    """Hand runs over in good order: whoever resumes them counts no crash."""
    _set_expiry(attempts, None)


def expire_all() -> None:
    """For a process that knows it is the only one: nobody is left to wait for."""
    Run.objects.filter(finished_seq=None, lease_expires_at__isnull=False).update(
        lease_expires_at=timezone.now()
    )
    books.expire_all()


def unattended() -> set[UUID]:
    """The conversations with a run to start or resume, or with news that their run has not heard."""
    return set(_unattended(timezone.now()))


@prepared
def _unattended(now: datetime) -> QuerySet[Any, UUID]:
    # By `unfinished()`, SQLite would take the index on the parent, and go through all runs that have none.
    unfinished = Run.objects.alias(above=Coalesce("parent", "root")).filter(finished_seq=None, above=None)
    attended = unfinished.filter(Q(lease_expires_at__gt=now) | Q(status=Run.Status.WAITING))
    idle = unfinished.exclude(conversation__in=attended.values("conversation"))
    running = unfinished.filter(status=Run.Status.RUNNING).values("conversation")
    steered = unfinished.filter(steering=True, status=Run.Status.QUEUED, conversation__in=running)
    decided = Approval.objects.unheeded().filter(conversation__in=unfinished.values("conversation"))
    first, *others = (rows.values_list("conversation", flat=True) for rows in (idle, steered, decided))
    return first.union(*others)


def _set_expiry(attempts: Collection[Attempt], expiry: datetime | None) -> list[Attempt]:
    if not attempts:
        return []
    with writing():
        statements.lock_conversations([attempt.conversation_id for attempt in attempts])
        lost = _lost(attempts)
        _store_expiry([attempt for attempt in attempts if attempt not in lost], expiry)
    return list(lost)


def _lost(attempts: Collection[Attempt]) -> set[Attempt]:
    current = statements.running_attempts([attempt.run_id for attempt in attempts])
    return {attempt for attempt in attempts if current.get(attempt.run_id.hex) != attempt.number}


def _store_expiry(held: Collection[Attempt], expiry: datetime | None) -> None:
    unreleased = Run.objects.filter(pk__in=[each.run_id for each in held], lease_expires_at__isnull=False)
    unreleased.update(lease_expires_at=expiry)
