"""Taking a conversation's next run, or one whose process died, with all that is needed to work on it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from uuid import UUID

from django.utils import timezone

from chatapp import engine
from chatapp.agents import chat_models, defaults
from chatapp.conversations import sessions
from chatapp.core.errors import NotFound
from chatapp.engine.model import Usage
from chatapp.events import log, statements
from chatapp.events.journal import Attempt
from chatapp.events.records import MessageRecord, RunError, usage_of
from chatapp.events.types import MessageComplete, RunNotice, RunStarted
from chatapp.models import Agent, ChatModel, Conversation, Run
from chatapp.models.transactions import writing
from chatapp.runs import ending, leases

MOST_CRASHES = 3


@dataclass(frozen=True, kw_only=True)
class Claim:
    attempt: Attempt
    agent: Agent
    model: ChatModel
    instructions: str
    """The conversation's own."""
    no_tools: bool
    earlier: list[engine.Message]
    done: list[engine.Message]
    """What earlier attempts at this run have stored."""
    usage: Usage
    others_wait: bool


def take(conversation_id: UUID) -> Claim | None:
    """None if nothing is left to do, or if another process is doing it."""
    with suppress(NotFound), writing():
        conversation = log.lock(conversation_id)
        unfinished = Run.objects.filter(conversation=conversation_id, finished_seq=None)
        runs = list(unfinished.select_related("agent").order_by("seq")[:2])
        if not runs or runs[0].status == Run.Status.WAITING or leases.is_held(runs[0]):
            return None
        if runs[0].status == Run.Status.QUEUED or _recover(conversation, runs[0]):
            return _begin_attempt(conversation, runs[0], others_wait=len(runs) > 1)
    return None


def fail(attempt: Attempt, error: RunError) -> None:
    with suppress(NotFound), writing():
        conversation = log.lock(attempt.conversation_id)
        if run := Run.objects.filter(pk=attempt.run_id, attempt=attempt.number, finished_seq=None).first():
            ending.end(conversation, run, error)


def _recover(conversation: Conversation, run: Run) -> bool:
    """Clear up after the last attempt. Returns whether the run may have another."""
    if run.lease_expires_at is not None:
        run.crashes += 1
        run.save(update_fields=["crashes"])
    if run.crashes >= MOST_CRASHES:
        message = f"The server stopped unexpectedly {MOST_CRASHES} times while it was writing this answer."
        ending.end(conversation, run, RunError("crashed", message))
        return False
    ending.close_text(conversation, run, "interrupted")
    if run.notice:
        log.record(conversation, RunNotice(run_id=run.id))
    return True


def _begin_attempt(conversation: Conversation, run: Run, *, others_wait: bool) -> Claim:
    agent = run.agent or defaults.assistant(conversation.tenant_id)
    model = chat_models.resolve(conversation.tenant_id, run.model_id or agent.model_id)
    session = run.session or sessions.find_or_open(conversation, agent)
    head_id = conversation.head_id
    if run.status == Run.Status.QUEUED:
        if head_id != run.question_id and run.question.status == "queued":
            placed = replace(MessageRecord.of(run.question), status="complete", previous_id=head_id)
            log.record(conversation, MessageComplete(run_id=run.id, message=placed))
            head_id = placed.id
        log.record(conversation, RunStarted(run_id=run.id, agent=agent.name, model=model.name))
    statements.update(
        Run,
        run.id,
        status=Run.Status.RUNNING,
        attempt=run.attempt + 1,
        lease_expires_at=leases.next_expiry(),
        session=session.pk,
        agent_name=run.agent_name or agent.name,
        model_name=run.model_name or model.name,
        started_at=run.started_at or timezone.now(),
    )
    earlier: list[engine.Message] = []
    done: list[engine.Message] = []
    for row in sessions.history(session, head_id, chat_models.context_tokens(model)):
        (done if row.run_id == run.id and row.role != "user" else earlier).append(sessions.for_engine(row))
    return Claim(
        attempt=Attempt(conversation.id, run.id, run.attempt + 1),
        agent=agent,
        model=model,
        instructions=conversation.instructions,
        no_tools=run.no_tools,
        earlier=earlier,
        done=done,
        usage=usage_of(run),
        others_wait=others_wait,
    )
