"""One page of a conversation, as staff read it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self
from uuid import UUID

from chatapp.accounts import holds
from chatapp.admin.timeline import elapsed
from chatapp.conversations import branch, queries, snapshots
from chatapp.conversations.switching import NO_SUCH_MESSAGE
from chatapp.core.errors import NotFound
from chatapp.events.records import MessageRecord
from chatapp.models import Conversation, Feedback, Message, Run, Session
from chatapp.rendering import turns

MOST_LISTED = 50
"""Of sessions, ratings and withdrawn messages."""


@dataclass(frozen=True)
class TimedRun:
    run: Run
    askers: tuple[str, ...]
    """The agents above a member, outermost first."""

    @property
    def milliseconds(self) -> int | None:
        return elapsed(self.run)


@dataclass(frozen=True)
class Place:
    """Where a page ends, if not with the latest turn."""

    up_to: UUID | None = None
    next_question: UUID | None = None
    on_current_branch: bool = True


@dataclass(frozen=True, kw_only=True)
class Transcript:
    snapshot: snapshots.Snapshot
    place: Place
    is_latest: bool
    """Then it follows the conversation live."""
    turns: list[turns.Turn]
    waiting: list[tuple[MessageRecord, bool]]
    runs: list[TimedRun]
    """Those of the turns on this page, each followed by its members'."""
    sessions: list[Session]
    ratings: list[Feedback]
    """Of every branch."""
    withdrawn: list[Message]

    @classmethod
    def of(cls, conversation: Conversation, *, before: str | None, around: str | None) -> Self:
        place = _place_of(conversation, find_message(conversation, around)) if around else Place()
        snapshot = snapshots.take(
            conversation.pk,
            before=before,
            up_to=place.up_to,
            turns=turns.TURNS_AT_ONCE,
            among=holds.reachable(),
        )
        runs = conversation.runs.filter(pk__in=[run.id for run in snapshot.runs]).order_by("seq")
        withdrawn = conversation.messages.filter(role=Message.Role.USER, status="cancelled")
        return cls(
            snapshot=snapshot,
            place=place,
            is_latest=before is None and place.up_to is None,
            turns=turns.arrange(snapshot),
            waiting=turns.waiting(snapshot),
            runs=_as_tree(runs),
            sessions=list(conversation.sessions.select_related("agent").order_by("-seq")[:MOST_LISTED]),
            ratings=list(conversation.feedback.order_by("-updated_at")[:MOST_LISTED]),
            withdrawn=list(withdrawn.order_by("-seq")[:MOST_LISTED]),
        )


def find_message(conversation: Conversation, message_id: str) -> Message:
    """A member's message stands for the call that it works for."""
    message = conversation.messages.filter(pk=queries.parse_id(message_id, NO_SUCH_MESSAGE)).first()
    if message is None:
        raise NotFound(NO_SUCH_MESSAGE)
    while message.parent_message:
        message = message.parent_message
    return message


def is_in_tree(message: Message) -> bool:
    return message.role != Message.Role.USER or message.status == "complete"


def _place_of(conversation: Conversation, message: Message) -> Place:
    """Half a page on from the message, on the current branch if that has it. The owner's branch stays."""
    if not is_in_tree(message):
        return Place()
    is_current = branch.last_shared(conversation.head_id, message.id) == message.id
    way = branch.steps(conversation.head_id if is_current else branch.newest_end(message.id), message.seq)
    questions = [index for index, step in enumerate(way) if step.is_question and index]
    if beyond := questions[turns.TURNS_AT_ONCE // 2 :]:
        return Place(way[beyond[0] - 1].id, way[beyond[0]].id, is_current)
    return Place() if is_current else Place(way[-1].id, None, on_current_branch=False)


def _as_tree(runs: Iterable[Run]) -> list[TimedRun]:
    asked_by: dict[UUID | None, list[Run]] = defaultdict(list)
    for run in runs:
        asked_by[run.parent_id].append(run)

    def below(parent_id: UUID | None, askers: tuple[str, ...]) -> Iterator[TimedRun]:
        for run in asked_by[parent_id]:
            yield TimedRun(run, askers)
            yield from below(run.pk, (*askers, run.agent_name))

    return list(below(None, ()))
