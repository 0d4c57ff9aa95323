"""Entering sign-ins by any way in the audit record, as Django signals them."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from django.contrib.auth import signals
from django.http import HttpRequest
from django.utils import timezone

from chatapp import audit
from chatapp.accounts import attempts
from chatapp.core import limits
from chatapp.core.text import clean
from chatapp.models import AuditEntry, User
from chatapp.models.transactions import writing

FAILURES_AN_HOUR = 10
"""For each user, and for all unknown names together. Else anyone could fill a table that never shrinks."""
FAILED = "sign_in.failed"


def listen() -> None:
    signals.user_logged_in.connect(_signed_in)
    signals.user_logged_out.connect(_signed_out)
    signals.user_login_failed.connect(_failed)


def record_failure(request: HttpRequest | None, user: User | None, reason: str) -> None:
    hour = AuditEntry.objects.filter(created_at__gte=timezone.now() - timedelta(hours=1))
    earlier = hour.filter(action=FAILED, subject_id=str(user.pk) if user else "")
    with writing():
        if (count := earlier.count()) < FAILURES_AN_HOUR:
            details = {"reason": reason} | _origin(request)
            if count + 1 == FAILURES_AN_HOUR:
                details["note"] = "further failures of this hour are not recorded"
            audit.record(None, FAILED, user, tenant_id=None, **details)


def _signed_in(request: HttpRequest | None, user: User, **_: Any) -> None:
    if not user.is_guest:
        audit.record(user, "user.signed_in", user, tenant_id=None, **_origin(request))


def _signed_out(user: User | None, **_: Any) -> None:
    if user and not user.is_guest and User.objects.filter(pk=user.pk).exists():
        audit.record(user, "user.signed_out", user)


def _failed(credentials: Mapping[str, Any], request: HttpRequest | None = None, **_: Any) -> None:
    """A name that is nobody's is not kept: it may be a password, typed into the wrong field."""
    name = clean(str(credentials.get("username") or "")[: limits.NAME_CHARS])
    if (user := User.objects.filter(username__iexact=name).first()) is None:
        record_failure(request, None, "unknown name")
    else:
        record_failure(request, user, "wrong password" if user.is_active else "the user is disabled")


def _origin(request: HttpRequest | None) -> dict[str, str]:
    return {"ip_address": attempts.address(request)} if request and request.META.get("REMOTE_ADDR") else {}
