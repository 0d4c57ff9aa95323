"""Handing a message that waits to the run that is under way."""

from contextlib import suppress
from dataclasses import replace
from uuid import UUID

from django.db.models import QuerySet

from chatapp.core.errors import NotFound
from chatapp.engine.model import Usage
from chatapp.events import log
from chatapp.events.journal import Attempt
from chatapp.events.records import MessageRecord
from chatapp.events.types import MessageComplete, RunFinished, RunState
from chatapp.models import Conversation, Run
from chatapp.models.prepared import prepared
from chatapp.models.transactions import writing
from chatapp.runs import dispatch


def ask(conversation: Conversation, run: Run) -> None:
    """If the active run takes no further step, the message is answered in its turn all the same."""
    log.record(conversation, RunState(type="run_steering", run_id=run.id))
    dispatch.notify(conversation.id)


def take(attempt: Attempt) -> list[MessageRecord]:
    """Make each such message part of the attempt's run. Its own run has nothing left to do."""
    taken: list[MessageRecord] = []
    if not _offered(attempt.conversation_id):
        return taken
    with suppress(NotFound), writing():
        conversation = log.lock(attempt.conversation_id)
        if not Run.objects.unfinished().filter(pk=attempt.run_id, attempt=attempt.number).exists():
            return taken
        for run in _offered(attempt.conversation_id):
            message = replace(
                MessageRecord.of(run.question),
                status="complete",
                steered=True,
                run_id=attempt.run_id,
                previous_id=taken[-1].id if taken else conversation.head_id,
            )
            log.record(
                conversation,
                MessageComplete(run_id=run.id, message=message),
                RunFinished(run_id=run.id, status="completed", usage=Usage()),
            )
            taken.append(message)
    return taken


@prepared
def _offered(conversation_id: UUID) -> QuerySet[Run]:
    queued = Run.objects.unfinished().filter(conversation=conversation_id, status=Run.Status.QUEUED)
    return queued.filter(steering=True).select_related("question").order_by("seq")
