"""Taking a conversation's next run, or one whose process died, with all that is needed to work on it."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import QuerySet

from chatapp import engine
from chatapp.agents import chat_models, defaults
from chatapp.budgets import standing
from chatapp.budgets.payers import Payer
from chatapp.conversations import sessions
from chatapp.core.errors import NotFound
from chatapp.engine.job import Progress
from chatapp.engine.messages import Summary
from chatapp.engine.wishes import Wishes
from chatapp.events import log, statements
from chatapp.events.journal import Attempt
from chatapp.events.records import MessageRecord, Origin, RunError, attachments_of, origin_of, usage_of
from chatapp.events.types import MessageComplete, RunNotice, RunStarted, RunState
from chatapp.knowledge.attachments.reading import Attached
from chatapp.models import Agent, ChatModel, Conversation, Message, Run, Session
from chatapp.models.prepared import prepared
from chatapp.models.transactions import writing
from chatapp.runs import approvals, ending, leases, wishes
from chatapp.runs.sources import TurnSources
from chatapp.telemetry import attempts

MOST_CRASHES = 3
UNLIMITED_SECONDS = 2.0
"""A new budget reaches the runs that are under way after this long."""


@dataclass(frozen=True, kw_only=True)
class Claim:
    attempt: Attempt
    about: attempts.About
    origin: Origin
    context: engine.RunContext
    payer: Payer
    encrypted_mcp_headers: str
    agent: Agent
    model: ChatModel
    model_was_chosen: bool
    instructions: str
    """The user's standing ones, then the conversation's own."""
    no_tools: bool
    wishes: Wishes
    summary: Summary
    earlier: list[engine.Message]
    progress: Progress
    """What earlier attempts at this run have stored."""
    attached: Attached
    sources: TurnSources
    verdicts: approvals.Verdicts
    others_wait: bool


def take(conversation_id: UUID) -> Claim | None:
    """None if nothing is left to do, or if another process is doing it."""
    with suppress(NotFound), writing():
        conversation = log.lock(conversation_id)
        runs = _next_two(conversation_id)
        if runs and _can_go_on(conversation, runs[0]):
            return _begin_attempt(conversation, runs[0], others_wait=len(runs) > 1)
    return None


@prepared
def _next_two(conversation_id: UUID) -> QuerySet[Run]:
    unfinished = Run.objects.unfinished().filter(conversation=conversation_id)
    return unfinished.select_related("agent", "user__tenant").order_by("seq")[:2]


def fail(attempt: Attempt, error: RunError) -> None:
    with suppress(NotFound), writing():
        conversation = log.lock(attempt.conversation_id)
        if run := Run.objects.unfinished().filter(pk=attempt.run_id, attempt=attempt.number).first():
            ending.end(conversation, run, error)


def payer_of(conversation: Conversation, run: Run) -> Payer:
    return Payer(
        tenant_id=conversation.tenant_id,
        user_id=run.user_id,
        token_id=run.token_id,
        is_guest=run.user.is_guest,
        is_eval=conversation.is_eval,
    )


def _can_go_on(conversation: Conversation, run: Run) -> bool:
    match run.status:
        case Run.Status.QUEUED:
            return True
        case Run.Status.WAITING:
            return conversation.approvals.unheeded().exists()
    return not leases.is_held(run) and not leases.reprieve(run) and _recover(conversation, run)


def _recover(conversation: Conversation, run: Run) -> bool:
    """Clear up after the last attempt. Returns whether the run may have another."""
    if run.lease_expires_at is not None:
        run.crashes += 1
        run.save(update_fields=["crashes"])
    if run.crashes >= MOST_CRASHES:
        message = f"The server stopped unexpectedly {MOST_CRASHES} times while it was writing this answer."
        ending.end(conversation, run, RunError("crashed", message))
        return False
    ending.interrupt(conversation, run)
    return True


def _begin_attempt(conversation: Conversation, run: Run, *, others_wait: bool) -> Claim:
    agent = run.agent or defaults.assistant(conversation.tenant_id)
    model = chat_models.resolve(conversation.tenant_id, run.model_id or agent.model_id)
    session = run.session or sessions.find_or_open(conversation, agent)
    head_id = _announce(conversation, run, agent, model)
    statements.update(
        Run,
        run.id,
        status=Run.Status.RUNNING,
        attempt=run.attempt + 1,
        lease_expires_at=leases.next_expiry(),
        session=session.pk,
        source=run.source,
        agent_name=run.agent_name or agent.name,
        agent_version=run.agent_version or agent.version or None,
        model_name=run.model_name or model.name,
        started_at=run.started_at,
    )
    earlier: list[engine.Message] = []
    progress = Progress(run.id, usage=usage_of(run))
    for row in (rows := sessions.history(session, head_id, chat_models.context_tokens(model))):
        if row.run_id == run.id and row.id != run.question_id:
            progress.messages[row.id] = sessions.for_engine(row)
        else:
            earlier.append(sessions.for_engine(row))
    if resumed := bool(progress.messages):
        _add_members(run, progress)
    decided = approvals.unheeded(conversation.id) if resumed else {}
    payer = payer_of(conversation, run)
    budgets = standing.of(payer)
    return Claim(
        attempt=Attempt(conversation.id, run.id, run.attempt + 1),
        about=_about(run, agent, model),
        origin=origin_of(run),
        context=_context(conversation, run, session, standing.tokens_left(budgets, model)),
        payer=replace(
            payer, root_run_id=run.id, unlimited_until=0 if budgets else time.monotonic() + UNLIMITED_SECONDS
        ),
        encrypted_mcp_headers=run.encrypted_mcp_headers,
        agent=agent,
        model=model,
        model_was_chosen=run.model_id is not None,
        instructions=_instructions(run) if agent.user_instructions else "",
        no_tools=run.no_tools,
        wishes=wishes.load(run.wishes),
        summary=sessions.summary_of(session),
        earlier=earlier,
        progress=progress,
        attached={row.id: attachments_of(row) for row in rows if row.attachments},
        sources=TurnSources.load(conversation, run.question_id),
        verdicts=approvals.Verdicts(conversation.always_approved, decided),
        others_wait=others_wait,
    )


def _announce(conversation: Conversation, run: Run, agent: Agent, model: ChatModel) -> UUID | None:
    """Returns the end of the branch, where a question that waited has now taken its place."""
    if run.notice and run.status != Run.Status.RUNNING:  # It has waited for a worker.
        log.record(conversation, RunNotice(**origin_of(run)))
    head_id = conversation.head_id
    if run.status == Run.Status.WAITING:
        log.record(conversation, RunState(**origin_of(run), type="run_resumed"))
    elif run.status == Run.Status.QUEUED:
        if head_id != run.question_id and run.question.status == "queued":
            placed = replace(MessageRecord.of(run.question), status="complete", previous_id=head_id)
            log.record(conversation, MessageComplete(run_id=run.id, message=placed))
            head_id = placed.id
        run.source = "agent" if agent.kind == Agent.Kind.SINGLE else "team_leader"
        log.record(conversation, started := RunStarted(**origin_of(run), agent=agent.name, model=model.name))
        run.started_at = started.started_at
    return head_id


def _about(run: Run, agent: Agent, model: ChatModel) -> attempts.About:
    """`run` is as it was before this attempt."""
    cause: attempts.Cause | None = "decision" if run.status == Run.Status.WAITING else None
    if run.status == Run.Status.RUNNING:
        cause = "crash" if run.lease_expires_at else "handover"
    return attempts.About(
        run_id=run.id,
        conversation_id=run.conversation_id,
        attempt=run.attempt + 1,
        agent=agent.name,
        model=model.name,
        asked_at=run.created_at,
        resumed_after=cause,
    )


def _instructions(run: Run) -> str:
    return "\n\n".join(filter(str.strip, [run.user.instructions, run.instructions]))


def _add_members(root: Run, progress: Progress) -> None:
    """A finished member is not needed: its result is in the call that asked."""
    by_run: dict[UUID | None, Progress] = {root.id: progress}
    for run in root.descendants.filter(finished_seq=None).order_by("seq"):
        by_run[run.id] = Progress(run.id, usage=usage_of(run))
        by_run[run.parent_id].members[run.question_id] = by_run[run.id]
    for row in Message.objects.filter(run__in=by_run.keys() - {root.id}).order_by("seq"):
        by_run[row.run_id].messages[row.id] = sessions.for_engine(row)


def _context(conversation: Conversation, run: Run, session: Session, left: int | None) -> engine.RunContext:
    """From what the door stored of the caller, so it is the same in whichever process the run goes on."""
    return engine.RunContext(
        user_id=run.user_id,
        user=run.user.external_id or run.user.username,
        time_zone=run.user.time_zone,
        tenant_id=conversation.tenant_id,
        tenant=run.user.tenant.slug,
        conversation_id=conversation.id,
        session_id=session.id,
        remaining_budget=left,
        is_eval=conversation.is_eval,
    )
