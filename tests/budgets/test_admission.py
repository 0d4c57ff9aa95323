from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F

from chatapp.budgets import admission
from chatapp.models import Conversation, Run, Tenant, User
from chatapp.models.budgets import Admission
from chatapp.runs import actions, claims
from tests.budgets.books import budget, spend
from tests.support.api import Api


def send(api, content="Hi.", to=None, headers=None, **fields):
    to = to or api.call("POST", "conversations", {}, **(headers or {})).json()["id"]
    return api.call("POST", f"conversations/{to}/messages", {"content": content, **fields}, **(headers or {}))


def code(response):
    return response.json()["error"]["code"] if response.status_code == 429 else response.status_code


def test_a_spent_budget_refuses_at_once_but_a_repeat_gets_its_receipt(api):
    first = send(api, client_id="one").json()
    budget(api.user, tokens=100), budget(api.user, tokens=100, per="month")
    spend(api.user, 100)
    refused = send(api)
    assert (code(refused), Run.objects.count()) == ("over_budget", 1)
    assert "budget is used up. It resets at" in refused.json()["error"]["message"]
    assert 0 < int(refused["Retry-After"]) <= 31 * 86_400
    assert send(api, to=first["conversation_id"], client_id="one").json() == first


def test_a_message_that_cannot_fit_is_refused_and_a_shorter_one_is_not(api):
    budget(api.user, tokens=2000)
    assert [code(send(api, text)) for text in ("x" * 7000, "Hi.")] == ["over_budget", 202]


def test_a_service_tokens_end_users_share_its_budget(owner, endpoint):
    service, personal = Api(owner, service=True), Api(owner)
    budget(owner, "token", token=service.stored_token, tokens=5000)
    receipt = send(service, headers={"X_User_Id": "ann"}).json()
    claim = claims.take(Conversation.objects.get(pk=receipt["conversation_id"]).pk)
    assert claim.context.remaining_budget == 5000
    spend(User.objects.get(external_id="ann"), 5000, token_id=claim.payer.token_id)
    assert (code(send(service, headers={"X_User_Id": "bob"})), code(send(personal))) == ("over_budget", 202)


def test_messages_a_minute_count_though_their_conversations_are_deleted(api, teammate):
    Tenant.objects.update(messages_per_minute=2)
    first = send(api, client_id="one").json()
    actions.delete_conversation(Conversation.objects.get(pk=send(api).json()["conversation_id"]).pk)
    refused = send(api)
    assert (code(refused), 0 < int(refused["Retry-After"]) <= 60) == ("rate_limited", True)
    assert send(api, to=first["conversation_id"], client_id="one").json() == first
    assert code(send(Api(teammate))) == 202
    Admission.objects.update(at=F("at") - timedelta(minutes=1))
    assert code(send(api)) == 202


def test_runs_at_once_counts_other_conversations_that_are_at_work(api):
    Tenant.objects.update(runs_at_once=1)
    first = send(api).json()
    assert (code(send(api)), code(send(api, to=first["conversation_id"]))) == ("rate_limited", 202)
    Run.objects.filter(pk=first["run_id"]).update(status="waiting")
    assert code(send(api)) == 202


@pytest.mark.parametrize("limit", ["runs_at_once", "messages_per_minute"])
def test_a_limit_holds_between_connections(transactional_db, api, limit):
    Tenant.objects.update(**{limit: 3})

    def attempt(_):
        try:
            return code(send(api))
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as threads:
        assert sorted(threads.map(attempt, range(12)), key=str) == [202] * 3 + ["rate_limited"] * 9


def test_a_tenant_without_limits_pays_one_query(owner, django_assert_num_queries):
    with django_assert_num_queries(1):
        admission.check(owner)
