"""Filling an empty database from a backup, at the backup's own state of migration."""

import struct
from collections.abc import Iterator
from io import BufferedReader
from typing import Any, cast
from zipfile import ZipFile

import orjson
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from chatapp.backups import archive, tables
from chatapp.backups.manifest import Manifest, Table
from chatapp.core.errors import Invalid
from chatapp.core.text import shorten

ROW_BYTES = 2**28


def load(packed: ZipFile, manifest: Manifest) -> None:
    _migrate_to(set(manifest.migrations))
    target, names = tables.database(), tables.names()
    expected = {name: sorted(target.columns(name)) for name in names}
    given = {table.name: sorted(table.columns) for table in manifest.tables}
    for name in sorted(expected.keys() | given.keys()):
        if expected.get(name) != given.get(name):
            raise Invalid(f"The backup's table {shorten(name, 100)} is not as its migrations would make it.")
    with connection.constraint_checks_disabled(), transaction.atomic(), target.unguarded(names):
        for table in manifest.tables:
            try:
                target.load(table.name, table.columns, _rows(packed, table))
            except (ValueError, TypeError, AttributeError, OverflowError, struct.error) as error:
                raise Invalid(f"The backup's table {table.name} is damaged: {error}.") from None
            target.set_last_id(table.name, table.last_id or 0)


def _migrate_to(wanted: set[tuple[str, str]]) -> None:
    executor = MigrationExecutor(connection)
    latest = executor.loader.graph.leaf_nodes()
    plan = [step for step in executor.migration_plan(latest) if (step[0].app_label, step[0].name) in wanted]
    executor.migrate(latest, plan)


def _rows(packed: ZipFile, table: Table) -> Iterator[tables.Row]:
    count = 0
    with BufferedReader(cast(Any, packed.open(table.member)), archive.BLOCK_BYTES) as lines:
        while line := lines.readline(ROW_BYTES):
            count += 1
            if len(line) == ROW_BYTES:
                raise ValueError(f"line {count} is too long")
            if not isinstance(row := orjson.loads(line), list) or len(row) != len(table.columns):
                raise ValueError(f"line {count} is not a row")
            yield row
    if count != table.rows:
        raise ValueError(f"it has {count:,} rows of {table.rows:,}")
