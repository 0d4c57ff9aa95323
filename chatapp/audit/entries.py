"""Finding entries, and reading any number of them in bounded memory."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Lower

from chatapp.models import AuditEntry

_AT_ONCE = 1_000
_DATE = re.compile(r"(\d{4})-(\d\d)(?:-(\d\d))?")


def matching(phrase: str, *, for_superuser: bool) -> Q:
    """A day, a month, or a whole name or ID. Part of one would take a reading of the whole table."""
    if period := _period(phrase):
        return Q(created_at__gte=period[0], created_at__lt=period[1])
    entries = AuditEntry.objects.alias(actor=Lower("actor_name"), subject=Lower("subject_name")).values("pk")
    name = Lower(Value(phrase))
    did = entries.filter(actor=name) if for_superuser else entries.filter(actor=name, by_superuser=False)
    about = entries.filter(subject__in=[name, f"conversation {phrase.lower()}"])
    # A union, since for an OR the planner would read row after row until it has a page.
    return Q(pk__in=did.union(about, entries.filter(subject_id=phrase), all=True))


def in_batches(entries: QuerySet[AuditEntry]) -> Iterator[list[AuditEntry]]:
    """The oldest first. Nothing of the database is held between two."""
    rest = entries = entries.order_by("created_at", "pk")
    while batch := list(rest[:_AT_ONCE]):
        yield batch
        last = batch[-1]
        later = entries.filter(created_at__gte=last.created_at)
        rest = later.exclude(created_at=last.created_at, pk__lte=last.pk)


def _period(phrase: str) -> tuple[datetime, datetime] | None:
    if found := _DATE.fullmatch(phrase):
        with suppress(ValueError, OverflowError):
            start = datetime(int(found[1]), int(found[2]), int(found[3] or 1), tzinfo=UTC)
            return start, start + timedelta(days=1) if found[3] else (start + timedelta(days=31)).replace(
                day=1
            )
    return None
