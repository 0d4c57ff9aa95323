"""Adding up the changes that the triggers have noted.

A change is deleted in the transaction that adds it to the sums. So it counts once, whichever process takes
it, whenever that is killed, and however late the change was committed.
"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from time import monotonic

from django.db import OperationalError, connection

from chatapp.figures import standings, storing
from chatapp.figures.periods import SPANS, block_of, today
from chatapp.figures.storing import Key
from chatapp.figures.sums import COUNTERS, Sums, band
from chatapp.knowledge.ingest.pacing import paced
from chatapp.models import DailyFigure, User
from chatapp.models.figures import FigureChange

BATCH = 1_000
LOCK_WAIT_MS = 2_000
LOCK = int.from_bytes(b"figures")
By = DailyFigure.By
Whose = tuple[int, date, str, str, int | None]
"""Tenant, day, agent, model and user."""


def catch_up(seconds: float = 0) -> bool:
    """Add up one batch, and more while there is time. Returns whether nothing is left."""
    deadline = monotonic() + seconds
    while FigureChange.objects.exists() or standings.lapsed().exists():
        try:
            if _add_batch() < BATCH and not standings.lapsed().exists():
                return True
        except _Busy:
            return False
        if monotonic() >= deadline:
            return False
    return True


class _Busy(Exception):
    """Another process has stalled in the middle of a batch."""


def _add_batch() -> int:
    with paced():
        _lock()
        count, amounts = _take()
        users = {user_id for *_, user_id in amounts if user_id}
        are_guests = dict(User.objects.filter(pk__in=users).values_list("pk", "is_guest"))
        names = {pk: DailyFigure.GUESTS if is_guest else str(pk) for pk, is_guest in are_guests.items()}
        sums = _spread(amounts, names)
        _move_to_erased(erased := {str(pk) for pk in users - names.keys()}, sums)
        storing.add(sums)
        changed = [(key.day, key.name) for key in sums if key.dimension == By.USER and key.span == 1]
        standings.renew([*changed, *((today(), name) for name in erased)])
    return count


def _lock() -> None:
    """Until the transaction ends. SQLite has but one writer anyway."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SET LOCAL lock_timeout = {LOCK_WAIT_MS}")
            try:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [LOCK])
            except OperationalError as error:
                if getattr(error.__cause__, "sqlstate", "") == "55P03":
                    raise _Busy from None
                raise


def _take() -> tuple[int, dict[Whose, Sums]]:
    """The latest first, so that what just happened does not wait for the history of an upgraded database."""
    with connection.cursor() as cursor:
        cursor.execute(
            "DELETE FROM chatapp_figurechange "
            "WHERE id IN (SELECT id FROM chatapp_figurechange ORDER BY id DESC LIMIT %s) "
            "RETURNING tenant_id, day, agent_name, model_name, user_id, first_token_ms, "
            + ", ".join(COUNTERS),
            [BATCH],
        )
        rows = cursor.fetchall()
    amounts: dict[Whose, Sums] = defaultdict(Sums)
    for tenant_id, day, agent, model, user_id, first_token_ms, *counters in rows:
        change = Sums(*counters)
        if change.timed_calls:
            change.waits[band(first_token_ms)] = change.timed_calls
        # Older versions of SQLite give no type to what a statement returns.
        amounts[tenant_id, date.fromisoformat(str(day)), agent, model, user_id].add(change)
    return len(rows), amounts


def _spread(amounts: dict[Whose, Sums], users: dict[int, str]) -> dict[Key, Sums]:
    days: dict[Key, Sums] = defaultdict(Sums)
    for (tenant_id, day, agent, model, user_id), amount in amounts.items():
        days[Key(By.USER.value, 1, day, tenant_id, users.get(user_id or 0, DailyFigure.ERASED))].add(amount)
        for scope in tenant_id, DailyFigure.ALL_TENANTS:
            for dimension, name in (By.TOTAL, ""), (By.AGENT, agent), (By.MODEL, model):
                days[Key(dimension.value, 1, day, scope, name)].add(amount)
    blocks: dict[Key, Sums] = defaultdict(Sums)
    for key, amount in days.items():
        for span in (1,) if key.dimension == By.TOTAL else SPANS:
            blocks[key._replace(span=span, day=block_of(key.day, span))].add(amount)
    return blocks


def _move_to_erased(names: Iterable[str], sums: dict[Key, Sums]) -> None:
    """What they spent stays in the totals, but can no longer be told from that of others."""
    theirs = DailyFigure.objects.filter(dimension=By.USER, name__in=names)
    for span, day, tenant_id, waits, *counters in theirs.values_list(
        "span", "day", "tenant_id", "waits", *COUNTERS
    ):
        erased = sums[Key(By.USER.value, span, day, tenant_id, DailyFigure.ERASED)]
        erased.add(Sums(*counters))
        erased.add_waits(waits)
    theirs.delete()
