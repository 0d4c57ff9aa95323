"""Putting an evaluation's cases to its agent. Any process may take the next step, from what is stored."""

from contextlib import suppress
from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

from chatapp.accounts import tester
from chatapp.core.errors import ChatError, NotFound
from chatapp.engine import Decision
from chatapp.engine.wishes import NONE
from chatapp.evaluation import actions, cases
from chatapp.events import log
from chatapp.models import Approval, Case, CaseResult, Evaluation
from chatapp.models.transactions import writing
from chatapp.runs import approvals
from chatapp.runs.supplied import asking as supplied

CASES_AT_ONCE = 4
DECLINED = Decision(False, "This is a test, and nobody is there to approve.")


@dataclass(frozen=True)
class _Next:
    case: Case
    screened: supplied.Screened | ChatError


def advance(evaluation_id: int) -> None:
    """Ask as many cases as there is room for, or finish the evaluation if none is left."""
    _decline_approvals(evaluation_id)
    for _ in range(CASES_AT_ONCE):
        if not _has_room(evaluation_id):
            return
        ready = _screen_next(evaluation_id)
        with writing():
            running = Evaluation.objects.filter(pk=evaluation_id, status="running")
            evaluation = running.select_for_update(no_key=True).first()
            if not (evaluation and _ask_next(evaluation, ready)):
                return


def _decline_approvals(evaluation_id: int) -> None:
    answering = CaseResult.objects.filter(evaluation=evaluation_id, status="answering")
    waiting = Approval.objects.open().filter(conversation__in=answering.values("conversation"))
    for conversation_id in set(waiting.values_list("conversation", flat=True)):
        with suppress(NotFound), writing():
            for approval in approvals.open_in(conversation := log.lock(conversation_id)):
                approvals.resolve(conversation, approval, DECLINED)


def _has_room(evaluation_id: int) -> bool:
    under_way = CaseResult.objects.filter(evaluation=evaluation_id, status__in=CaseResult.UNDER_WAY)
    return under_way.count() < CASES_AT_ONCE


def _screen_next(evaluation_id: int) -> _Next | None:
    """Outside the transaction that asks it, where a slow pattern would hold up every writer."""
    pending = CaseResult.objects.filter(evaluation=evaluation_id, status="pending")
    result = pending.select_related("case", "evaluation__agent").order_by("pk").first()
    if result is None or (agent := result.evaluation.agent) is None:
        return None
    try:
        prompt = supplied.Prompt(
            history=cases.as_supplied(result.case),
            instructions=result.case.instructions if agent.user_instructions else None,
            agent=agent.name,
            model=None,
            wishes=NONE,
            is_eval=True,
        )
        return _Next(result.case, supplied.screened(tester.of(agent.tenant_id), prompt, prompt.history))
    except ChatError as error:
        return _Next(result.case, error)


def _ask_next(evaluation: Evaluation, ready: _Next | None) -> bool:
    """Whether it did."""
    if not _has_room(evaluation.pk):
        return False
    if (
        result := evaluation.results.filter(status="pending").select_for_update().order_by("pk").first()
    ) is None:
        if not evaluation.results.filter(status__in=CaseResult.UNDER_WAY).exists():
            evaluation.status, evaluation.finished_at = Evaluation.Status.FINISHED, timezone.now()
            evaluation.save(update_fields=["status", "finished_at"])
        return False
    agent = evaluation.agent
    if agent is None or agent.version != evaluation.agent_version:
        actions.stop(evaluation.pk, f"The agent was {'changed' if agent else 'deleted'} meanwhile.")
        return False
    if ready is None or ready.case.pk != result.case_id:  # Another process has asked that one.
        return False
    result.checks, result.case_digest = ready.case.checks, cases.digest(ready.case)
    try:
        if isinstance(ready.screened, ChatError):
            raise ready.screened
        with transaction.atomic():
            receipt = supplied.begin_screened(tester.of(agent.tenant_id), ready.screened).receipt
    except ChatError as error:
        if error.code == "rate_limited":
            return False
        result.status, result.error = CaseResult.Status.ERROR, error.message
    else:
        result.conversation_id, result.run_id = receipt.conversation_id, receipt.run_id
        result.status = CaseResult.Status.ANSWERING
    result.save()
    return True
