"""Has the model that gave a conversation's first answer write its title, once the conversation is at rest."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.db import Error as DatabaseFailure
from django.db.models import QuerySet
from django.db.models.functions import Left
from django.utils import timezone

from chatapp.agents import chat_models
from chatapp.budgets.metering import Call, Metered
from chatapp.conversations import actions
from chatapp.core.errors import ChatError, NotFound
from chatapp.engine import Model, titles
from chatapp.engine.redaction import Sweep
from chatapp.events import log
from chatapp.models import Conversation, Run, ShieldHit
from chatapp.models.prepared import prepared
from chatapp.models.transactions import borrow, writing
from chatapp.providers.builtin import BuiltinModel
from chatapp.runs import claims
from chatapp.runs.screening import Screen

logger = logging.getLogger(__name__)

POLL_SECONDS = 1.0
AT_ONCE = 8
AT_REST = timedelta(seconds=1)


@dataclass(frozen=True)
class _Task:
    question: str
    answer: str
    model: Model | None
    """None for the built-in one."""
    call: Call
    screen: Screen


async def run(builtin: BuiltinModel) -> None:
    under_way: dict[UUID, asyncio.Task[None]] = {}
    async with asyncio.TaskGroup() as group:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            under_way = {id: task for id, task in under_way.items() if not task.done()}
            try:
                due = await borrow(_oldest_due, list(under_way))
            except Exception as error:
                logger.warning("Titles cannot be written: %s", error)
                continue
            under_way |= {id: group.create_task(_give_title(id, builtin)) for id in due}


async def _give_title(conversation_id: UUID, builtin: BuiltinModel) -> None:
    try:
        if task := await borrow(_take, conversation_id):
            title = None
            try:
                title = await _write(task, builtin)
            except asyncio.CancelledError:
                await borrow(_give_back, conversation_id)
                raise
            except ChatError as error:
                logger.info("Conversation %s keeps its first words as its title: %s", conversation_id, error)
            await borrow(_settle, conversation_id, title)
    except Exception:
        logger.exception("Conversation %s could not be given a title", conversation_id)


async def _write(task: _Task, builtin: BuiltinModel) -> str | None:
    # The question may have been stored for another agent, or before this one had a shield.
    question, answer = await borrow(task.screen.swept, "history", [task.question, task.answer], Sweep.json)
    if task.model:
        return await titles.write(Metered(task.call, task.model), question, answer)
    if builtin.status.state in ("idle", "failed"):  # A title is no reason to load a model.
        return None
    model = Metered(task.call, await builtin.when_idle())
    return await titles.write(model, question, answer, small=True)


def _due(at_rest_since: datetime) -> QuerySet[Conversation]:
    return Conversation.objects.filter(title_due=True, running=False, updated_at__lte=at_rest_since)


def _oldest_due(under_way: list[UUID]) -> list[UUID]:
    return _oldest(timezone.now() - AT_REST, under_way)[: AT_ONCE - len(under_way)]


@prepared
def _oldest(at_rest_since: datetime, under_way: list[UUID]) -> QuerySet[Conversation, UUID]:
    due = _due(at_rest_since).exclude(pk__in=under_way).order_by("updated_at")
    return due.values_list("pk", flat=True)[:AT_ONCE]


def _take(conversation_id: UUID) -> _Task | None:
    """Only one process gets it. If that one dies, the next answer makes the title due again."""
    with writing():
        if not _due(timezone.now() - AT_REST).filter(pk=conversation_id).update(title_due=False):
            return None
        conversation = log.lock(conversation_id)
    answered = conversation.runs.filter(parent=None, status="completed").select_related("agent", "user")
    if not conversation.title_is_provisional or (run := answered.order_by("seq").first()) is None:
        return None
    if _was_turned_away(run):
        _settle(conversation_id, None)
        return None
    beginning = Left("content", 4 * titles.QUESTION_CHARS)
    question = conversation.messages.filter(pk=run.question_id).values_list(beginning, flat=True).first()
    answer = run.messages.filter(role="assistant").order_by("seq").values_list(beginning, flat=True).last()
    model_id = run.model_id or (run.agent.model_id if run.agent else None)
    model = chat_models.resolve(conversation.tenant_id, model_id)
    call = Call(
        payer=claims.payer_of(conversation, run),
        row=model,
        purpose="title",
        conversation_id=conversation_id,
        run_id=run.id,
        agent_name=run.agent_name,
    )
    question = (question or "").strip() or conversation.title
    return _Task(question, answer or "", chat_models.adapter(model), call, Screen(run.agent))


def _give_back(conversation_id: UUID) -> None:
    """For a process that is stopping."""
    with suppress(DatabaseFailure), writing():
        Conversation.objects.filter(pk=conversation_id, title_is_provisional=True).update(title_due=True)


def _was_turned_away(run: Run) -> bool:
    hits = ShieldHit.objects.filter(conversation=run.conversation_id, rule="topic", failed=False)
    return hits.filter(agent_name=run.agent_name, created_at__lte=run.finished_at).exists()


def _settle(conversation_id: UUID, title: str | None) -> None:
    """A rename takes the same lock, and ends the provisional state. So the user's title always wins."""
    with suppress(NotFound), writing():
        conversation = log.lock(conversation_id)
        Conversation.objects.filter(pk=conversation_id).update(title_is_provisional=False, title_due=False)
        if title and conversation.title_is_provisional:
            actions.save(conversation, actions.apply(conversation, actions.Changes(title=title)))
