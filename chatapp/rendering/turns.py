"""A snapshot arranged as the page shows it: turns, each a question with the runs that answered it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import get_args
from uuid import UUID

from django.utils.safestring import SafeString

from chatapp.conversations.snapshots import Snapshot
from chatapp.engine.messages import COUNCIL_TURN, Summary
from chatapp.engine.model import Usage
from chatapp.events.records import ApprovalRecord, EndStatus, MessageRecord, RunRecord, SourceRecord
from chatapp.models import Message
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
    with_client: bool = False
    """The program that sent the question has yet to send this call's result."""
    opens_round: bool = False
    seats: dict[str, str] = field(default_factory=dict)
    """The names behind its council's labels."""


@dataclass(frozen=True)
class Pager:
    """The versions of what follows the message `place`."""

    place: UUID | None
    number: int
    count: int
    earlier: UUID | None
    later: UUID | None


@dataclass(frozen=True)
class Cost:
    model: str | None
    usage: Usage
    milliseconds: int


@dataclass
class Answer:
    run: RunRecord
    steps: list[Shown] = field(default_factory=list)
    sources: list[SourceRecord] = field(default_factory=list)
    """All that its turn has retrieved. The turn's runs share this one list."""
    earlier: list["Answer"] = field(default_factory=list)
    """The runs that it retries or continues."""
    pagers: list[Pager] = field(default_factory=list)
    is_last: bool = True
    was_asked: bool = True
    has_run: bool = True
    """Otherwise `run` only stands in for one."""
    rating: str | None = None
    """Of its last message."""
    _seats: dict[str, str] = field(default_factory=dict)

    @property
    def ends_turn(self) -> bool:
        return self.is_last and not self.run.parent_run_id and self.run.status in get_args(EndStatus)

    @property
    def waits_for_client(self) -> bool:
        return any(step.with_client for step in self.steps)

    @property
    def last_message(self) -> MessageRecord | None:
        return next((each.steps[-1].message for each in (self, *reversed(self.earlier)) if each.steps), None)

    @property
    def cost(self) -> Cost:
        runs = [each.run for each in (*self.earlier, self)]
        times = [run.finished_at - run.started_at for run in runs if run.started_at and run.finished_at]
        return Cost(
            self.run.fallback_model or self.run.model,
            sum((run.usage for run in runs if run.usage), Usage()),
            sum(times, timedelta()) // timedelta(milliseconds=1),
        )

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
    id: UUID
    question: MessageRecord | None
    """An imported conversation may begin without one."""
    answers: list[Answer] = field(default_factory=list)
    pager: Pager | None = None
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


def openers(snapshot: Snapshot) -> list[MessageRecord]:
    """The first message of each turn."""
    return [m for n, m in enumerate(snapshot.messages) if (m.is_question or n == 0) and m.status != "queued"]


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
    turns = {m.id: Turn(m.id, m if m.is_question else None) for m in openers(snapshot)[skip:]}
    asked = {run.question_id: Answer(run) for run in snapshot.runs if run.parent_run_id}
    sources = sources_by_question(snapshot)
    roots = [run for run in snapshot.runs if run.question_id in turns and not run.parent_run_id]
    answers = {run.id: Answer(run, sources=sources[run.question_id]) for run in roots}
    for each in answers.values():
        turns[each.run.question_id].answers.append(each)
    approvals = {approval.tool_execution_id: approval for approval in snapshot.approvals}
    with_client = {call.tool_execution_id for call in snapshot.client_calls}
    turn = None
    for message in snapshot.messages:
        if (turn := turns.get(message.id, turn)) is None or message.status == "queued":
            continue
        _mark(turn, message.id, snapshot)
        if message is turn.question:
            continue
        if (answer := answers.get(message.run_id or message.id)) is None:
            if message.parent_message_id:
                continue
            answer = _without_run(turn, message.id)
        html = draw(message, answer.sources) if message.role == "assistant" else None
        answer.add(
            Shown(message, html, asked.get(message.id), approvals.get(message.id), message.id in with_client)
        )
        if member := asked.get(message.id):
            answers[member.run.id], member.sources = member, answer.sources
    pagers = _pagers(snapshot)
    ratings = {given.message_id: given.rating for given in snapshot.feedback}
    for turn in turns.values():
        _round_off(turn, pagers)
        if last := turn.answers[-1].last_message:
            turn.answers[-1].rating = ratings.get(last.id)
    return list(turns.values())


def source_text(turn: Sequence[Message]) -> str:
    """The Markdown of a turn's last message: the question, or the answer without its working notes."""
    if turn[-1].role == "user":
        return turn[-1].content
    said = [row for row in turn if row.role == "assistant" and row.status != "interrupted"]
    final = [row for row in said if row.phase in ("complete", "post")] or said
    return "".join(row.content + ("" if row.truncated else "\n\n") for row in final).strip("\n")


def _without_run(turn: Turn, answer_id: UUID) -> Answer:
    """An imported answer has no run, and is shown as if one had written it."""
    begun = [answer for answer in turn.answers if answer.steps]
    if begun and begun[-1].run.id == begun[-1].steps[0].message.id:
        return begun[-1]
    run = RunRecord(id=answer_id, question_id=turn.id, status="completed")
    turn.answers.insert(len(begun), answer := Answer(run, was_asked=turn.question is not None, has_run=False))
    return answer


def _pagers(snapshot: Snapshot) -> dict[UUID, list[Pager]]:
    """By the message that each goes with."""
    shown = {message.id for message in snapshot.messages}
    pagers = defaultdict(list)
    for place in snapshot.versions:
        ids = place.message_ids
        # If none is on the branch, that ends here with an answer that has written nothing.
        index = next((n for n, each in enumerate(ids) if each in shown), len(ids))
        earlier, own, later = [None, *ids, None, None][index : index + 3]
        if owner := own or place.previous_id:
            pager = Pager(place.previous_id, index + 1, max(len(ids), index + 1), earlier, later)
            pagers[owner].append(pager)
    return pagers


def _round_off(turn: Turn, pagers: Mapping[UUID, list[Pager]]) -> None:
    """Its last answer speaks for all: a retry or a continuation is part of the same answer."""
    *earlier, last = turn.answers or [_without_run(turn, turn.id)]
    last.earlier = earlier
    for answer in earlier:
        answer.is_last = False
    steps = [step.message.id for answer in turn.answers for step in answer.steps]
    for message_id in dict.fromkeys([turn.id, *steps]):
        for pager in pagers.get(message_id, ()):
            if turn.question and pager.place == turn.question.previous_id:
                turn.pager = pager
            else:
                last.pagers.append(pager)


def _mark(turn: Turn, message_id: UUID, snapshot: Snapshot) -> None:
    summary = snapshot.summary or _NO_SUMMARY
    turn.cleared |= message_id in snapshot.cleared_after
    turn.left_out |= message_id == summary.left_out_after_id
    if message_id == summary.after_message_id:
        turn.summary = summary.text
