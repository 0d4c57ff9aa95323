"""Limits on how often something may be tried. The database counts, so they hold for all processes."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from math import ceil

from django.conf import settings
from django.db import connection
from django.db.models import Subquery
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import ngettext

from chatapp.core.errors import RateLimited
from chatapp.models.signin import Attempt
from chatapp.models.transactions import writing

_SWEPT_AT_ONCE = 500


@dataclass(frozen=True)
class Limit:
    name: str
    most: int
    seconds: int

    def of(self, whom: object) -> "Count":
        # Hashed: it may be an address, or a password that was typed in the place of a name.
        return Count(
            self, salted_hmac(f"{__name__}.{self.name}", ascii(whom), algorithm="sha256").hexdigest()
        )


@dataclass(frozen=True)
class Count:
    limit: Limit
    key: str


def take(*counts: Count) -> list[Attempt]:
    """Counts one try against each, or raises `RateLimited` and counts none."""
    _check(counts)  # So a flood of refused tries never takes the write lock.
    with writing():
        _lock(counts)
        _check(counts)
        now = timezone.now()
        taken = Attempt.objects.bulk_create(
            Attempt(key=count.key, expires_at=now + timedelta(seconds=count.limit.seconds))
            for count in counts
        )
        lapsed = Attempt.objects.filter(expires_at__lte=now).select_for_update(skip_locked=True)
        Attempt.objects.filter(pk__in=Subquery(lapsed.values("pk")[:_SWEPT_AT_ONCE])).delete()
    return taken


def give_back(taken: Iterable[Attempt]) -> None:
    """For a limit on failures. Counting only afterwards would let any number be tried at once."""
    with writing():
        Attempt.objects.filter(pk__in=[attempt.pk for attempt in taken]).delete()


def forget(count: Count) -> None:
    with writing():
        Attempt.objects.filter(key=count.key).delete()


def address(request: HttpRequest) -> str:
    """The client's, as far as trusted proxies vouch for it. For IPv6 its network, all of which it may own."""
    client = _parse(request.META.get("REMOTE_ADDR", ""))
    forwarded = request.headers.get("X-Forwarded-For", "").split(",")
    # Each proxy appends its own peer. What stands before that, the client may have written.
    while client and forwarded and any(client in network for network in settings.TRUSTED_PROXIES):
        if (earlier := _parse(forwarded.pop())) is None:
            break
        client = earlier
    if isinstance(client, IPv6Address):
        return str(IPv6Network((int(client), 64), strict=False))
    return str(client or "unknown")


def _parse(text: str) -> IPv4Address | IPv6Address | None:
    text = text.strip()
    if text.startswith("[") or text.count(":") == 1:  # Some proxies add the port.
        text = text[1:].partition("]")[0] if text.startswith("[") else text.partition(":")[0]
    try:
        parsed = ip_address(text)
    except ValueError:
        return None
    return (parsed.ipv4_mapped or parsed) if isinstance(parsed, IPv6Address) else parsed


def _check(counts: Iterable[Count]) -> None:
    now = timezone.now()
    waits = [
        ceil((end - now).total_seconds())
        for count in counts
        for end in Attempt.objects.filter(key=count.key, expires_at__gt=now)
        .order_by("-expires_at")
        .values_list("expires_at", flat=True)[count.limit.most - 1 : count.limit.most]
    ]
    if waits:
        minutes = ceil(max(waits) / 60)
        text = ngettext(
            "Too many attempts. Try again in %(minutes)d minute.",
            "Too many attempts. Try again in %(minutes)d minutes.",
            minutes,
        )
        raise RateLimited(text % {"minutes": minutes}, max(waits))


def _lock(counts: Iterable[Count]) -> None:
    """SQLite has one writer anyway."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            for key in sorted(count.key for count in counts):
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [int(key[:15], 16)])
