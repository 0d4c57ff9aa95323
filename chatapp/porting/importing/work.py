"""Claiming an import and doing it. Every write names the claim, so a process presumed dead cannot write."""

import time
from contextlib import suppress
from datetime import datetime, timedelta
from uuid import UUID, uuid4

from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from chatapp.core.errors import ChatError
from chatapp.knowledge import files
from chatapp.models import Import
from chatapp.models.prepared import prepared
from chatapp.models.transactions import writing
from chatapp.porting.importing import jobs
from chatapp.porting.importing.importer import Importer
from chatapp.porting.importing.parcel import Parcel
from chatapp.porting.report import Report

LEASE = timedelta(seconds=10)
CRASHES = 3
_NOTE_SECONDS = 0.5


class _Lost(Exception):
    """The import was stopped, or has gone to another process."""


def claim() -> UUID | None:
    """The oldest that waits. A lease that has lapsed counts as a crash."""
    if not _any_free(now := timezone.now()):  # Asked without the writer's lock.
        return None
    with writing():
        if (row := _free(now).select_for_update(skip_locked=True).first()) is None:
            return None
        row.crashes += row.state == Import.State.RUNNING
        row.state, row.claim, row.lease_expires_at = Import.State.RUNNING, uuid4(), timezone.now() + LEASE
        row.save(update_fields=["crashes", "state", "claim", "lease_expires_at"])
        if row.crashes < CRASHES:
            return row.claim
        error = _("The import crashed %(times)s times. The server's log may say why.") % {"times": CRASHES}
        jobs.end(_held(row.claim), Import.State.FAILED, error=error)
        return None


def _free(now: datetime) -> QuerySet[Import]:
    free = Q(state=Import.State.WAITING) | Q(lease_expires_at__lte=now)
    return Import.objects.filter(free, finished_at=None).order_by("created_at")


@prepared
def _any_free(now: datetime) -> QuerySet[Import, str]:
    return _free(now).order_by().values_list("state", flat=True)[:1]


def renew(claim: UUID) -> bool:
    with writing():
        return bool(_held(claim).update(lease_expires_at=timezone.now() + LEASE))


def release(claim: UUID, *, crashed: bool) -> None:
    """For whoever has seen its process end. An import that has not ended then waits again."""
    with writing():
        crashes = F("crashes") + int(crashed)
        _held(claim).update(state=Import.State.WAITING, claim=None, lease_expires_at=None, crashes=crashes)


def do(claim: UUID) -> None:
    if (row := _held(claim).select_related("user").first()) is None:
        return
    importer, noted_at = None, time.monotonic()

    def note(report: Report, stored: bool) -> None:
        nonlocal noted_at
        if stored or time.monotonic() - noted_at > _NOTE_SECONDS:
            noted_at = time.monotonic()
            if not _held(claim).update(report=report.model_dump_json(), percent=parcel.percent):
                raise _Lost

    with suppress(_Lost):
        try:
            with files.open(row.file, patient=True) as file:
                parcel = Parcel(file)
                importer = Importer(row.user, parcel, note, Report.model_validate_json(row.report))
                importer.run()
            jobs.end(_held(claim), Import.State.DONE, report=importer.report.model_dump_json(), percent=100)
        except ChatError as error:
            report = importer.report.model_dump_json() if importer else row.report
            jobs.end(_held(claim), Import.State.FAILED, report=report, error=error.message)


def _held(claim: UUID) -> QuerySet[Import]:
    return Import.objects.filter(claim=claim, finished_at=None)
