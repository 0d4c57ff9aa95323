"""From an answer to a result. Checking holds a lease, so that another process goes on if this one dies."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from chatapp.agents import chat_models
from chatapp.budgets import metering
from chatapp.core.errors import ChatError, NotFound, Unavailable
from chatapp.evaluation import cases, checking
from chatapp.evaluation.cases import Turn
from chatapp.evaluation.judging import Judge
from chatapp.models import CaseResult, Message, Run
from chatapp.models.evaluation import Remarks
from chatapp.models.transactions import borrow, writing
from chatapp.providers.builtin import BuiltinModel
from chatapp.runs import leases, outcomes

MOST_ATTEMPTS = 3


@dataclass(frozen=True)
class Attempt:
    result_id: int
    number: int

    @property
    def row(self) -> QuerySet[CaseResult]:
        """Empty once the result is stopped, deleted, or another attempt's."""
        return CaseResult.objects.filter(pk=self.result_id, attempt=self.number, status="checking")


@dataclass(frozen=True)
class _Paper:
    checks: list[cases.Check]
    answer: checking.Answer
    earlier: list[Turn]
    call: metering.Call


def take(evaluation_id: int) -> list[Attempt]:
    """At each result whose run has ended, or whose last attempt is gone."""
    busy = Run.objects.filter(pk=OuterRef("run_id"), finished_seq=None, conversation__deleted_at=None)
    due = CaseResult.objects.filter(
        Q(~Exists(busy), status="answering") | Q(status="checking", lease_expires_at__lte=timezone.now()),
        evaluation=evaluation_id,
    )
    taken = []
    for key, number in list(due.values_list("pk", "attempt")):
        with writing():
            if due.filter(pk=key, attempt=number).update(
                status="checking", attempt=number + 1, lease_expires_at=leases.next_expiry()
            ):
                taken.append(Attempt(key, number + 1))
    return taken


def renew(attempts: Collection[Attempt]) -> list[Attempt]:
    """Returns those that no longer have the right to go on."""
    with writing():
        return [each for each in attempts if not each.row.update(lease_expires_at=leases.next_expiry())]


async def mark(attempt: Attempt, builtin: BuiltinModel) -> None:
    try:
        paper = await borrow(_read, attempt)
    except ChatError as error:
        await borrow(_write, attempt, status="error", error=error.message)
        return
    judge = Judge(paper.call, builtin, paper.earlier, paper.answer.text)
    decided = [await checking.decide(check, paper.answer, judge) for check in paper.checks]
    await borrow(_settle, attempt, [check for check, _ in decided], [reason for _, reason in decided])


def _read(attempt: Attempt) -> _Paper:
    """Raises a `ChatError` if there is no answer to check."""
    if attempt.number > MOST_ATTEMPTS:
        raise Unavailable(f"Checking the answer was broken off {MOST_ATTEMPTS} times.")
    result = attempt.row.select_related("evaluation__case_set").first()
    run = Run.objects.filter(pk__in=attempt.row.values("run_id"), conversation__deleted_at=None).first()
    if not (result and run):
        raise NotFound("Its conversation was deleted before the answer was checked.")
    turn, evaluation = outcomes.take(run.id).turn, result.evaluation
    took = run.finished_at - run.started_at if run.finished_at and run.started_at else None
    _write(
        attempt,
        answer_id=turn.answer_id,
        model_name=turn.model or "",
        tokens=run.input_tokens + run.output_tokens,
        duration_ms=None if took is None else max(0, round(took.total_seconds() * 1000)),
    )
    if run.status != Run.Status.COMPLETED:
        raise ChatError(run.error_message or "The run was stopped.")
    if (run.agent_version, run.agent_id) != (evaluation.agent_version, evaluation.agent_id):
        raise ChatError("The agent was changed before it answered.")
    # From the conversation and not from the case, so that the judge sees nothing that a shield removed.
    messages = Message.objects.filter(conversation=run.conversation_id)
    earlier = messages.filter(seq__lte=run.question.seq).order_by("seq").values_list("role", "content")
    tools = messages.filter(role="tool", seq__gt=run.question.seq).values_list("tool_name", flat=True)
    call = metering.Call(
        payer=metering.Payer(tenant_id=evaluation.tenant_id, user_id=run.user_id, is_eval=True),
        row=chat_models.resolve(evaluation.tenant_id, evaluation.case_set.judge_id),
        purpose="judge",
        conversation_id=run.conversation_id,
        agent_name=evaluation.agent_name,
    )
    answer = checking.Answer(turn.answer, turn.output is not None, set(tools))
    return _Paper(cases.checks_in(result.checks), answer, [Turn(*each) for each in earlier], call)


def _settle(attempt: Attempt, checks: list[cases.Check], reasons: list[str]) -> None:
    """One check that fails decides the case, whatever the one that could not be made would have said."""
    found = {check.outcome for check in checks}
    status = "failed" if "failed" in found else "error" if "error" in found else "passed"
    with writing():
        if (result := attempt.row.select_for_update().first()) is None:
            return
        attempt.row.update(status=status, checks=cases.stored(checks))
        redacted = Message.objects.filter(conversation=result.conversation_id, redacted_at__isnull=False)
        if any(reasons) and result.conversation_id and not redacted.exists():
            Remarks.objects.create(conversation_id=result.conversation_id, reasons=reasons)


def _write(attempt: Attempt, **fields: Any) -> None:
    with writing():
        attempt.row.update(**fields)
