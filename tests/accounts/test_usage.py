from datetime import datetime, time, timedelta
from uuid import uuid4
from zoneinfo import ZoneInfo

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from chatapp.accounts import preferences, usage
from chatapp.accounts.usage import Spent
from chatapp.models import ModelCall
from tests.runs.cast import Cast, ask
from tests.support.api import Api


def called(user, model, tokens, run=None, **fields):
    """Returns the run's id."""
    counts = {"input_tokens": tokens, "output_tokens": tokens // 10, "root_run_id": run or uuid4()}
    call = ModelCall.objects.create(tenant=user.tenant, user=user, model_name=model, **counts | fields)
    return call.root_run_id


async def test_a_team_costs_what_its_run_reported(api, socket, model):
    cast = Cast(api.user.tenant, model)
    await cast.add("ada")
    await cast.add("deputy", [ask("ada")], members=["ada"])
    await cast.add("lead", [ask("deputy")], members=["deputy"])
    root, *members = (await api.snapshot(await socket.ask("Go.", agent="lead")))["runs"]
    [row] = (await api.acall("GET", "account/usage")).json()["items"]
    assert (len(members), row["runs"], row["model"]) == (2, 1, root["model"])
    assert row["input_tokens"] == root["usage"]["input_tokens"] > 0


def test_each_token_counts_once_under_the_model_that_spent_it(owner):
    team = called(owner, "large", 300)
    called(owner, "medium", 200, team)
    called(owner, "small", 100, team, estimated=True)
    called(owner, "large", 400, team)
    called(owner, "small", 30, called(owner, "down", 0, error_code="unavailable"))
    called(owner, "small", 20, root_run_id=None, purpose="title")
    assert usage.report(owner).by_model() == [
        ("large", Spent(1, 700, 70)),
        ("medium", Spent(0, 200, 20)),
        ("small", Spent(1, 150, 15, estimated=True)),
    ]


def test_a_day_is_the_users_own(owner):
    preferences.update(owner, time_zone="Asia/Tokyo")
    zone = ZoneInfo("Asia/Tokyo")
    today = timezone.localdate(timezone=zone)
    midnight = datetime.combine(today, time.min, zone)
    run = called(owner, "m", 200, started_at=midnight - timedelta(seconds=1))
    called(owner, "m", 100, run, started_at=midnight)
    yesterday, since = (today - timedelta(1), Spent(0, 200, 20)), (today, Spent(1, 100, 10))
    assert usage.report(owner, 2).by_day() == [yesterday, since]
    assert usage.report(owner, 1).by_day() == [since]


def test_the_page_shows_ones_own_in_a_constant_number_of_queries(client, owner, teammate, outsider):
    client.force_login(owner)
    with CaptureQueriesContext(connection) as idle:
        assert "No agent has answered" in client.get("/account/usage/?days=x").text
    expected = len(idle)
    for day in range(20):
        called(owner, f"<m{day}>", 1000, started_at=timezone.now() - timedelta(day))
    for other in (teammate, outsider):
        called(other, "theirs", 1000)
    with CaptureQueriesContext(connection) as busy:
        page = client.get("/account/usage/").text
    assert (len(busy), "20,000" in page, "theirs" in page, "<m1>" in page) == (expected, True, False, False)


@pytest.mark.parametrize("days", ["0", "367", "x"])
def test_the_period_is_bounded(owner, days):
    assert Api(owner).call("GET", f"account/usage?days={days}").json()["error"]["message"].startswith("days")


async def test_an_evaluation_and_its_members_are_left_out_but_keep_what_they_spent(api, served):
    cast = Cast(api.user.tenant, served)
    await cast.add("ada")
    await cast.add("lead", [ask("ada")], members=["ada"])
    async with api.socket(X_Is_Eval="true") as socket:
        runs = (await api.snapshot(await socket.ask("Go.", agent="lead")))["runs"]
    assert [run["usage"]["input_tokens"] > 0 for run in runs] == [True, True]
    assert (await api.acall("GET", "account/usage")).json()["items"] == []
