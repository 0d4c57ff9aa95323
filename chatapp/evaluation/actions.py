"""Starting, stopping and deleting evaluations. The caller has checked access."""

from collections.abc import Sequence
from contextlib import suppress

from django.db.models import QuerySet
from django.utils import timezone

from chatapp import audit
from chatapp.accounts import tester
from chatapp.agents import defaults, members, versions
from chatapp.core.errors import Invalid, NotFound, RateLimited
from chatapp.models import Agent, CaseResult, CaseSet, Evaluation, User
from chatapp.models.transactions import writing
from chatapp.runs import actions as runs
from chatapp.runs import case_copies

UNFINISHED = 20
"""Of one tenant."""


def _check_start(case_set: CaseSet, agent: Agent, case_ids: Sequence[int]) -> None:
    if agent.tenant_id != case_set.tenant_id:
        raise Invalid("The agent and the set belong to different tenants.")
    if not case_ids:
        raise Invalid(f"The set “{case_set}” has no cases yet.")
    if User.objects.filter(tenant=agent.tenant_id, external_id=tester.EXTERNAL_ID, is_active=False).exists():
        raise Invalid(f"Evaluations run as the user {tester.EXTERNAL_ID}, who is disabled.")
    if Evaluation.objects.filter(tenant=agent.tenant_id, status="running").count() >= UNFINISHED:
        raise RateLimited(f"{UNFINISHED} evaluations are unfinished already. Stop one, or wait.")


def start(
    case_set: CaseSet, agent: Agent | None, by: User | None, only: Sequence[int] | None = None
) -> Evaluation:
    """Of the set's cases, or `only` of those. With no agent, against the set's usual one."""
    with writing():
        agent = agent or case_set.agent or defaults.assistant(case_set.tenant_id)
        keys = list(case_set.cases.order_by("pk").values_list("pk", flat=True)) if only is None else only
        _check_start(case_set, agent, keys)
        tester.of(agent.tenant_id)
        _, *its_members = everyone = members.Rosters().reach([agent])
        versions.catch_up(everyone)
        evaluation = Evaluation.objects.create(
            tenant_id=agent.tenant_id,
            case_set=case_set,
            agent=agent,
            agent_name=agent.name,
            agent_version=agent.version,
            member_versions={member.name: member.version for member in its_members},
            started_by=by,
        )
        made = CaseResult.objects.bulk_create(CaseResult(evaluation=evaluation, case_id=key) for key in keys)
        audit.record(by, "evaluation.started", evaluation, set=case_set, agent=agent, cases=len(made))
    return evaluation


def stop(evaluation_id: int, reason: str) -> bool:
    """Whether it was still running. The results so far stay."""
    with writing():
        running = Evaluation.objects.filter(pk=evaluation_id, status="running")
        if not running.update(status="stopped", stop_reason=reason, finished_at=timezone.now()):
            return False
        results = CaseResult.objects.filter(evaluation=evaluation_id, status__in=CaseResult.OPEN)
        begun = list(results.exclude(conversation=None).order_by("conversation").values_list("conversation"))
        results.update(status="stopped")
        for (conversation_id,) in begun:
            with suppress(NotFound):
                runs.stop_all(conversation_id)
    return True


def delete(evaluations: QuerySet[Evaluation]) -> None:
    """With their conversations, whose copies of users' text could not be traced without them."""
    for key in list(evaluations.values_list("pk", flat=True)):
        case_copies.delete_results(CaseResult.objects.filter(evaluation=key))
        with writing():
            Evaluation.objects.filter(pk=key).delete()
