"""Cases, conversations and evaluations for tests."""

import asyncio

from chatapp.conversations import actions as conversations
from chatapp.evaluation import actions, results
from chatapp.models import Evaluation
from chatapp.models.transactions import borrow, writing
from chatapp.runs.supplied import history


def add_case(case_set, question, *checks, **more):
    checks = [{"kind": kind, "value": value} for kind, value in checks or [("contains", "ok")]]
    return case_set.cases.create(
        tenant=case_set.tenant, name=question, question=question, checks=checks, **more
    )


def talk(user, *said):
    """A conversation and its messages. Plain texts alternate between the user and the assistant."""
    kinds = (history.Asked, history.Replied)
    rows = history.rows(
        [kinds[at % 2](each) if isinstance(each, str) else each for at, each in enumerate(said)]
    )
    with writing():
        history.store(conversation := conversations.create(user, conversations.Changes()), rows)
    return conversation, rows


async def until(condition):
    async with asyncio.timeout(30):
        while not await borrow(condition):  # noqa: ASYNC110
            await asyncio.sleep(0.01)


async def ended(evaluation):
    """Its results, by their cases' names."""
    await until(Evaluation.objects.filter(pk=evaluation.pk).exclude(status="running").exists)
    return await borrow(
        lambda: {each.result.case.name: each for each in results.shown(list(results.of(evaluation)))}
    )


async def evaluated(case_set, agent=None):
    return await ended(await borrow(actions.start, case_set, agent, None))


def statuses(shown):
    return {name: each.result.status for name, each in shown.items()}


def judges(body):
    return "You judge whether" in str(body["messages"][0]["content"])
