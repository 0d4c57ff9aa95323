"""Walking the message tree from a message back towards its root."""

from uuid import UUID

from chatapp.models import Message

_WALK = """
WITH RECURSIVE branch (id, previous_id, begins, depth, turns, chars) AS (
    SELECT m.id, m.previous_id, {turn}, 0, {turn}, {size} FROM chatapp_message m WHERE m.id = %s
    UNION ALL
    SELECT m.id, m.previous_id, {turn}, b.depth + 1, b.turns + {turn}, b.chars + {size}
    FROM branch b JOIN chatapp_message m ON m.id = b.previous_id
    WHERE m.seq > %s AND NOT (b.begins = 1 AND (b.turns >= %s OR b.chars >= %s))
)
SELECT m.* FROM branch b CROSS JOIN chatapp_message m WHERE m.id = b.id ORDER BY b.depth DESC
"""
_TURN = "CASE WHEN m.role = 'user' AND NOT m.steered THEN 1 ELSE 0 END"
_TEXT = "length(m.content) + length(m.tool_arguments)"
_IMAGES = "length(m.images)"
_ATTACHED = """CASE WHEN m.attachments = '' THEN 0 ELSE (
    SELECT coalesce(sum(length(a.text)), 0) FROM chatapp_attachment a
    WHERE a.message_id = m.id AND a.path = ''
) END"""


def ending_at(
    last: UUID | None, *, turns: int, chars: int, after_seq: int = 0, count_images: bool = False
) -> list[Message]:
    """The whole turns that lead to `last`, oldest first: as many as it takes to reach either limit.

    A turn is a user's message and all that answers it. The cost does not depend on what lies further back.
    A reader is sent the tools' images, and a model the attached texts instead.
    """
    size = f"CAST({_TEXT} + {_IMAGES if count_images else _ATTACHED} AS bigint)"
    walk = _WALK.format(turn=_TURN, size=size)
    return list(Message.objects.raw(walk, [last.hex, after_seq, turns, chars])) if last else []
