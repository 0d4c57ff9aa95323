"""The calls that were handed to a caller, and the runs that wait for their results."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from uuid import UUID

from chatapp.events import log
from chatapp.models import Approval, Conversation, Run
from chatapp.models.transactions import writing
from chatapp.runs import ending
from chatapp.runs.supplied.history import Returned, Said

_KEY_PREFIX = "call_"


def key_of(call_id: UUID) -> str:
    return _KEY_PREFIX + call_id.hex


def results_in(news: Sequence[Said]) -> dict[UUID, str]:
    results = {}
    for said in news:
        with suppress(ValueError):
            if isinstance(said, Returned):
                results[UUID(said.key.removeprefix(_KEY_PREFIX))] = said.text
    return results


def calls_for(conversation: Conversation, results: Mapping[UUID, str]) -> list[Approval]:
    """The calls that wait, if these are the results of all of them and of no others."""
    calls = list(conversation.approvals.unanswered().select_related("call__run").order_by("call__seq"))
    return calls if {each.call_id for each in calls} == results.keys() else []


def come_late(conversation: Conversation, results: Mapping[UUID, str]) -> bool:
    """Whether each is of a call in this conversation that waits no longer."""
    closed = conversation.approvals.filter(pk__in=results, for_client=True).exclude(decided_at=None)
    return closed.count() == len(results)


def abandon(conversation_id: UUID, ahead_of: UUID | None = None) -> None:
    """Its caller has moved on, so stop the run, which would wait a day. The caller has checked access."""
    with writing():
        conversation = log.lock(conversation_id)
        asking = conversation.approvals.unanswered().values("call__run")
        left = Run.objects.filter(pk__in=asking, status=Run.Status.WAITING).exclude(history_digest="")
        if ahead_of:  # By now the one that waits may be that very run, or a later one.
            left = left.filter(seq__lt=Run.objects.filter(pk=ahead_of).values("seq"))
        for run in left:
            ending.end(conversation, run)
