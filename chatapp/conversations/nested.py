"""The members' work that belongs to a stretch of a branch."""

from uuid import UUID

from django.db.models import Sum
from django.db.models.functions import Length

from chatapp.engine.messages import ASK_AGENT, COUNCIL_TURN
from chatapp.models import Message, Run


def with_members(branch: list[Message], chars: int) -> tuple[list[Message], list[Run]]:
    """The messages, with their members', in the order they began; and the members' runs.

    The oldest turns are given up once the members' messages pass `chars`.
    """
    if not (roots := _roots(branch)):
        return branch, []
    size = Sum(Length("content") + Length("thinking") + Length("tool_arguments") + Length("images"))
    sizes = dict(Message.objects.filter(run__root__in=roots).values_list("run__root").annotate(size=size))
    for index in reversed(range(len(branch))):
        chars -= sizes.pop(branch[index].run_id, 0)
        if chars <= 0 and branch[index].role == "user" and not branch[index].steered:
            branch = branch[index:]
            break
    roots = _roots(branch)
    messages = [*branch, *Message.objects.filter(run__root__in=roots)]
    return sorted(messages, key=lambda row: row.seq), list(Run.objects.filter(root__in=roots))


def _roots(branch: list[Message]) -> set[UUID | None]:
    return {row.run_id for row in branch if row.tool_name in (ASK_AGENT, COUNCIL_TURN)}
