"""What a run has come to, for a caller that wants the result and not the events."""

from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Q

from chatapp.conversations import queries, snapshots
from chatapp.core.errors import NotFound
from chatapp.engine.model import Usage
from chatapp.events import replay
from chatapp.events.hub import hub
from chatapp.events.records import ApprovalRecord, MessageRecord, RunError, RunRecord, RunStatus, SourceRecord
from chatapp.events.types import Entry, RunFinished, RunState
from chatapp.models import Approval, Conversation, Run, User
from chatapp.models.transactions import borrow, reading

_NO_SUCH_RUN = "There is no such run."


@dataclass(frozen=True, kw_only=True)
class Turn:
    """A run and its result, all as of `seq`."""

    conversation_id: UUID
    message_id: UUID
    """The question."""
    run_id: UUID
    """For a message that was handed to a run under way, that run."""
    status: RunStatus
    agent: str | None
    model: str | None
    """The one that answered. Null, like `agent`, until the run starts."""
    answer: str
    """The run's last text, as far as it has come, without what it said on the way to a tool."""
    answer_id: UUID | None
    """The answer's message, to rate or to continue."""
    truncated: bool
    """The answer reached its length limit."""
    output: Any
    """The answer as JSON, if the agent has an output schema."""
    tool_calls: list[MessageRecord]
    """The run's own, in order. Its members' are in the conversation."""
    sources: list[SourceRecord]
    """All that was retrieved for the question. In the answer, `[3]` cites the one with that `number`."""
    usage: Usage | None
    """Null until the run has ended. It includes its members'."""
    error: RunError | None
    approvals: list[ApprovalRecord]
    """The calls that wait for a decision, its members' too."""
    client_calls: list[ApprovalRecord]
    """The calls of the caller's own tools that wait for a result."""
    seq: int


@dataclass(frozen=True)
class Outcome:
    turn: Turn
    settled: bool
    """It has ended, or cannot go on until the caller decides or answers a call."""


def find(user: User, run_id: str | UUID) -> UUID:
    own = Run.objects.filter(conversation__in=Conversation.objects.visible_to(user))
    if not own.filter(pk=(key := queries.parse_id(run_id, _NO_SUCH_RUN))).exists():
        raise NotFound(_NO_SUCH_RUN)
    return key


def behind(call_id: str) -> UUID:
    """The top-level run of a tool call. The caller has checked access."""
    if (run := Run.objects.filter(messages=UUID(call_id)).first()) is None:
        raise NotFound(_NO_SUCH_RUN)
    return run.root_id or run.id


def take(run_id: UUID) -> Outcome:
    """The caller has checked access. A run that has not started costs one query."""
    runs = Run.objects.filter(conversation__deleted_at=None).select_related("conversation", "question")
    with reading():
        if (run := runs.defer("question__content").filter(pk=run_id).first()) is None:
            raise NotFound(replay.NO_SUCH_CONVERSATION)
        message_id = run.question_id
        if run.question.steered and run.question.run_id:
            run = runs.get(pk=run.question.run_id)
        root, record = run.root or run, RunRecord.of(run)
        rows = run.messages.exclude(role="user").order_by("seq") if run.status != "queued" else []
        written = replay.with_streamed_text(rows)
        answer = next(filter(_is_answer, reversed(written)), None)
        asked = _asked(root) if run.status in ("running", "waiting") else []
        undecided = [each for each in asked if each.decided_at is None]
        turn = Turn(
            conversation_id=run.conversation_id,
            message_id=message_id,
            run_id=run.id,
            status=record.status,
            agent=record.agent,
            model=record.fallback_model or record.model,
            answer=answer.content if answer else "",
            answer_id=answer.id if answer else None,
            truncated=bool(answer and answer.truncated),
            output=answer.output if answer else None,
            tool_calls=[message for message in written if message.role == "tool"],
            sources=snapshots.sources_of(run.conversation, [root.question]),
            usage=record.usage,
            error=record.error,
            approvals=[ApprovalRecord.of(each) for each in undecided if not each.for_client],
            client_calls=[ApprovalRecord.of(each) for each in undecided if each.for_client],
            seq=run.conversation.seq,
        )
    # A run is still `waiting` for a moment after it has been given what it waited for.
    is_stuck = root.status == Run.Status.WAITING and undecided == asked
    return Outcome(turn, bool(run.finished_seq) or is_stuck)


async def until_settled(run_id: UUID, outcome: Outcome) -> Outcome:
    """It holds no thread or connection meanwhile, and reads again only when a run ends or waits."""
    while not outcome.settled:
        with suppress(replay.Pruned):
            async with aclosing(hub.follow(outcome.turn.conversation_id, outcome.turn.seq)) as batches:
                async for entries in batches:
                    if any(_may_settle(entry, outcome.turn.run_id) for entry in entries):
                        break
        outcome = await borrow(take, run_id)
    return outcome


def _may_settle(entry: Entry, run_id: UUID) -> bool:
    match entry.event:
        case RunFinished(run_id=finished):
            return finished == run_id
        case RunState(type="run_waiting"):
            return True
    return False


def _is_answer(message: MessageRecord) -> bool:
    if message.role != "assistant" or message.status == "interrupted":
        return False
    return message.status == "streaming" or message.phase in ("complete", "post")


def _asked(root: Run) -> list[Approval]:
    """Those of its tree whose calls still wait, decided or not."""
    waiting = root.conversation.approvals.filter(call__tool_status="waiting")
    in_tree = waiting.filter(Q(call__run=root) | Q(call__run__root=root))
    return list(in_tree.select_related("call").order_by("call__seq"))
