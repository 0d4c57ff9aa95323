"""The log's SQL. It runs for every event, and the ORM would cost several times what the queries do."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import Any, cast
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Field, Model
from django.utils import timezone

from chatapp.engine.model import Usage
from chatapp.events.types import Entry

_ROWS_PER_INSERT = 300


def lock_conversations(ids: Collection[UUID], *, wait: bool = True) -> dict[str, int]:
    """The `seq` of each that still exists, by the hex of its id. Locking in id order rules out deadlock.

    Without `wait`, those that another transaction has locked are left out.
    """
    lock = ""
    if connection.features.has_select_for_update:
        lock = " FOR UPDATE" if wait else " FOR UPDATE SKIP LOCKED"
    return _by_id(
        f"SELECT id, seq FROM chatapp_conversation WHERE id IN ({_slots(ids)}) ORDER BY id{lock}", ids
    )


def running_attempts(ids: Collection[UUID]) -> dict[str, int]:
    """The attempt of each of these runs that is still running, by the hex of its id."""
    return _by_id(
        f"SELECT id, attempt FROM chatapp_run WHERE id IN ({_slots(ids)}) AND status = 'running'", ids
    )


def insert(entries: Sequence[Entry]) -> None:
    with connection.cursor() as cursor:
        for start in range(0, len(entries), _ROWS_PER_INSERT):
            rows = entries[start : start + _ROWS_PER_INSERT]
            values: list[Any] = [v for e in rows for v in (e.conversation_id.hex, e.seq, e.frame)]
            slots = ", ".join(["(%s, %s, %s)"] * len(rows))
            cursor.execute(f"INSERT INTO chatapp_event (conversation_id, seq, frame) VALUES {slots}", values)
            ids = set(values[::3])
            cursor.execute(
                "UPDATE chatapp_conversation SET seq = "
                "(SELECT MAX(seq) FROM chatapp_event WHERE conversation_id = chatapp_conversation.id) "
                f"WHERE id IN ({_slots(ids)})",
                list(ids),
            )


def update(table: type[Model], id: UUID, /, **values: object) -> bool:
    """Set columns of one row. Returns whether it exists."""
    sql, fields = _assigning(table, *values)
    database = connections[DEFAULT_DB_ALIAS]
    prepared = [
        field.get_db_prep_save(value, database) for field, value in zip(fields, values.values(), strict=True)
    ]
    with database.cursor() as cursor:
        cursor.execute(sql, [*prepared, id.hex])
        return bool(cursor.rowcount)


@cache
def _assigning(table: type[Model], *names: str) -> tuple[str, list["Field[Any, Any]"]]:
    fields = [cast("Field[Any, Any]", table._meta.get_field(name)) for name in names]
    assignments = ", ".join(f"{field.column} = %s" for field in fields)
    return f"UPDATE {table._meta.db_table} SET {assignments} WHERE id = %s", fields


def add_usage(run_ids: Collection[UUID], usage: Usage) -> None:
    """No event tells of a run's usage before its end, but a crash must not lose it."""
    with connection.cursor() as cursor:
        cursor.execute(
            "UPDATE chatapp_run SET input_tokens = input_tokens + %s, output_tokens = output_tokens + %s, "
            "usage_estimated = (usage_estimated OR %s) "
            f"WHERE id IN ({_slots(run_ids)}) AND finished_seq IS NULL",
            [usage.input_tokens, usage.output_tokens, usage.estimated, *(id.hex for id in run_ids)],
        )


def mark_answered(conversation_id: UUID, *, completed: bool) -> None:
    title = ", title_due = title_is_provisional" if completed else ""
    with connection.cursor() as cursor:
        cursor.execute(
            f"UPDATE chatapp_conversation SET unread = true{title} WHERE id = %s", [conversation_id.hex]
        )


def relist(ids: Collection[UUID]) -> set[int]:
    """Work out anew whether these run or wait, and note the change. Returns their users."""
    its, keys = "conversation_id = chatapp_conversation.id", [id.hex for id in ids]
    with connection.cursor() as cursor:
        cursor.execute(
            "UPDATE chatapp_conversation SET "
            f"running = EXISTS (SELECT 1 FROM chatapp_run WHERE {its} AND finished_seq IS NULL), "
            f"waiting = EXISTS (SELECT 1 FROM chatapp_approval WHERE {its} AND decided_at IS NULL "
            "AND NOT for_client) "
            f"WHERE id IN ({_slots(ids)})",
            keys,
        )
        cursor.execute(
            "INSERT INTO chatapp_listchange (user_id, conversation_id, created_at) "
            f"SELECT user_id, id, %s FROM chatapp_conversation WHERE id IN ({_slots(ids)}) RETURNING user_id",
            [connection.ops.adapt_datetimefield_value(timezone.now()), *keys],
        )
        return {user_id for (user_id,) in cursor.fetchall()}


def _by_id(sql: str, ids: Collection[UUID]) -> dict[str, int]:
    with connection.cursor() as cursor:
        cursor.execute(sql, [id.hex for id in ids])
        # SQLite gives an id back as hex, PostgreSQL as a UUID.
        return {id if isinstance(id, str) else id.hex: number for id, number in cursor.fetchall()}


def _slots(values: Collection[object]) -> str:
    return ", ".join(["%s"] * len(values))
