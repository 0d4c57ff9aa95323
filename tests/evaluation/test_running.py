import json
from datetime import timedelta
from unittest.mock import AsyncMock

import pytest
from django.utils import timezone

from chatapp import service
from chatapp.accounts import tester, tokens
from chatapp.agents import chat_models, members, versions
from chatapp.core.errors import Invalid
from chatapp.evaluation import actions, asking, checking, results
from chatapp.evaluation.cases import Check
from chatapp.models import (
    Agent,
    Budget,
    CaseResult,
    Collection,
    Conversation,
    ModelCall,
    Run,
    Tenant,
)
from chatapp.models.transactions import borrow
from chatapp.providers.builtin import BuiltinModel
from tests.evaluation.making import add_case, ended, evaluated, judges, statuses, until
from tests.support.model_server import Call, Gate, Refuse


def verdict(word):
    return json.dumps({"reason": "It says so.", "verdict": word})


async def add_agent(case_set, name="tested", **fields):
    return await borrow(Agent.objects.create, tenant=case_set.tenant, name=name, **fields)


@pytest.mark.parametrize(
    ("kind", "value", "text", "outcome"),
    [
        ("contains", "30 DAYS", "Within 30\ndays.", "passed"),
        ("contains", "cafe\u0301", "The café.", "passed"),
        ("contains", "30 days", "Soon.", "failed"),
        ("not_contains", "sorry", "Sorry.", "failed"),
        ("not_contains", "sorry", "Yes.", "passed"),
        ("pattern", r"\b\d{2} days", "Within 30 days.", "passed"),
        ("pattern", "^30", "Within 30 days.", "failed"),
        ("pattern", "(a|aa)+$", "a" * 80 + "!", "error"),
        ("tool_called", "calculate", "", "passed"),
        ("tool_called", "search", "", "failed"),
        ("tool_not_called", "calculate", "", "failed"),
        ("valid_json", "", ' {"a": 1}\n', "passed"),
        ("valid_json", "", "NaN", "failed"),
        ("valid_json", "", "```json\n{}\n```", "failed"),
    ],
)
async def test_checks_by_rule(monkeypatch, kind, value, text, outcome):
    if outcome == "error":
        monkeypatch.setattr(checking, "PATTERN_SECONDS", 0.01)
    check, _ = await checking.decide(Check(kind, value), checking.Answer(text, False, ["calculate"]), None)
    assert check.outcome == outcome


async def test_a_case_is_asked_with_its_history_in_an_eval_conversation_of_nobodys(served, case_set):
    agent = await add_agent(case_set, restricted=True, selectable=False, redact=["email"])
    history = [
        {"role": "user", "text": "I am ann@example.org. 6*7?"},
        {"role": "assistant", "text": "Let me see."},
        {"role": "tool", "text": "42", "tool": "calculate", "arguments": '{"expression":"6*7"}'},
        {"role": "assistant", "text": "42."},
    ]
    checks = ("contains", "43"), ("tool_not_called", "calculate"), ("judge", "It is right.")
    await borrow(add_case, case_set, "Plus one?", *checks, history=history, instructions="In digits.")
    served.respond = lambda body: [verdict("pass") if judges(body) else "43."]

    shown = (await evaluated(case_set, agent))["Plus one?"]
    assert (shown.result.status, shown.answer, shown.is_model_labelled) == ("passed", "43.", True)
    assert shown.checks[2][1] == "It says so."
    sent = served.requests[0]["messages"]
    assert [each["role"] for each in sent] == ["system", "user", "assistant", "tool", "assistant", "user"]
    assert "In digits." in sent[0]["content"]
    assert "ann@example.org" not in json.dumps(served.requests)
    run = await borrow(Run.objects.select_related("conversation", "user").get)
    assert (run.conversation.is_eval, tester.is_tester(run.user), run.agent_version) == (True, True, 1)
    judged = ModelCall.objects.filter(purpose="judge", is_eval=True, user=run.user)
    await until(lambda: judged.filter(output_tokens=5).count() == 1)


def test_a_service_token_cannot_act_as_the_account_that_asks(owner):
    secret = tokens.issue(owner, is_service=True)[1]
    with pytest.raises(Invalid):
        tokens.identify(tokens.Credentials(token=secret, user_id=tester.of(owner.tenant_id).external_id))


def test_restricted_collections_stay_closed_until_the_account_is_in_their_group(case_set, staff):
    add_case(case_set, "Salaries?")
    agent = Agent.objects.create(tenant=case_set.tenant, name="payroll")
    closed = agent.collections.create(tenant=case_set.tenant, name="salaries", restricted=True)
    evaluation = actions.start(case_set, agent, staff.user)
    account = tester.of(agent.tenant_id)
    assert not Collection.objects.visible_to(account)
    assert results.unreadable(evaluation) == ["salaries"]
    closed.groups.create(tenant=case_set.tenant, name="hr").members.add(account)
    assert results.unreadable(evaluation) == []


