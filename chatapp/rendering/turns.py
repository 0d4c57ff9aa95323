"""A snapshot arranged as the page shows it: turns, each a question with the runs that answered it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from uuid import UUID

from django.utils.safestring import SafeString

from chatapp.conversations.snapshots import Snapshot
from chatapp.events.records import MessageRecord, RunRecord
from chatapp.rendering.markdown import render

TURNS_AT_ONCE = 20


@dataclass(frozen=True)
class Shown:
    message: MessageRecord
    html: SafeString | None = None


@dataclass(frozen=True)
class Answer:
    run: RunRecord
    steps: list[Shown] = field(default_factory=list)


@dataclass
class Turn:
    question: MessageRecord
    answers: list[Answer] = field(default_factory=list)
    cleared: bool = False
    """Whether the history was cleared after it."""


def whole(message: MessageRecord) -> SafeString:
    return render(message.content)


def questions(snapshot: Snapshot) -> list[MessageRecord]:
    return [m for m in snapshot.messages if m.role == "user" and m.status != "queued"]


def waiting(snapshot: Snapshot) -> list[MessageRecord]:
    return [message for message in snapshot.messages if message.status == "queued"]


def active_run(snapshot: Snapshot) -> UUID | None:
    return next((run.id for run in snapshot.runs if run.finished_seq is None), None)


def arrange(
    snapshot: Snapshot, *, skip: int = 0, draw: Callable[[MessageRecord], SafeString] = whole
) -> list[Turn]:
    """The turns after the first `skip`. `draw` turns an assistant's text into HTML."""
    turns = {question.id: Turn(question) for question in questions(snapshot)[skip:]}
    answers = {run.id: Answer(run) for run in snapshot.runs if run.question_id in turns}
    for answer in answers.values():
        turns[answer.run.question_id].answers.append(answer)
    cleared_after = set(snapshot.cleared_after)
    for message in snapshot.messages:
        if message.run_id is None or message.run_id not in answers:
            continue
        answer = answers[message.run_id]
        if message.role != "user":
            answer.steps.append(Shown(message, draw(message) if message.role == "assistant" else None))
        if message.id in cleared_after:
            turns[answer.run.question_id].cleared = True
    return list(turns.values())
