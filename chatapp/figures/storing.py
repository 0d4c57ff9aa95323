"""Adding to the stored sums, in plain SQL: the ORM would hold SQLite's one writer several times as long."""

from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

from django.db import connection

from chatapp.figures.sums import COUNTERS, Sums

_AT_ONCE = 500


class Key(NamedTuple):
    dimension: str
    span: int
    day: date
    tenant_id: int
    name: str


_KEY = ", ".join(Key._fields)
_VALUES = (*COUNTERS, "waits")


def add(amounts: Mapping[Key, Sums]) -> None:
    """Under the lock of `summing`. The amounts are used up."""
    keys = [key for key, sums in amounts.items() if sums or any(sums.waits.values())]
    for start in range(0, len(keys), _AT_ONCE):
        _add({key: amounts[key] for key in keys[start : start + _AT_ONCE]})


def _add(amounts: Mapping[Key, Sums]) -> None:
    added = ", ".join(f"{name} = figure.{name} + excluded.{name}" for name in COUNTERS)
    with connection.cursor() as cursor:
        if timed := [key for key, sums in amounts.items() if sums.waits]:
            cursor.execute(
                f"WITH wanted ({_KEY}) AS (VALUES {', '.join(['(%s, %s, %s, %s, %s)'] * len(timed))}) "
                f"SELECT {', '.join(f'figure.{name}' for name in Key._fields)}, waits "
                f"FROM wanted JOIN chatapp_dailyfigure AS figure USING ({_KEY})",
                [part for key in timed for part in key],
            )
            for *key, waits in cursor.fetchall():
                amounts[Key(*key)].add_waits(waits)
        cursor.executemany(
            f"INSERT INTO chatapp_dailyfigure AS figure ({_KEY}, {', '.join(_VALUES)}) "
            f"VALUES ({', '.join(['%s'] * len(Key._fields + _VALUES))}) "
            f"ON CONFLICT ({_KEY}) DO UPDATE SET {added}, "
            "waits = CASE WHEN %s THEN excluded.waits ELSE figure.waits END",
            [
                (*key, *sums.counters(), sums.stored_waits(), bool(sums.waits))
                for key, sums in amounts.items()
            ],
        )
