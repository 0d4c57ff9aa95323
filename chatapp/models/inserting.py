"""Adding rows with SQL that is put together once for each table. It is for those that every run adds."""

from collections.abc import Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.backends.base.base import BaseDatabaseWrapper

M = TypeVar("M", bound=models.Model)

_PLAIN: list[tuple[Any, type]] = [
    (models.CharField | models.TextField, str),
    (models.BooleanField, bool),
    (models.IntegerField, int),
]
"""Values of just this type go into such a field as they are."""
_Column = tuple["models.Field[Any, Any]", type | None]


def insert(row: M) -> M:
    insert_all([row])
    return row


def insert_all(rows: Sequence[models.Model], *, ignore_conflicts: bool = False) -> None:
    """Rows of one table, in a transaction. As with `bulk_create`, no signal is sent. No key is read back."""
    if not rows:
        return
    sql, columns = _statement(type(rows[0]), ignore_conflicts)
    database = connections[DEFAULT_DB_ALIAS]
    values = [_values(row, columns, database) for row in rows]
    with database.cursor() as cursor:
        if len(values) == 1:
            cursor.execute(sql, values[0])
        else:
            cursor.executemany(sql, values)
    for row in rows:
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def _values(row: models.Model, columns: Sequence[_Column], database: BaseDatabaseWrapper) -> list[Any]:
    held = vars(row)
    return [
        value
        if type(value := held[field.attname]) is plain or (value is None and field.null)
        else field.get_db_prep_save(field.pre_save(row, True), database)
        for field, plain in columns
    ]


@cache
def _statement(table: type[models.Model], ignore_conflicts: bool) -> tuple[str, list[_Column]]:
    fields = [field for field in table._meta.concrete_fields if field is not table._meta.auto_field]
    names = ", ".join(f'"{field.column}"' for field in fields)
    sql = f"INSERT INTO {table._meta.db_table} ({names}) VALUES ({', '.join(['%s'] * len(fields))})"
    columns = [(f, next((plain for kind, plain in _PLAIN if isinstance(f, kind)), None)) for f in fields]
    return sql + " ON CONFLICT DO NOTHING" * ignore_conflicts, columns
