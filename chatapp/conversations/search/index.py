"""The index's SQL: FTS5 on SQLite, a tsvector with GIN on PostgreSQL. Migration 0003 has its triggers.

Each term begins with its user's id. So a search reads nothing of other people's, however common its words.
For staff each stem is there again, behind its tenant's id.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from math import inf
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from chatapp.conversations.search import words
from chatapp.conversations.search.words import Wanted
from chatapp.knowledge import fulltext, terms
from chatapp.models import Conversation, User

TERM_BYTES = 1_000_000  # Of one text's different terms. A tsvector holds little more.

Place = tuple[bool, datetime, UUID]
"""Where a hit stands in the order: whether it is a title, its time, and its message or conversation."""


@dataclass(frozen=True)
class Waiting:
    id: int
    user_id: int
    subject_id: UUID
    is_title: bool
    size: int
    tenant_id: int


def waiting(user: User | None, limit: int) -> list[Waiting]:
    """The latest first, so that what was just said does not wait for an import."""
    whose, parameters = ("AND user_id = %s", [user.pk]) if user else ("", [])
    rows = _rows(
        "SELECT id, user_id, subject_id, is_title, size, "
        "(SELECT tenant_id FROM chatapp_user WHERE chatapp_user.id = user_id) "
        f"FROM chatapp_entry WHERE waiting {whose} "
        "ORDER BY user_id DESC, id DESC LIMIT %s",
        [*parameters, limit],
    )
    return [Waiting(id, user_id, _uuid(subject), *rest) for id, user_id, subject, *rest in rows]


def terms_of(user_id: int, tenant_id: int, text: str) -> str:
    """As `fill` takes them. This is most of the work, and needs no transaction."""
    forms, stems = words.to_index(text)
    joined = " ".join([f"{user_id}_{form}" for form in forms] + [f"t{tenant_id}_{stem}" for stem in stems])
    encoded = joined.encode()
    return joined if len(encoded) <= TERM_BYTES else encoded[:TERM_BYTES].rpartition(b" ")[0].decode()


def fill(entries: Mapping[int, str]) -> None:
    """In a transaction. An entry that has gone meanwhile, or that another has filled, is passed over."""
    ids = sorted(entries)  # FTS5 starts a new segment whenever an id is lower than the last.
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            slots = ", ".join(["%s"] * len(ids))
            cursor.execute(
                f"UPDATE chatapp_entry SET waiting = false WHERE waiting AND id IN ({slots}) RETURNING id",
                ids,
            )
            rows = [(id, entries[id]) for (id,) in sorted(cursor.fetchall())]
            cursor.executemany("INSERT INTO chatapp_entry_terms (rowid, terms) VALUES (%s, %s)", rows)
        else:
            # Waiting for a lock could deadlock with a delete, which takes them in another order.
            cursor.execute(
                """WITH free AS MATERIALIZED (
                    SELECT id FROM chatapp_entry WHERE id = ANY(%s) AND waiting FOR UPDATE SKIP LOCKED
                )
                UPDATE chatapp_entry AS entry
                SET waiting = false, terms = array_to_tsvector(string_to_array(made.terms, ' '))
                FROM free JOIN unnest(%s::bigint[], %s::text[]) AS made (id, terms) USING (id)
                WHERE entry.id = free.id""",
                [ids, ids, [entries[id] for id in ids]],
            )


def compact(seconds: float = inf) -> None:
    fulltext.compact("chatapp_entry_terms", seconds)


def hand_over(conversation_id: UUID, user_id: int) -> None:
    """In the transaction that gives a conversation to another user: its entries wait again, as theirs."""
    subjects = """subject_id IN (
        SELECT id FROM chatapp_message WHERE conversation_id = %s
        UNION ALL SELECT id FROM chatapp_conversation WHERE id = %s
    )"""
    kept = "subject_id, conversation_id, is_title, created_at, size"
    # Under new ids, so that terms which were worked out for the old owner have nowhere to go.
    gone = _rows(f"DELETE FROM chatapp_entry WHERE {subjects} RETURNING {kept}", [conversation_id.hex] * 2)
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO chatapp_entry ({kept}, user_id) VALUES (%s, %s, %s, %s, %s, %s)",
            [(*row, user_id) for row in sorted(gone, key=lambda row: row[3])],
        )


def latest(
    owners: Sequence[str], stems: Sequence[str], among: QuerySet[Conversation], limit: int
) -> list[UUID | None]:
    """The conversation of each of the latest hits, or None where that is not `among` those wanted.

    An owner is a user's id, or `t` and a tenant's. The cost does not depend on how many more hits there are.
    """
    if connection.vendor == "sqlite":
        term, both, either = '"{}_{}"', " AND ", " OR "
        hits = """SELECT conversation_id FROM (
            SELECT rowid FROM chatapp_entry_terms WHERE chatapp_entry_terms MATCH %s
            ORDER BY rowid DESC LIMIT %s
        ) AS hit CROSS JOIN chatapp_entry ON chatapp_entry.id = hit.rowid"""
    else:
        term, both, either = "'{}_{}'", " & ", " | "
        hits = (
            "SELECT conversation_id FROM chatapp_entry WHERE terms @@ %s::tsquery ORDER BY id DESC LIMIT %s"
        )
    expression = either.join(f"({both.join(term.format(owner, s) for s in stems)})" for owner in owners)
    its_own = among.filter(pk=RawSQL("entry.conversation_id", [])).order_by().values("pk")
    allowed, parameters = its_own.query.sql_with_params()
    rows = _rows(
        # Not EXISTS, for which PostgreSQL would first put every conversation into a hash table.
        f"SELECT ({allowed}) FROM ({hits}) AS entry",
        [*parameters, expression, limit],
    )
    return [id and _uuid(id) for (id,) in rows]


def conversation_ids(user: User, wanted: Wanted) -> RawSQL:
    matches, expression = _matches(user, wanted)
    return RawSQL(f"SELECT entry.conversation_id {matches}", [expression])


def places(
    user: User, wanted: Wanted, among: QuerySet[Conversation], after: Place | None, limit: int
) -> list[tuple[bool, UUID]]:
    """Whether each hit is a title, and the id of its conversation or message. Titles, then the newest."""
    return [(is_title, _uuid(id)) for is_title, id in _rows(*statement(user, wanted, among, after, limit))]


def statement(
    user: User, wanted: Wanted, among: QuerySet[Conversation], after: Place | None, limit: int
) -> tuple[str, list[Any]]:
    matches, expression = _matches(user, wanted)
    its_own = among.filter(pk=RawSQL("entry.conversation_id", [])).values("pk")
    allowed, parameters = its_own.query.sql_with_params()
    rest, place = "", []
    if after:
        rest = "AND (entry.is_title, entry.created_at, entry.subject_id) < (%s, %s, %s)"
        place = [after[0], connection.ops.adapt_datetimefield_value(after[1]), after[2].hex]
    return (
        f"SELECT entry.is_title, entry.subject_id {matches} {rest} AND EXISTS ({allowed}) "
        "ORDER BY entry.is_title DESC, entry.created_at DESC, entry.subject_id DESC LIMIT %s",
        [expression, *place, *parameters, limit],
    )


def _matches(user: User, wanted: Wanted) -> tuple[str, str]:
    """FROM and WHERE, and their one parameter. Words hold no quotes, so none is syntax."""
    if connection.vendor == "sqlite":
        whole, begun, both, either = '"{}_{}"', '"{}_{}"*', " AND ", " OR "
        # CROSS JOIN keeps the order.
        matches = """FROM chatapp_entry_terms CROSS JOIN chatapp_entry AS entry
            ON entry.id = chatapp_entry_terms.rowid WHERE chatapp_entry_terms MATCH %s"""
    else:
        whole, begun, both, either = "'{}_{}'", "'{}_{}':*", " & ", " | "
        matches = "FROM chatapp_entry AS entry WHERE entry.terms @@ %s::tsquery"
    parts = [whole.format(user.pk, stem) for stem in wanted.stems]
    if last := wanted.beginning:
        parts.append(f"({whole.format(user.pk, terms.stem(last))}{either}{begun.format(user.pk, last)})")
    return matches, both.join(parts)


def _uuid(value: str | UUID) -> UUID:
    """SQLite gives an id back as hex."""
    return UUID(value) if isinstance(value, str) else value


def _rows(sql: str, parameters: list[Any]) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return list(cursor.fetchall())
