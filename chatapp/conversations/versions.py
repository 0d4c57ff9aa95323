"""What sets a stretch of one branch apart from the others: where they divide, and which runs are its own."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from django.db.models import Exists, OuterRef, Q

from chatapp.events.records import Versions
from chatapp.models import Conversation, Message, Run

IN_TREE = Q(parent_message=None) & ~Q(role="user", status__in=["queued", "cancelled"])
"""Not a member's, and not one that waits or was withdrawn."""


def along(conversation: Conversation, rows: Sequence[Message], *, to_the_end: bool) -> list[Versions]:
    """Each place that is followed by anything but the branch's own next message."""
    own: dict[UUID | None, list[UUID]] = {row.previous_id: [row.id] for row in rows}
    if to_the_end:
        own[rows[-1].id if rows else None] = []
    following: defaultdict[UUID | None, list[UUID]] = defaultdict(list)
    found = Message.objects.filter(_following(conversation, list(own))).order_by("seq")
    for previous_id, message_id in found.values_list("previous", "pk"):
        following[previous_id].append(message_id)
    return [Versions(key, following[key]) for key, expected in own.items() if following[key] != expected]


def count(conversation: Conversation, previous_id: UUID | None) -> int:
    return Message.objects.filter(_following(conversation, [previous_id])).count()


def runs_of(conversation: Conversation, rows: Sequence[Message], *, unfinished: bool = False) -> list[Run]:
    """The runs that answered these questions on this branch, in order, and those that are `unfinished`."""
    asked = {row.id for row in rows if row.role == "user"}
    wanted = Q(question__in=asked)
    if unfinished:
        wanted |= Q(conversation=conversation, finished_seq=None, parent=None)
    written = Message.objects.filter(run=OuterRef("pk")).exclude(pk=OuterRef("question"))
    runs = list(Run.objects.filter(wanted).annotate(wrote=Exists(written)).order_by("seq"))
    silent = {run.id for run in runs if not run.wrote}  # type: ignore[attr-defined]
    here = {row.id for row in rows}
    speaking = {row.run_id for row in rows if not row.is_question}
    questions = {row.id for row in rows if row.is_question}
    answered = {row.previous_id for row in rows if not row.is_question} & questions

    kept: list[Run] = []
    # A run that began at the question, with the retries that began there too because it wrote nothing.
    tries: defaultdict[UUID, list[list[Run]]] = defaultdict(list)
    for run in runs:
        own = tries[run.question_id]
        if run.after_id not in (None, run.question_id):
            kept += [run] if run.id in speaking or (run.id in silent and run.after_id in here) else []
        elif run.after_id and own:
            own[-1].append(run)
        else:
            own.append([run])
    for question_id, own in tries.items():
        chosen = [each for each in own if any(run.id in speaking for run in each)]
        if not chosen and question_id not in answered:
            chosen = [each for each in own if all(run.id in silent for run in each)][-1:]
        kept += [run for each in chosen for run in each]
    return sorted(kept, key=lambda run: run.seq)


def _following(conversation: Conversation, places: Sequence[UUID | None]) -> Q:
    # Without the conversation, whose index would have the database read all its messages.
    found = Q(previous__in=[place for place in places if place])
    return found | Q(IN_TREE, conversation=conversation, previous=None) if None in places else found
