"""A snapshot arranged as the page shows it: turns, each a question with the runs that answered it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.utils.safestring import SafeString

from chatapp.conversations.snapshots import Snapshot
from chatapp.engine.messages import COUNCIL_TURN, Summary
from chatapp.events.records import ApprovalRecord, MessageRecord, RunRecord, SourceRecord
from chatapp.rendering.markdown import render

TURNS_AT_ONCE = 20
_NO_SUMMARY = Summary()


@dataclass
class Shown:
    message: MessageRecord
    html: SafeString | None = None
    member: "Answer | None" = None
    """The run that this call asked for."""
    approval: ApprovalRecord | None = None
    """While it is open."""
    opens_round: bool = False
    seats: dict[str, str] = field(default_factory=dict)
    """The names behind its council's labels."""


@dataclass
class Answer:
    run: RunRecord
    steps: list[Shown] = field(default_factory=list)
    sources: list[SourceRecord] = field(default_factory=list)
    """All that its turn has retrieved. The turn's runs share this one list."""
    _seats: dict[str, str] = field(default_factory=dict)

    @property
    def cited(self) -> list[SourceRecord]:
        cited = {source for step in self.steps for source in step.message.citations}
        return sorted(cited, key=lambda source: source.number)

    @property
    def uncited(self) -> list[SourceRecord]:
        """Only the run that ends a turn has any: a retry would add to an earlier one's."""
        if self.run.status != "completed":
            return []
        cited = set(self.cited)
        return [source for source in self.sources if source not in cited]

    def add(self, step: Shown) -> Shown:
        if step.message.tool_name == COUNCIL_TURN and (turn := step.message.tool_arguments):
            self._seats[turn["label"]] = turn["agent"]
            step.seats = self._seats
            step.opens_round = not self.steps or self.steps[-1].message.step_id != step.message.step_id
        self.steps.append(step)
        return step

    def with_members(self) -> Iterator["Answer"]:
        yield self
        for step in self.steps:
            if step.member:
                yield from step.member.with_members()


@dataclass
class Turn:
    question: MessageRecord
    answers: list[Answer] = field(default_factory=list)
    cleared: bool = False
    """Whether the history was cleared after it."""
    summary: str = ""
    """Of all up to here."""
    left_out: bool = False
    """Whether turns up to here were left out, for want of a summary."""


def addresses(sources: Iterable[SourceRecord]) -> dict[int, str]:
    return {source.number: f"/sources/{source.id}/" for source in sources}


def whole(message: MessageRecord, retrieved: Sequence[SourceRecord] = ()) -> SafeString:
    """A message's citations are known only at its end. Until then, it may cite all that is `retrieved`."""
    return render(
        message.content, addresses(retrieved if message.status == "streaming" else message.citations)
    )


def sources_by_question(snapshot: Snapshot) -> defaultdict[UUID, list[SourceRecord]]:
    sources = defaultdict(list)
    for source in snapshot.sources:
        sources[source.question_id].append(source)
    return sources


def questions(snapshot: Snapshot) -> list[MessageRecord]:
    return [m for m in snapshot.messages if m.role == "user" and m.status != "queued" and not m.steered]


def waiting(snapshot: Snapshot) -> list[tuple[MessageRecord, bool]]:
    """Each with whether it is to be handed to the active run."""
    steering = {run.id for run in snapshot.runs if run.steering}
    return [(m, m.run_id in steering) for m in snapshot.messages if m.status == "queued"]


def active_run(snapshot: Snapshot) -> UUID | None:
    return next((run.id for run in snapshot.runs if run.finished_seq is None), None)


def arrange(
    snapshot: Snapshot,
    *,
    skip: int = 0,
    draw: Callable[[MessageRecord, Sequence[SourceRecord]], SafeString] = whole,
) -> list[Turn]:
    """The turns after the first `skip`. `draw` turns an assistant's text into HTML."""
    turns = {question.id: Turn(question) for question in questions(snapshot)[skip:]}
    asked = {run.question_id: Answer(run) for run in snapshot.runs if run.parent_run_id}
    sources = sources_by_question(snapshot)
    roots = [run for run in snapshot.runs if run.question_id in turns]
    answers = {run.id: Answer(run, sources=sources[run.question_id]) for run in roots}
    for answer in answers.values():
        turns[answer.run.question_id].answers.append(answer)
    approvals = {approval.tool_execution_id: approval for approval in snapshot.approvals}
    for message in snapshot.messages:
        if message.run_id is None or message.run_id not in answers:
            continue
        answer = answers[message.run_id]
        if message.id not in turns:
            html = draw(message, answer.sources) if message.role == "assistant" else None
            answer.add(Shown(message, html, asked.get(message.id), approvals.get(message.id)))
        if member := asked.get(message.id):
            answers[member.run.id], member.sources = member, answer.sources
        if turn := turns.get(answer.run.question_id):
            _mark(turn, message.id, snapshot)
    return list(turns.values())


def _mark(turn: Turn, message_id: UUID, snapshot: Snapshot) -> None:
    summary = snapshot.summary or _NO_SUMMARY
    turn.cleared |= message_id in snapshot.cleared_after
    turn.left_out |= message_id == summary.left_out_after_id
    if message_id == summary.after_message_id:
        turn.summary = summary.text
