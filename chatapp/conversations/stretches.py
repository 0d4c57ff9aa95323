"""Turns from the middle of a branch, so that an old message is shown without all that came after it."""

from dataclasses import dataclass
from uuid import UUID

from chatapp.conversations import branch, snapshots
from chatapp.conversations.snapshots import Snapshot
from chatapp.models import Message


@dataclass(frozen=True)
class Gap:
    """The turns from the question `first` up to the question `before`, which is not one of them."""

    first: UUID
    before: UUID
    turns: int


def take(
    message: Message, before: UUID, *, turns: int, earlier: int = 0
) -> tuple[Snapshot, Gap | None] | None:
    """Up to `turns` turns from the message's own on, and some `earlier`. None unless it leads to `before`."""
    way = branch.steps(before, message.seq)
    questions = [step.id for step in way[1:] if step.is_question]
    if not questions or way[0].id != message.id:
        return None
    turns = min(turns, len(questions))
    while True:
        stretch = snapshots.take(message.conversation_id, before=questions[turns - 1], turns=turns + earlier)
        # A page of very long turns gives up its oldest.
        if turns == 1 or any(each.id == message.id for each in stretch.messages):
            left = len(questions) - turns
            return stretch, Gap(questions[turns - 1], before, left) if left else None
        turns //= 2
