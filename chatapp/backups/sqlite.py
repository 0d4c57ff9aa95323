"""Reading and loading SQLite's tables."""

from base64 import b64decode, b64encode
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice

from django.db import connection

from chatapp.backups.tables import Row, quote, run
from chatapp.core.errors import Invalid

_ENTRIES, _ENTRY_TERMS, _FULLTEXT = "chatapp_entry", "chatapp_entry_terms", "chatapp_fulltext"
_ENTRIES_AT_ONCE = 50


class Sqlite:
    def columns(self, table: str) -> list[str]:
        if table == _FULLTEXT:
            return ["chunk_id", "terms"]
        return [*_types(table), *(["terms"] if table == _ENTRIES else [])]

    def rows(self, table: str) -> Generator[Row]:
        # The plus keeps Django from converting a value by its column's type.
        selected = [f"+{_stored_as(table, column)}" for column in self.columns(table)]
        if table == _ENTRIES:
            selected[-1] = f"(SELECT terms FROM {_ENTRY_TERMS} WHERE rowid = {_ENTRIES}.id)"
        blobs = _blobs(table, self.columns(table))
        statement = f"SELECT {', '.join(selected)} FROM {quote(table)} ORDER BY rowid"
        with connection.wrap_database_errors, closing(connection.connection.execute(statement)) as cursor:
            for row in map(list, cursor):
                for place in blobs:
                    row[place] = row[place] if row[place] is None else b64encode(row[place]).decode()
                yield row

    def last_id(self, table: str) -> int | None:
        return next(
            (last for (last,) in run("SELECT seq FROM sqlite_sequence WHERE name = %s", [table])), None
        )

    @contextmanager
    def unguarded(self, tables: list[str]) -> Iterator[None]:
        made = run(
            "SELECT type, name, sql FROM sqlite_master "
            "WHERE type IN ('index', 'trigger') AND sql IS NOT NULL ORDER BY rowid"
        )
        for kind, name, _ in made:
            run(f"DROP {kind} {quote(name)}")
        for table in tables:
            run(f"DELETE FROM {quote(table)}")
        yield
        for _, _, statement in made:
            run(statement)
        for table, parent in run('SELECT "table", parent FROM pragma_foreign_key_check LIMIT 1'):
            raise Invalid(f"A row of {table} in the backup refers to one that {parent} lacks.")

    def load(self, table: str, columns: list[str], rows: Iterable[Row]) -> None:
        if table != _ENTRIES:
            _insert(table, columns, rows)
            return
        key, terms, rest = columns.index("id"), columns.index("terms"), iter(rows)
        others = [column for column in columns if column != "terms"]
        while batch := list(islice(rest, _ENTRIES_AT_ONCE)):
            indexed = [[row[key], row[terms]] for row in batch if row[terms] is not None]
            _insert(_ENTRY_TERMS, ["rowid", "terms"], indexed, blobs=[])
            _insert(table, others, (row[:terms] + row[terms + 1 :] for row in batch), blobs=[])

    def set_last_id(self, table: str, last_id: int) -> None:
        if last_id > (self.last_id(table) or 0):
            run("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            run("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, last_id])


def _insert(table: str, columns: list[str], rows: Iterable[Row], blobs: list[int] | None = None) -> None:
    places = _blobs(table, columns) if blobs is None else blobs

    def decoded(row: Row) -> Row:
        for place in places:
            row[place] = row[place] if row[place] is None else b64decode(row[place])
        return row

    names, slots = ", ".join(_stored_as(table, column) for column in columns), ", ".join("?" * len(columns))
    with connection.wrap_database_errors:
        statement = f"INSERT INTO {quote(table)} ({names}) VALUES ({slots})"
        connection.connection.executemany(statement, map(decoded, rows) if places else rows)


def _stored_as(table: str, column: str) -> str:
    return "rowid" if (table, column) == (_FULLTEXT, "chunk_id") else quote(column)


def _types(table: str) -> dict[str, str]:
    return dict(run("SELECT name, lower(type) FROM pragma_table_info(%s)", [table]))


def _blobs(table: str, columns: list[str]) -> list[int]:
    types = _types(table)
    return [place for place, column in enumerate(columns) if types.get(column) == "blob"]
