"""Turns between processes, until the transaction ends. On SQLite a write transaction is alone anyway."""

from collections.abc import Iterable

from django.db import connection

_TENANTS, _USERS = 0x6275, 0x6164


def tenants(ids: Iterable[int]) -> None:
    _take(_TENANTS, ids)


def user(id: int) -> None:
    _take(_USERS, [id])


def _take(kind: int, ids: Iterable[int]) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            for key in sorted({id % 2**31 for id in ids}):
                cursor.execute("SELECT pg_advisory_xact_lock(%s::int, %s::int)", [kind, key])
