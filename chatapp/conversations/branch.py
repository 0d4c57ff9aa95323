"""Walking the message tree from a message back towards its root."""

from uuid import UUID

from chatapp.models import Message

_WALK = """
WITH RECURSIVE branch (id, previous_id, role, depth, turns, chars) AS (
    SELECT m.id, m.previous_id, m.role, 0, {turn}, {size} FROM chatapp_message m WHERE m.id = %s
    UNION ALL
    SELECT m.id, m.previous_id, m.role, b.depth + 1, b.turns + {turn}, b.chars + {size}
    FROM branch b JOIN chatapp_message m ON m.id = b.previous_id
    WHERE m.seq > %s AND NOT (b.role = 'user' AND (b.turns >= %s OR b.chars >= %s))
)
SELECT m.* FROM branch b CROSS JOIN chatapp_message m WHERE m.id = b.id ORDER BY b.depth DESC
""".format(
    turn="CASE WHEN m.role = 'user' THEN 1 ELSE 0 END",
    size="CAST(length(m.content) + length(m.tool_arguments) AS bigint)",
)


def ending_at(last: UUID | None, *, turns: int, chars: int, after_seq: int = 0) -> list[Message]:
    """The whole turns that lead to `last`, oldest first: as many as it takes to reach either limit.

    A turn is a user's message and all that answers it. The cost does not depend on what lies further back.
    """
    return list(Message.objects.raw(_WALK, [last.hex, after_seq, turns, chars])) if last else []
