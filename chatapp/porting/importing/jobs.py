"""Imports in the background, as their users see them. `work` is the other side."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import IO, Any, Self, cast
from uuid import UUID

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from chatapp.conversations import queries
from chatapp.core import limits
from chatapp.core.errors import Invalid, NotFound, RateLimited, TooLarge, Unavailable
from chatapp.knowledge import files
from chatapp.knowledge.attachments import uploads
from chatapp.models import Import, User
from chatapp.models.knowledge import leave_file
from chatapp.models.transactions import disconnected, writing
from chatapp.porting.importing.parcel import Parcel
from chatapp.porting.report import Report

KEPT = 10
"""Of a user's reports."""


@dataclass(frozen=True)
class Status:
    id: UUID
    name: str
    state: str
    percent: int
    report: Report
    error: str | None
    created_at: datetime
    finished_at: datetime | None

    @classmethod
    def of(cls, row: Import) -> Self:
        report = Report.model_validate_json(row.report)
        times = row.created_at, row.finished_at
        return cls(row.id, row.name, row.state, row.percent, report, row.error or None, *times)

    def plain(self) -> dict[str, Any]:
        return vars(self) | {"report": self.report.model_dump(mode="json")}


def add(user: User, sent: Sequence["UploadedFile[Any]"]) -> Import:
    """What shows at a glance that a file is no export is refused here, and the rest in its report."""
    if len(sent) != 1:
        raise Invalid(_("file: send exactly one, with a file name, as multipart/form-data."))
    [file] = sent
    if (file.size or 0) > limits.IMPORT_BYTES:
        raise TooLarge(
            _("A file to import holds up to %(most)s MB.") % {"most": f"{limits.IMPORT_BYTES // 2**20:,}"}
        )
    _check_none_is_open(user)
    row = Import(user=user, name=uploads.checked_name(file.name or ""))
    name = f"imports/{row.id.hex}"
    try:
        with disconnected():
            Parcel(cast(IO[bytes], file.file))
            row.file = name = default_storage.save(name, file)
        with writing():
            uploads.lock(user)
            _check_none_is_open(user)
            row.save(force_insert=True)
            user.imports.filter(pk__in=list(_newest_first(user).values_list("pk", flat=True)[KEPT:])).delete()
    except Exception as error:
        files.delete(name)
        if isinstance(error, OSError):
            raise Unavailable(
                _("The file could not be stored: %(why)s.") % {"why": error.strerror}
            ) from error
        raise
    return row


def latest(user: User) -> list[Status]:
    return [Status.of(row) for row in _newest_first(user)]


def find(user: User, import_id: str | UUID) -> Import:
    missing = _("There is no such import.")
    if (row := user.imports.filter(pk=queries.parse_id(import_id, missing)).first()) is None:
        raise NotFound(missing)
    return row


def stop(user: User, import_id: str | UUID) -> Import:
    """What has been imported stays. One that has ended stays as it is."""
    end(Import.objects.filter(pk=find(user, import_id).pk), Import.State.STOPPED)
    return find(user, import_id)


def end(rows: QuerySet[Import], state: Import.State, **fields: object) -> None:
    with writing():
        for row in rows.filter(finished_at=None).select_for_update():
            leave_file(row.pk, row.file)
            ended = {"file": "", "claim": None, "lease_expires_at": None, "finished_at": timezone.now()}
            Import.objects.filter(pk=row.pk).update(state=state, **ended, **fields)


def _newest_first(user: User) -> QuerySet[Import]:
    return user.imports.order_by("-created_at")


def _check_none_is_open(user: User) -> None:
    if user.imports.filter(finished_at=None).exists():
        raise RateLimited(_("An import of yours is under way. Wait for it, or stop it."))
