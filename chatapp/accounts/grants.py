"""What a token may do, and until when."""

import re
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from typing import Literal, get_args

from django.utils import timezone
from django.utils.translation import gettext as _

from chatapp.core.errors import Forbidden, Invalid
from chatapp.core.text import shorten
from chatapp.models import ApiToken

Scope = Literal["read", "chat", "manage", "account"]
SCOPES: tuple[Scope, ...] = get_args(Scope)
USUAL: tuple[Scope, ...] = ("read", "chat")
"""What a form suggests."""
LONGEST_DAYS = 3_650
_UNITS = {"m": timedelta(minutes=1), "h": timedelta(hours=1), "d": timedelta(days=1)}


def checked_scopes(scopes: Collection[str] | None) -> list[str]:
    """Each once and in their usual order. None stands for all."""
    if scopes is None:
        return list(SCOPES)
    for scope in scopes:
        if scope not in SCOPES:
            raise Invalid(f"scopes: {shorten(repr(scope), 80)} is unknown. Use {', '.join(SCOPES)}.")
    if not scopes:
        raise Invalid(_("Give the token at least one of the scopes."))
    return [scope for scope in SCOPES if scope in scopes]


def checked_expiry(expires_at: datetime | None) -> datetime | None:
    if expires_at is None:
        return None
    if timezone.is_naive(expires_at):
        raise Invalid("expires_at: give the time with its zone, such as 2030-01-31T12:00:00Z.")
    if not (now := timezone.now()) < expires_at <= now + timedelta(LONGEST_DAYS):
        raise Invalid(f"expires_at: must lie in the future, by up to {LONGEST_DAYS:,} days.")
    return expires_at


def parse_expiry(text: str) -> datetime:
    """From now, such as `90m`, `12h` or `30d`; or an ISO date or time, in UTC unless it names a zone."""
    if span := re.fullmatch(r"([0-9]{1,6})([mhd])", text):
        return timezone.now() + int(span[1]) * _UNITS[span[2]]
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise Invalid(
            f"expires: {shorten(repr(text), 80)} is not like 30d, 12h, 90m or 2030-01-31."
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def within(
    maker: ApiToken, scopes: Collection[str] | None, expires_at: datetime | None
) -> tuple[list[str], datetime | None]:
    """What a token gets that another makes. If it could get more, neither limit would hold anyone back."""
    granted = checked_scopes(maker.scopes if scopes is None else scopes)
    if beyond := [scope for scope in granted if scope not in maker.scopes]:
        raise Forbidden(f"scopes: a token cannot give a scope that it lacks: {', '.join(beyond)}.")
    expires_at = checked_expiry(expires_at) or maker.expires_at
    if expires_at and maker.expires_at and expires_at > maker.expires_at:
        raise Forbidden(
            f"expires_at: a token cannot make one that outlasts it ({maker.expires_at.isoformat()})."
        )
    return granted, expires_at
