"""Filling tables with one statement each. A row's values are SQL, in terms of its number `n`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection
from django.db.models import Field, Model
from django.utils import timezone

_INDEXES_ON_SQLITE = """
    SELECT 'DROP INDEX ' || name, sql FROM sqlite_master
    WHERE type = 'index' AND sql IS NOT NULL AND tbl_name = %s
"""
_INDEXES_ON_POSTGRESQL = """
    WITH wanted (id) AS (SELECT %s::regclass)
    SELECT 'DROP INDEX ' || indexrelid::regclass, pg_get_indexdef(indexrelid)
    FROM pg_index, wanted WHERE indrelid = id AND NOT indisunique
    UNION ALL
    SELECT 'ALTER TABLE ' || id || ' DROP CONSTRAINT ' || conname,
        'ALTER TABLE ' || id || ' ADD CONSTRAINT ' || conname || ' ' || pg_get_constraintdef(oid)
    FROM pg_constraint, wanted WHERE conrelid = id AND contype = 'f'
"""


def execute(sql: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql)


def insert(model: type[Model], count: int, /, **values: object) -> None:
    """Fields that are not named get their defaults."""
    fields = [field for field in model._meta.concrete_fields if field.name in values or not _is_made(field)]
    if unknown := values.keys() - {field.name for field in fields}:
        raise SystemExit(f"{model.__name__} has no {', '.join(unknown)}.")
    columns = ", ".join(connection.ops.quote_name(str(field.column)) for field in fields)
    selected = ", ".join(
        str(values[field.name]) if field.name in values else _default(field) for field in fields
    )
    execute(
        "WITH RECURSIVE numbers (n) AS "
        f"(SELECT CAST(0 AS bigint) UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {count}) "
        f"INSERT INTO {model._meta.db_table} ({columns}) SELECT {selected} FROM numbers"
    )


def uuid(number: str) -> str:
    """Scattered as random ones are, so that their order says nothing of time."""
    scattered = f"({number}) * 2654435761 % 4294967296"
    if connection.vendor == "sqlite":
        return f"printf('%08x%024x', {scattered}, {number})"
    return f"(lpad(to_hex({scattered}), 8, '0') || lpad(to_hex({number}), 24, '0'))::uuid"


def ago(seconds: str) -> str:
    if connection.vendor == "sqlite":
        return f"datetime('now', (-({seconds})) || ' seconds')"
    return f"now() - ({seconds}) * interval '1 second'"


def case(*branches: tuple[str, object], otherwise: object = "NULL") -> str:
    return f"CASE {' '.join(f'WHEN {when} THEN {then}' for when, then in branches)} ELSE {otherwise} END"


@contextmanager
def unindexed(*models: type[Model]) -> Iterator[None]:
    """Building an index, or checking a foreign key, is far quicker once than for each row."""
    statements = []
    with connection.cursor() as cursor:
        for model in models:
            query = _INDEXES_ON_SQLITE if connection.vendor == "sqlite" else _INDEXES_ON_POSTGRESQL
            cursor.execute(query, [model._meta.db_table])
            statements += cursor.fetchall()
    with connection.constraint_checks_disabled():
        for drop, _ in statements:
            execute(drop)
        yield
        for _, make in statements:
            execute(make)


def _is_made(field: Field[Any, Any]) -> bool:
    return field.primary_key or field.has_db_default() or (field.null and not field.has_default())


def _default(field: Field[Any, Any]) -> str:
    value = timezone.now() if getattr(field, "auto_now_add", False) else field.get_default()
    return connection.schema_editor().quote_value(field.get_db_prep_save(value, connection))
