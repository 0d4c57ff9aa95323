"""The tables of a backup. They are found in the database and not in the models, so any schema will do.

A row is a list of the values that SQLite stores. The search indexes travel as a column of terms.
"""

from collections.abc import Generator, Iterable
from contextlib import AbstractContextManager
from typing import Any, Protocol

from django.apps import apps
from django.db import connection

Row = list[Any]
BOOKKEEPING = ("django_migrations", "chatapp_keymark")
"""The manifest lists the migrations, and a restore marks the keys that it leaves in use."""


class Database(Protocol):
    def columns(self, table: str) -> list[str]: ...

    def rows(self, table: str) -> Generator[Row]: ...

    def last_id(self, table: str) -> int | None: ...

    def unguarded(self, tables: list[str]) -> AbstractContextManager[None]:
        """The tables are empty, and no trigger fires. Indexes are built and keys checked at the end."""

    def load(self, table: str, columns: list[str], rows: Iterable[Row]) -> None: ...

    def set_last_id(self, table: str, last_id: int) -> None: ...


def database() -> Database:
    if connection.vendor == "sqlite":
        from chatapp.backups.sqlite import Sqlite

        return Sqlite()
    from chatapp.backups.postgresql import Postgresql

    return Postgresql()


def names() -> list[str]:
    return [name for name in own() if name not in BOOKKEEPING]


def own() -> list[str]:
    """Not the job queue's, nor an operator's, nor the inner tables of SQLite's full-text indexes."""
    prefixes = ("django_", *(f"{config.label}_" for config in apps.get_app_configs()))
    inner = ("chatapp_entry_terms", "chatapp_fulltext_")
    found = connection.introspection.table_names()
    return [name for name in found if name.startswith(prefixes) and not name.startswith(inner)]


def values(wanted: Iterable[tuple[str, str]]) -> set[str]:
    """What these columns of these tables hold, blanks aside."""
    found: set[str] = set()
    for table, column in wanted:
        found.update(
            row[0] for row in run(f"SELECT {quote(column)} FROM {quote(table)} WHERE {quote(column)} <> ''")
        )
    return found


def every_column() -> list[tuple[str, str]]:
    source = database()
    return [(table, column) for table in names() for column in source.columns(table)]


def run(statement: str, parameters: list[Any] | None = None) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return list(cursor.fetchall()) if cursor.description else []


def quote(name: str) -> str:
    return connection.ops.quote_name(name)
