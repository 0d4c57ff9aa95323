"""Walking the message tree. A message's `seq` is above that of the one before it."""

from dataclasses import dataclass
from uuid import UUID

from django.db import connection

from chatapp.models import Message, prepared

_WALK = """
WITH RECURSIVE branch (id, previous_id, begins, depth, turns, chars) AS (
    SELECT m.id, m.previous_id, {turn}, 0, {turn}, {size} FROM chatapp_message m WHERE m.id = %s
    UNION ALL
    SELECT m.id, m.previous_id, {turn}, b.depth + 1, b.turns + {turn}, b.chars + {size}
    FROM branch b JOIN chatapp_message m ON m.id = b.previous_id
    WHERE m.seq > %s AND NOT (b.begins = 1 AND (b.turns >= %s OR b.chars >= %s))
)
SELECT {columns} FROM branch b CROSS JOIN chatapp_message m WHERE m.id = b.id ORDER BY b.depth DESC
"""
_TURN = "CASE WHEN m.role = 'user' AND NOT m.steered THEN 1 ELSE 0 END"
_TEXT = "length(m.content) + length(m.tool_arguments)"
_IMAGES = "length(m.images)"
_ATTACHED = """CASE WHEN m.attachments = '' THEN 0 ELSE (
    SELECT coalesce(sum(length(a.text)), 0) FROM chatapp_attachment a
    WHERE a.message_id = m.id AND a.path = ''
) END"""
_STEPS = f"""
WITH RECURSIVE branch (id, previous_id, seq, begins) AS (
    SELECT m.id, m.previous_id, m.seq, {_TURN} FROM chatapp_message m WHERE m.id = %s
    UNION ALL
    SELECT m.id, m.previous_id, m.seq, {_TURN}
    FROM branch b JOIN chatapp_message m ON m.id = b.previous_id WHERE m.seq >= %s
)
SELECT id, seq, begins FROM branch ORDER BY seq
"""
_MEETING = """
WITH RECURSIVE pair (a, b) AS (
    SELECT x.id, y.id FROM chatapp_message x, chatapp_message y WHERE x.id = %s AND y.id = %s
    UNION ALL
    SELECT CASE WHEN x.seq >= y.seq THEN x.previous_id ELSE x.id END,
           CASE WHEN x.seq >= y.seq THEN y.id ELSE y.previous_id END
    FROM pair JOIN chatapp_message x ON x.id = a JOIN chatapp_message y ON y.id = b WHERE a <> b
)
SELECT a FROM pair WHERE a = b
"""
_NEWEST = """
WITH RECURSIVE below (id, seq) AS (
    SELECT id, seq FROM chatapp_message WHERE id = %s
    UNION ALL
    SELECT m.id, m.seq FROM below b JOIN chatapp_message m ON m.previous_id = b.id
)
SELECT id FROM below ORDER BY seq DESC LIMIT 1
"""


@dataclass(frozen=True)
class Step:
    id: UUID
    seq: int
    is_question: bool


def ending_at(
    last: UUID | None, *, turns: int, chars: int, after_seq: int = 0, count_images: bool = False
) -> list[Message]:
    """The whole turns that lead to `last`, oldest first: as many as it takes to reach either limit.

    A turn is a user's message and all that answers it. The cost does not depend on what lies further back.
    A reader is sent the tools' images, and a model the attached texts instead.
    """
    size = f"CAST({_TEXT} + {_IMAGES if count_images else _ATTACHED} AS bigint)"
    walk = _WALK.format(turn=_TURN, size=size, columns=prepared.columns(Message, "m"))
    return prepared.raw(Message, walk, [last.hex, after_seq, turns, chars]) if last else []


def turn_up_to(last: UUID | None) -> list[Message]:
    """It begins with its question, unless it was imported without one."""
    return ending_at(last, turns=1, chars=1)


def steps(last: UUID | None, from_seq: int) -> list[Step]:
    """The way to `last` without its text, oldest first."""
    if last is None:
        return []
    with connection.cursor() as cursor:
        cursor.execute(_STEPS, [last.hex, from_seq])
        return [Step(_id(key), seq, bool(begins)) for key, seq, begins in cursor.fetchall()]


def last_shared(one: UUID | None, other: UUID | None) -> UUID | None:
    """The last message that leads to both. The cost is that of what they do not share."""
    return _only(_MEETING, one, other) if one and other else None


def newest_end(message_id: UUID) -> UUID:
    """The end of the branch through this message that was written to last."""
    return _only(_NEWEST, message_id) or message_id


def _only(sql: str, *ids: UUID) -> UUID | None:
    with connection.cursor() as cursor:
        cursor.execute(sql, [each.hex for each in ids])
        return _id(row[0]) if (row := cursor.fetchone()) else None


def _id(value: str | UUID) -> UUID:
    """SQLite gives an id back as hex."""
    return value if isinstance(value, UUID) else UUID(value)
