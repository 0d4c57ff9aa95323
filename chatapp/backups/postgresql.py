"""Reading and loading PostgreSQL's tables, with COPY, in the forms that SQLite stores."""

import json
import struct
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.db import connection

from chatapp.backups.tables import Row, quote, run
from chatapp.core.text import clean
from chatapp.knowledge import fulltext


@dataclass(frozen=True)
class _Form:
    select: str = "{}::text"
    read_as: str = "text"
    dump: Callable[[Any], Any] | None = None
    load: Callable[[Any], Any] | None = None


def _packed(numbers: list[float]) -> str:
    return b64encode(struct.pack(f"<{len(numbers)}f", *numbers)).decode()


def _unpacked(packed: str) -> str:
    data = b64decode(packed)
    return ",".join(f"{number:.9g}" for number in struct.unpack(f"<{len(data) // 4}f", data))


def _storable(document: str) -> str:
    if "\\u" not in document:
        return document
    # Escaped backslashes are set aside first, for what follows one is no escape.
    parts = json.dumps(json.loads(document), ensure_ascii=False).split("\\\\")
    return clean("\\\\".join(part.replace("\\u0000", "\0") for part in parts))


def _as_django_writes(document: str) -> str:
    """SQLite compares JSON as text."""
    return json.dumps(json.loads(document))


_TEXT = _Form(load=lambda text: text.replace("\0", "\ufffd"))  # Only SQLite can store NUL.
_WHOLE = _Form("{}::int8", "int8")
_FORMS = {
    "int2": _WHOLE,
    "int4": _WHOLE,
    "int8": _WHOLE,
    "bool": _Form("{}::int4", "int4"),
    "float8": _Form("{}", "float8"),
    "text": _TEXT,
    "varchar": _TEXT,
    "date": _Form("to_char({}, 'YYYY-MM-DD')"),
    "timestamptz": _Form("replace(to_char({}, 'YYYY-MM-DD HH24:MI:SS.US'), '.000000', '')"),
    "uuid": _Form("replace({}::text, '-', '')"),
    "jsonb": _Form(dump=_as_django_writes, load=_storable),
    "bytea": _Form("{}", "bytea", lambda data: b64encode(data).decode(), b64decode),
    "_float4": _Form("{}", "float4[]", _packed, lambda packed: f"{{{_unpacked(packed)}}}"),
    "vector": _Form("{}::real[]", "float4[]", _packed, lambda packed: f"[{_unpacked(packed)}]"),
}
_TERMS = {
    "chatapp_entry": _Form(
        "array_to_string(tsvector_to_array({}), ' ')",
        load=lambda terms: terms and "'" + terms.replace(" ", "' '") + "'",
    ),
    "chatapp_fulltext": _Form(
        dump=lambda stored: stored and " ".join(fulltext.counts_in(stored).elements()),
        load=lambda terms: terms and fulltext.tsvector(Counter(terms.split(" "))),
    ),
}
# Each gives the statement that takes a guard away, and the one that puts it back.
_GUARDS = (
    """SELECT format('ALTER TABLE %%s DROP CONSTRAINT %%I', conrelid::regclass, conname),
        format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s', conrelid::regclass, conname,
            pg_get_constraintdef(oid))
    FROM pg_constraint WHERE contype = 'f' AND conrelid = ANY(%s::regclass[]) ORDER BY oid""",
    """SELECT format('DROP INDEX %%s', indexrelid::regclass), pg_get_indexdef(indexrelid) FROM pg_index
    WHERE indrelid = ANY(%s::regclass[]) AND indexrelid NOT IN (SELECT conindid FROM pg_constraint)""",
    """SELECT format('ALTER TABLE %%s DISABLE TRIGGER USER', name),
        format('ALTER TABLE %%s ENABLE TRIGGER USER', name) FROM unnest(%s::regclass[]) AS name""",
)


class Postgresql:
    def columns(self, table: str) -> list[str]:
        return list(_forms(table))

    def rows(self, table: str) -> Generator[Row]:
        forms = _forms(table)
        selected = ", ".join(form.select.format(quote(column)) for column, form in forms.items())
        order = "ORDER BY 1" if table in _TERMS else ""  # FTS5 takes rising ids much faster.
        changes = [(place, form.dump) for place, form in enumerate(forms.values()) if form.dump]
        with _copy(f"(SELECT {selected} FROM {quote(table)} {order}) TO STDOUT (FORMAT binary)") as copy:
            copy.set_types([form.read_as for form in forms.values()])
            for row in copy.rows():
                yield _changed(list(row), changes)

    def last_id(self, table: str) -> int | None:
        sequence = _sequence(table)
        return run(f"SELECT last_value - (NOT is_called)::int FROM {sequence}")[0][0] if sequence else None

    @contextmanager
    def unguarded(self, tables: list[str]) -> Iterator[None]:
        run("SET CONSTRAINTS ALL IMMEDIATE")
        guards = [pair for query in _GUARDS for pair in run(query, [tables])]
        for removal, _ in guards:
            run(removal)
        run(f"TRUNCATE {', '.join(map(quote, tables))}")
        yield
        run(f"ANALYZE {', '.join(map(quote, tables))}")
        for _, renewal in reversed(guards):
            run(renewal)

    def load(self, table: str, columns: list[str], rows: Iterable[Row]) -> None:
        forms = _forms(table)
        changes = [(place, load) for place, column in enumerate(columns) if (load := forms[column].load)]
        with _copy(f"{quote(table)} ({', '.join(map(quote, columns))}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(_changed(row, changes))

    def set_last_id(self, table: str, last_id: int) -> None:
        if sequence := _sequence(table):
            highest = f"greatest(%s, (SELECT max(id) FROM {quote(table)}))"
            run(f"SELECT setval(%s, {highest} + 1, false)", [sequence, last_id])


@contextmanager
def _copy(statement: str) -> Iterator[Any]:
    with (
        connection.wrap_database_errors,
        connection.connection.cursor() as cursor,
        cursor.copy(f"COPY {statement}") as copy,
    ):
        yield copy


def _changed(row: Row, changes: list[tuple[int, Callable[[Any], Any]]]) -> Row:
    for place, change in changes:
        if row[place] is not None:
            row[place] = change(row[place])
    return row


def _forms(table: str) -> dict[str, _Form]:
    types = run(
        "SELECT attname, typname FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid "
        "WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
        [quote(table)],
    )
    return {
        column: _TERMS[table] if kind == "tsvector" else _FORMS.get(kind, _Form()) for column, kind in types
    }


def _sequence(table: str) -> str | None:
    found = run("SELECT pg_get_serial_sequence(%s, 'id')", [quote(table)]) if "id" in _forms(table) else []
    return found[0][0] if found else None
