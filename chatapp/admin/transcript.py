"""One page of a conversation, as staff read it."""

from dataclasses import dataclass
from typing import Self

from chatapp.conversations import snapshots
from chatapp.events.records import MessageRecord
from chatapp.models import Conversation, Run, Session
from chatapp.rendering import turns

SESSIONS_SHOWN = 50


@dataclass(frozen=True)
class TimedRun:
    run: Run
    milliseconds: int | None

    @classmethod
    def of(cls, run: Run) -> Self:
        if not (run.started_at and run.finished_at):
            return cls(run, None)
        return cls(run, round((run.finished_at - run.started_at).total_seconds() * 1000))


@dataclass(frozen=True, kw_only=True)
class Transcript:
    snapshot: snapshots.Snapshot
    turns: list[turns.Turn]
    waiting: list[tuple[MessageRecord, bool]]
    runs: list[TimedRun]
    """Those of the turns on this page."""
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
            runs=[TimedRun.of(run) for run in runs],
            sessions=list(conversation.sessions.select_related("agent").order_by("-seq")[:SESSIONS_SHOWN]),
            is_active=conversation.runs.unfinished().exists(),
        )
