"""`/metrics`."""

import re
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import connection
from django.utils import timezone

from chatapp import service
from chatapp.api import metrics as page
from chatapp.models import Run
from chatapp.models.transactions import borrow
from chatapp.telemetry.instruments import MOST_NAMES, Names
from tests.runs.cast import ask, restart
from tests.support.api import over_asgi
from tests.support.model_server import Call, Gate, Refuse
from tests.support.sockets import bearer
from tests.telemetry.scraping import TOKEN, scrape

MARK = "typedbyauser"


async def test_without_a_token_set_they_are_off(served, api):
    for headers in {}, bearer(""), bearer(api.token):
        assert (await over_asgi("GET", "/metrics", headers=headers)).status_code == 404


async def test_only_their_own_token_opens_them(measured, served, api):
    for headers in {}, *map(bearer, ["", api.token, TOKEN[:-1], f"{TOKEN}x", "é"]), {"Authorization": TOKEN}:
        response = await over_asgi("GET", f"/metrics?token={TOKEN}", headers=headers)
        assert (response.status_code, response.json()["error"]["code"]) == (401, "unauthorized")
    assert (await over_asgi("POST", "/metrics", headers=bearer(TOKEN))).status_code == 405
    assert (await over_asgi("GET", "/api/v1/conversations", headers=bearer(TOKEN))).status_code == 401
    assert (await scrape())("ready") == 1


async def test_runs_calls_tools_and_tokens_are_counted(measured, socket, cast):
    await cast.add("ada", [Call("calculate", expression="6*7"), Call("calculate", expression="1/0")], ["42."])
    await cast.add("lead", [ask("ada")], ["It is 42."], [Refuse(400)], members=["ada"])
    await socket.ask("Go.", agent="lead")
    await socket.ask("Again.", agent="lead")
    await restart()

    read = await scrape()
    assert read("runs_finished_total", status="completed") == 1  # Not the member's.
    assert read("runs_finished_total", status="failed", error="model_error") == 1
    assert read("run_duration_seconds_count") == 2
    assert read("first_token_seconds_count") == 1
    assert read("model_calls_total", model="scripted", purpose="answer", outcome="completed") == 4
    assert read("model_calls_total", outcome="model_error") == 1
    assert (read("tokens_total", direction="input"), read("tokens_total", direction="output")) == (40, 20)
    assert [read("tool_calls_total", tool="calculate", outcome=o) for o in ("completed", "failed")] == [1, 1]
    assert read("tool_duration_seconds_count", tool="ask_agent") == 1
    assert read("commit_duration_seconds_count") == read("commit_batch_runs_count") > 0
    assert (read("runs_active"), read("sockets", door="api")) == (0, 1)
    assert (read("db_connections_max") is not None) == (connection.vendor == "postgresql")


async def test_unfinished_stopped_and_resumed_runs(measured, socket, cast):
    await cast.add("slow", ["So ", Gate()], ["Again ", Gate()])
    await cast.add("careful", [Call("calculate", expression="1")], needs_approval=["calculate"])
    waiting = await socket.send("Go.", agent="careful")
    asked = await socket.until("approval_requested")
    await socket.until("run_waiting")
    await socket.send("And then.", waiting)
    running = await socket.send("Go.", agent="slow")
    await socket.until_text("So")

    read = await scrape()
    assert [read("runs", status=status) for status in ("running", "waiting", "queued")] == [1, 1, 1]
    assert read("oldest_queued_run_seconds") == 0  # The follow-up waits for the user, not for us.

    await restart()
    await socket.until_text("Again")
    await socket.ok("cancel", run_id=running["run_id"])
    await socket.ok("approve", tool_execution_id=asked["tool_execution_id"], approved=True)
    await socket.finished(waiting)
    read = await scrape()
    assert [read("runs_resumed_total", cause=cause) for cause in ("crash", "handover", "decision")] == [
        0,
        1,
        1,
    ]
    assert read("runs_finished_total", status="cancelled") == 1


async def test_the_age_of_a_run_that_nobody_starts(measured, socket):
    await service.stop()
    await socket.send("Hello?")
    await borrow(Run.objects.update, created_at=timezone.now() - timedelta(hours=1))
    assert 3600 <= (await borrow(page._read_backlog)).oldest_queued_seconds < 4000


async def test_no_label_holds_what_a_user_or_a_model_wrote(measured, api, socket, model):
    model.reply(Call(MARK, text=MARK))
    await socket.ask(MARK)
    await api.request("GET", f"conversations?q={MARK}")
    await over_asgi("GET", f"/{MARK}/")
    await over_asgi(MARK.upper(), "/healthz")

    read = await scrape()
    assert MARK not in read.text.lower()
    assert read("tool_calls_total", tool="unknown", outcome="failed") == 1
    assert read("http_requests_total", door="api", method="GET", status="200") == 1
    assert read("http_requests_total", door="page", status="404") == 1
    assert read("http_requests_total", method="OTHER") == 1


def test_names_past_the_limit_share_one_label():
    label = Names()
    labels = [label(f"tool{number}") for number in range(MOST_NAMES + 50)]
    assert len(set(labels)) == MOST_NAMES + 1
    assert (label("tool0"), labels[-1]) == ("tool0", "other")


@pytest.mark.usefixtures("measured", "served")
async def test_the_manual_lists_every_metric_and_its_alerts_use_no_other():
    manual = (Path(__file__).parents[2] / "docs/operations.md").read_text()
    families = [family for family in (await scrape()).families if family.name.startswith("chatapp_")]
    names = {family.name + "_total" * (family.type == "counter") for family in families}
    assert [name for name in names if f"`{name.removeprefix('chatapp_')}`" not in manual] == []
    alerted = set(re.findall(r"(chatapp_\w+?)(?:_bucket)?\b", manual.partition("groups:")[2]))
    assert alerted - names == {"chatapp_workers"}  # Only a cluster has it.
