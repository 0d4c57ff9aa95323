"""A run as a timeline: its model calls, its tools and its members' runs, each under what asked for it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Literal, Self
from uuid import UUID

from django.db.models import Q
from django.db.models.functions import Left
from django.utils import timezone

from chatapp.budgets.amounts import Amount
from chatapp.engine.messages import CORRECTION, COUNCIL_RESULT
from chatapp.models import AgentVersion, Message, ModelCall, Run
from chatapp.models.ledger import CallFigures, Reservation
from chatapp.models.transactions import reading

MOST_STEPS = 1_000
SHOWN_CHARS = 4_000
"""Of a tool's arguments and of its result. The transcript has the rest."""
_MILLISECOND = timedelta(milliseconds=1)
_OWN_STEPS = {CORRECTION: "Correction of the model", COUNCIL_RESULT: "The council's tally"}


@dataclass(frozen=True)
class Spent:
    input_tokens: int
    output_tokens: int
    estimated: bool
    cost: Decimal

    @classmethod
    def on(cls, calls: Sequence[ModelCall]) -> Self | None:
        if not calls:
            return None
        return cls(
            sum(call.input_tokens for call in calls),
            sum(call.output_tokens for call in calls),
            any(call.estimated for call in calls),
            Amount(nanos=sum(call.cost_nanos for call in calls)).cost,
        )


@dataclass(kw_only=True)
class Step:
    kind: Literal["model", "tool", "member"]
    name: str
    started_at: datetime
    milliseconds: int | None
    """None while it is under way, or if it was cut off."""
    status: str
    failed: bool = False
    depth: int = 0
    spent: Spent | None = None
    call: CallFigures | None = None
    is_kept: bool = False
    """Whether what the call sent can be read."""
    message: Message | None = None
    run: Run | None = None
    version: AgentVersion | None = None
    offset: int = 0
    """In milliseconds from the timeline's start."""
    bar: str = ""
    """Where its bar lies, as CSS."""


@dataclass(kw_only=True)
class Timeline:
    run: Run
    steps: list[Step] = field(default_factory=list)
    left_out: int = 0
    version: AgentVersion | None = None
    total: Spent | None

    @classmethod
    def of(cls, run: Run) -> Self:
        """Of a top-level run."""
        with reading():
            tree = _Tree(run)
        steps = list(tree.below(run, 0))
        timeline = cls(run=run, total=Spent.on(tree.settled), version=tree.version_of(run))
        timeline.steps, timeline.left_out = steps[:MOST_STEPS], max(len(steps) - MOST_STEPS, 0)
        _place(timeline.steps, run)
        return timeline

    @property
    def milliseconds(self) -> int | None:
        return elapsed(self.run)

    @property
    def queued_ms(self) -> int | None:
        return (self.run.started_at - self.run.created_at) // _MILLISECOND if self.run.started_at else None

    @property
    def lacks_requests(self) -> bool:
        """A title's is never kept, and a call that a budget refused sent nothing."""
        calls = (step.call for step in self.steps if step.spent and not step.is_kept)
        return any(call and call.purpose != "title" and call.error_code != "over_budget" for call in calls)


def elapsed(run: Run) -> int | None:
    return (run.finished_at - run.started_at) // _MILLISECOND if run.started_at and run.finished_at else None


class _Tree:
    """All of it is read in the same few queries, however many members it has."""

    def __init__(self, root: Run) -> None:
        runs = [root, *root.descendants.all()]
        self._members = {run.question_id: run for run in runs[1:]}
        own = Q(conversation_id=root.conversation_id, run_id__in=[run.pk for run in runs])
        self.settled = list(ModelCall.objects.filter(own))
        self._kept = set(root.conversation.sent_requests.filter(own).values_list("pk", flat=True))
        self._calls = defaultdict[UUID | None, list[CallFigures]](list)
        for call in (*self.settled, *Reservation.objects.filter(own)):
            self._calls[call.run_id].append(call)
        self._tools = defaultdict[UUID | None, list[Message]](list)
        tools = Message.objects.filter(run__in=runs, role=Message.Role.TOOL).order_by("seq")
        shown = {"asked": Left("tool_arguments", SHOWN_CHARS), "result": Left("content", SHOWN_CHARS)}
        for message in tools.defer("content", "tool_arguments", "images", "output", "memo").annotate(**shown):
            self._tools[message.run_id].append(message)
        used = AgentVersion.objects.filter(
            agent__in={run.agent_id for run in runs} - {None},
            number__in={run.agent_version for run in runs if run.agent_version},
        )
        self._versions = {(each.agent_id, each.number): each for each in used.defer("snapshot")}
        self._parents = {run.pk: run.parent_id for run in runs}

    def version_of(self, run: Run) -> AgentVersion | None:
        return self._versions.get((run.agent_id or 0, run.agent_version or 0))

    def below(self, run: Run, depth: int) -> Iterator[Step]:
        own = [*map(self._call, self._calls[run.pk]), *map(self._tool, self._tools[run.pk])]
        for step in sorted(own, key=lambda step: step.started_at):
            step.depth = depth
            yield step
            if step.run:
                yield from self.below(step.run, depth + 1)

    def _call(self, call: CallFigures) -> Step:
        step = Step(
            kind="model",
            name=call.model_name,
            started_at=call.started_at,
            milliseconds=None,
            status="Waits for room in a budget" if getattr(call, "waiting", False) else "Under way",
            call=call,
            is_kept=call.key in self._kept,
        )
        if isinstance(call, ModelCall):
            step.milliseconds, step.failed = call.duration_ms, call.error_code not in ("", "cancelled")
            step.status = {"": "Done", "cancelled": "Stopped"}.get(
                call.error_code, f"Failed: {call.error_code}"
            )
            step.spent = Spent.on([call])
        return step

    def _tool(self, message: Message) -> Step:
        statuses = {
            "success": "Done",
            "running": "Under way",
            "waiting": "Waits for the user",
            "failed": "Failed",
        }
        step = Step(
            kind="tool",
            name=_OWN_STEPS.get(message.tool_name, message.tool_name),
            started_at=message.created_at,
            milliseconds=message.duration_ms,
            status="Stopped" if message.status == "cancelled" else statuses.get(message.tool_status, ""),
            failed=message.tool_status == "failed" and message.status != "cancelled",
            message=message,
        )
        if member := self._members.get(message.pk):
            step.kind, step.name, step.run, step.version = (
                "member",
                member.agent_name,
                member,
                self.version_of(member),
            )
            step.milliseconds = elapsed(member)
            step.started_at = member.started_at or step.started_at
            step.spent = Spent.on([call for call in self.settled if self._works_for(call.run_id, member)])
        return step

    def _works_for(self, run_id: UUID | None, member: Run) -> bool:
        while run_id and run_id != member.pk:
            run_id = self._parents[run_id]
        return run_id is not None


def _place(steps: list[Step], run: Run) -> None:
    """A title is written after the run has ended, so the timeline may be longer than the run."""
    start = min([run.started_at or run.created_at, *(step.started_at for step in steps)])
    until_now = ((run.finished_at or timezone.now()) - start) // _MILLISECOND
    ends = []
    for step in steps:
        step.offset = (step.started_at - start) // _MILLISECOND
        is_open = step.milliseconds is None and step.status not in ("Done", "Failed")
        ends.append(max(until_now, step.offset) if is_open else step.offset + (step.milliseconds or 0))
    whole = max([until_now, 1, *ends])
    for step, end in zip(steps, ends, strict=True):
        step.bar = f"left: {step.offset / whole:.2%}; width: {(end - step.offset) / whole:.2%}"