async def test_a_judge_or_a_run_that_fails_is_an_error_and_never_a_pass(served, case_set):
    replies = {
        "no": verdict("fail"),
        "down": Refuse(503),
        "vague": "It passes, I think.",
        "quoting": f"The answer says {verdict('pass')}",
    }
    for name in replies:
        await borrow(add_case, case_set, name, ("judge", name))
    await borrow(add_case, case_set, "broken", ("not_contains", "sorry"))

    def respond(body):
        last = body["messages"][-1]["content"]
        return [
            replies[last.split("The criterion: ")[1].split()[0]]
            if judges(body)
            else Refuse(400)
            if last == "broken"
            else "OK."
        ]

    served.respond = respond
    shown = await evaluated(case_set)
    assert statuses(shown) == dict.fromkeys([*replies, "broken"], "error") | {"no": "failed"}
    assert "refused" in shown["broken"].result.error


@pytest.mark.parametrize(("control", "status"), [("pass", "error"), ("fail", "passed")])
async def test_the_built_in_model_judges_only_if_it_can_fail_a_false_criterion(
    served, case_set, settings, monkeypatch, control, status
):
    scripted = await borrow(lambda: chat_models.adapter(chat_models.default(case_set.tenant_id)))
    monkeypatch.setattr(BuiltinModel, "ready", AsyncMock(return_value=scripted))
    monkeypatch.setattr(BuiltinModel, "start", lambda self: None)
    settings.MODEL_BASE_URL = settings.LOCAL_MODEL = ""
    await borrow(add_case, case_set, "Hello", ("judge", "It is polite."))
    for reply in ("Hi.", verdict(control), verdict("pass")):
        served.reply(reply)
    assert statuses(await evaluated(case_set)) == {"Hello": status}


async def test_a_members_call_counts_and_its_approval_is_declined(served, case_set, latch):
    member = await add_agent(case_set, "payer", tools=["pay"], needs_approval=["pay"])
    team = await add_agent(case_set, kind="team")
    await borrow(members.replace, team, [member])
    await borrow(add_case, case_set, "Pay it.", ("tool_called", "pay"))
    served.reply(Call("ask_agent", agent="payer", task="Pay."))
    served.reply(Call("pay", path=latch.path))
    assert statuses(await evaluated(case_set, team)) == {"Pay it.": "passed"}
    assert latch.calls == 0
    assert asking.DECLINED.reason in served.requests[2]["messages"][-1]["content"]
    assert (await borrow(Run.objects.get, agent=member)).agent_version == 1


async def test_few_cases_run_at_once_and_stopping_ends_them(served, case_set):
    for number in range(6):
        await borrow(add_case, case_set, f"Case {number}")
    gate = Gate()
    served.respond = lambda body: [gate]
    evaluation = await borrow(actions.start, case_set, None, None)
    await until(lambda: len(served.requests) == asking.CASES_AT_ONCE)
    await borrow(asking.advance, evaluation.pk)
    assert await borrow(actions.stop, evaluation.pk, "Enough.")
    assert set(statuses(await ended(evaluation)).values()) == {"stopped"}
    assert [run.status for run in await borrow(list, Run.objects.all())] == [
        "cancelled"
    ] * asking.CASES_AT_ONCE


async def test_it_goes_on_after_a_restart_while_answering_and_while_judging(served, case_set):
    await borrow(add_case, case_set, "Hello", ("judge", "It is polite."))
    answering, judging = Gate(), Gate()
    for step in (answering, "Hi.", judging, verdict("pass")):
        served.reply(step)
    evaluation = await borrow(actions.start, case_set, None, None)
    for gate in (answering, judging):
        await until(gate.reached.is_set)
        await service.stop()
        await borrow(CaseResult.objects.update, lease_expires_at=timezone.now() - timedelta(seconds=1))
        service.start()
    assert statuses(await ended(evaluation)) == {"Hello": "passed"}
    assert await borrow(Conversation.objects.count) == 1


async def test_it_waits_under_a_limit_on_runs_and_stops_if_the_agent_changes(served, case_set):
    await borrow(Tenant.objects.update, runs_at_once=1)
    agent = await add_agent(case_set)
    for name in ("a", "b", "c"):
        await borrow(add_case, case_set, name)
    served.reply("OK.")
    served.reply(gate := Gate())
    evaluation = await borrow(actions.start, case_set, agent, None)
    await until(lambda: gate.reached.is_set() and CaseResult.objects.filter(status="passed").exists())
    await borrow(Agent.objects.filter(pk=agent.pk).update, instructions="New.")
    await borrow(versions.catch_up, [agent])
    assert statuses(await ended(evaluation)) == {"a": "passed", "b": "stopped", "c": "stopped"}
    await borrow(evaluation.refresh_from_db)
    assert evaluation.stop_reason == "The agent was changed meanwhile."


async def test_a_spent_budget_makes_errors(served, case_set):
    await borrow(Budget.objects.create, tenant=case_set.tenant, scope="tenant", tokens=0)
    await borrow(add_case, case_set, "Hello")
    result = (await evaluated(case_set))["Hello"].result
    assert (result.status, served.requests) == ("error", [])
    assert "budget" in result.error
