"""One page of a conversation, as staff read it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self
from uuid import UUID

from chatapp.conversations import snapshots
from chatapp.events.records import MessageRecord
from chatapp.models import Conversation, Run, Session
from chatapp.rendering import turns

SESSIONS_SHOWN = 50


@dataclass(frozen=True)
class TimedRun:
    run: Run
    askers: tuple[str, ...]
    """The agents above a member, outermost first."""

    @property
    def milliseconds(self) -> int | None:
        started, finished = self.run.started_at, self.run.finished_at
        return round((finished - started).total_seconds() * 1000) if started and finished else None


@dataclass(frozen=True, kw_only=True)
class Transcript:
    snapshot: snapshots.Snapshot
    turns: list[turns.Turn]
    waiting: list[tuple[MessageRecord, bool]]
    runs: list[TimedRun]
    """Those of the turns on this page, each followed by its members'."""
    sessions: list[Session]
    """The latest, newest first."""
    is_active: bool

    @classmethod
    def of(cls, conversation: Conversation, *, before: str | None) -> Self:
        snapshot = snapshots.take(conversation.pk, before=before, turns=turns.TURNS_AT_ONCE)
        runs = conversation.runs.filter(pk__in=[run.id for run in snapshot.runs]).order_by("seq")
        return cls(
            snapshot=snapshot,
            turns=turns.arrange(snapshot),
            waiting=turns.waiting(snapshot),
            runs=_as_tree(runs),
            sessions=list(conversation.sessions.select_related("agent").order_by("-seq")[:SESSIONS_SHOWN]),
            is_active=conversation.runs.unfinished().exists(),
        )


def _as_tree(runs: Iterable[Run]) -> list[TimedRun]:
    asked_by: dict[UUID | None, list[Run]] = defaultdict(list)
    for run in runs:
        asked_by[run.parent_id].append(run)

    def below(parent_id: UUID | None, askers: tuple[str, ...]) -> Iterator[TimedRun]:
        for run in asked_by[parent_id]:
            yield TimedRun(run, askers)
            yield from below(run.pk, (*askers, run.agent_name))

    return list(below(None, ()))
