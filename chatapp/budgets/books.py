"""The transactions that open, renew and settle reservations."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.db import IntegrityError, connection
from django.db.models import Model
from django.utils import timezone

from chatapp.budgets import allotting, locks, tallies
from chatapp.budgets.allotting import Verdict
from chatapp.budgets.amounts import Amount
from chatapp.budgets.caps import Wish
from chatapp.core.errors import OverBudget
from chatapp.models import ApiToken, ModelCall, Tenant, User
from chatapp.models.inserting import insert_all
from chatapp.models.ledger import CallFigures, Reservation
from chatapp.models.transactions import writing

LEASE = timedelta(seconds=10)
_COPIED = [*(field.name for field in CallFigures._meta.fields), "conversation_id"]


@dataclass(frozen=True)
class Batch:
    """What one process has to tell."""

    ended: Sequence[Reservation]
    begun: Sequence[Reservation]
    going_on: Sequence[Reservation]
    waiting: Sequence[Reservation]
    wishes: Mapping[UUID, Wish]


def post(batch: Batch) -> dict[UUID, Verdict]:
    """Posting the same again does no harm, as it must not when a commit's outcome is unknown."""
    try:
        return _post(batch, carefully=False)
    except IntegrityError:  # A payer has been deleted, or a call is in the ledger already.
        return _post(batch, carefully=True)


def release_lapsed(alive: Collection[UUID] = ()) -> None:
    """Settle the calls of processes that died, for what they were last known to have spent."""
    lapsed = Reservation.objects.filter(expires_at__lte=timezone.now())
    if tenants := {tenant for tenant, key in lapsed.values_list("tenant_id", "key") if key not in alive}:
        with writing():
            locks.tenants(tenants)
            rows = [row for row in lapsed.filter(tenant_id__in=tenants) if row.key not in alive]
            for row in rows:
                row.error_code, row.estimated = "crashed", True
            _settle(rows, carefully=True)


def expire_all() -> None:
    Reservation.objects.update(expires_at=timezone.now())


def _post(batch: Batch, *, carefully: bool) -> dict[UUID, Verdict]:
    with writing():
        locks.tenants(row.tenant_id for row in (*batch.ended, *batch.begun, *batch.going_on, *batch.waiting))
        if batch.ended:
            _settle(batch.ended, carefully=carefully)
        _open(batch.begun)
        if batch.going_on:
            _renew(batch.going_on)
        return _allot(batch.waiting, batch.wishes) if batch.waiting else {}


def _open(rows: Sequence[Reservation]) -> None:
    for row in rows:
        row.expires_at = timezone.now() + LEASE
    insert_all(rows, ignore_conflicts=True)


def _renew(rows: Sequence[Reservation]) -> None:
    expiry = connection.ops.adapt_datetimefield_value(timezone.now() + LEASE)
    with connection.cursor() as cursor:
        cursor.executemany(
            "UPDATE chatapp_reservation SET expires_at = %s, output_tokens = %s, first_token_ms = %s, "
            'duration_ms = %s WHERE "key" = %s',
            [(expiry, row.output_tokens, row.first_token_ms, row.duration_ms, row.key.hex) for row in rows],
        )


def _allot(waiting: Sequence[Reservation], wishes: Mapping[UUID, Wish]) -> dict[UUID, Verdict]:
    stored = Reservation.objects.filter(tenant_id__in={row.tenant_id for row in waiting}).order_by("pk")
    rows = list(stored.defer(*(name for name in _COPIED if name not in ("key", "input_tokens"))))
    known = {row.key for row in rows}
    new = [row for row in waiting if row.key not in known]
    verdicts = allotting.decide([*rows, *new], wishes)
    _open([row for row in new if not isinstance(verdicts.get(row.key), OverBudget)])
    by_verdict: dict[Verdict, list[UUID]] = {}
    for key, verdict in verdicts.items():
        by_verdict.setdefault(verdict, []).append(key)
    for verdict, keys in by_verdict.items():
        if not isinstance(verdict, OverBudget):
            granted = Reservation.objects.filter(key__in=keys)
            granted.update(waiting=False, output_cap=verdict or 0, started_at=timezone.now())
    return verdicts


def _settle(rows: Sequence[Reservation], *, carefully: bool) -> None:
    Reservation.objects.filter(key__in=[row.key for row in rows]).delete()
    made = [row for row in rows if not row.waiting]
    users, tokens = {row.user_id for row in made}, {row.token_id for row in made}
    if carefully:
        entered = ModelCall.objects.filter(key__in=[row.key for row in made]).values_list("key", flat=True)
        tenants, twice = _existing(Tenant, {row.tenant_id for row in made}), set(entered)
        made = [row for row in made if row.tenant_id in tenants and row.key not in twice]
        users, tokens = _existing(User, users), _existing(ApiToken, tokens)
    amounts = {row.key: Amount.of(row, row.input_tokens, row.output_tokens) for row in made}
    calls = [
        ModelCall(
            **{name: getattr(row, name) for name in _COPIED},
            tenant_id=row.tenant_id,
            user_id=row.user_id if row.user_id in users else None,
            token_id=row.token_id if row.token_id in tokens else None,
            cost_nanos=amounts[row.key].nanos,
        )
        for row in made
    ]
    insert_all(calls)
    tallies.add((allotting.payer_of(row), row.started_at, amounts[row.key]) for row in made)


def _existing(table: type[Model], ids: Collection[int | None]) -> set[int | None]:
    return set(table._default_manager.filter(pk__in=ids).values_list("pk", flat=True))
