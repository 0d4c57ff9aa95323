"""Handing a message that waits to the run that is under way."""

from contextlib import suppress
from dataclasses import replace

from chatapp.core.errors import NotFound
from chatapp.engine.model import Usage
from chatapp.events import log
from chatapp.events.journal import Attempt
from chatapp.events.records import MessageRecord
from chatapp.events.types import MessageComplete, RunFinished, RunState
from chatapp.models import Conversation, Run
from chatapp.models.transactions import writing
from chatapp.runs import dispatch


def ask(conversation: Conversation, run: Run) -> None:
    """If the active run takes no further step, the message is answered in its turn all the same."""
    log.record(conversation, RunState(type="run_steering", run_id=run.id))
    dispatch.notify(conversation.id)


def take(attempt: Attempt) -> list[MessageRecord]:
    """Make each such message part of the attempt's run. Its own run has nothing left to do."""
    offered = Run.objects.unfinished().filter(
        conversation=attempt.conversation_id, steering=True, status=Run.Status.QUEUED
    )
    taken: list[MessageRecord] = []
    if not offered.exists():
        return taken
    with suppress(NotFound), writing():
        conversation = log.lock(attempt.conversation_id)
        if not Run.objects.unfinished().filter(pk=attempt.run_id, attempt=attempt.number).exists():
            return taken
        for run in offered.select_related("question").order_by("seq"):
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
