"""Every change made in the console goes into the audit record."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.contrib import admin
from django.contrib.admin.models import ADDITION, CHANGE, DELETION, LogEntry
from django.db.models import Model
from django.http import HttpRequest

from chatapp import audit
from chatapp.admin.rights import M, viewer
from chatapp.audit import changes, subjects


@dataclass(frozen=True)
class _Discreet:
    """A row as Django's own log gets it. That would keep a title after its conversation is erased."""

    row: Model

    def __getattr__(self, name: str) -> Any:
        return getattr(self.row, name)

    def __str__(self) -> str:
        return subjects.name(self.row)


class Audited(admin.ModelAdmin[M]):
    def get_form(
        self, request: HttpRequest, obj: M | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        if obj and request.method == "POST" and "state_before" not in vars(request):
            vars(request)["state_before"] = changes.state_of(obj)
        return super().get_form(request, obj, change, **kwargs)

    def log_addition(self, request: HttpRequest, obj: M, message: Any) -> Any:
        audit.record_new(viewer(request), obj)
        return _log(request, [obj], ADDITION, message)

    def log_change(self, request: HttpRequest, obj: M, message: Any) -> Any:
        """An action's `message` is a sentence. One of a single word, such as "Stopped.", names the deed."""
        actor, kind = viewer(request), subjects.kind(obj)
        if not isinstance(message, str):
            audit.record_change(actor, obj, vars(request).get("state_before", {}))
        elif (verb := message.removesuffix(".").lower()).isalpha():
            audit.record(actor, f"{kind}.{verb}", obj)
        else:
            audit.record(actor, f"{kind}.changed", obj, note=message)
        return _log(request, [obj], CHANGE, message)

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        audit.record_each(viewer(request), f"{subjects.kind(self.model)}.deleted", queryset)
        return _log(request, queryset, DELETION, "")


def _log(request: HttpRequest, rows: Iterable[Model], flag: int, message: Any) -> Any:
    discreet: Any = [_Discreet(row) for row in rows]
    return LogEntry.objects.log_actions(viewer(request).pk, discreet, flag, message)
