"""How long a run may take, and what its model may send."""

import json
import socket

from chatapp import models
from chatapp.core.limits import MEMO_CHARS
from chatapp.engine.model import End
from chatapp.engine.response import Response
from tests.limits.server import until
from tests.limits.table import case, trial, trials
from tests.runs.cast import ask, speaker
from tests.support.model_server import Call, Gate, Refuse

SUM = Call("calculate", expression="1")


def patient_model(door, url=None):
    """Of the tenant's own, so that its silence does not end a run first."""
    provider = models.Provider.objects.create(
        tenant=door.tenant,
        name="Patient",
        base_url=url or door.model.url,
        allow_private=True,
        silence_seconds=86_400,
    )
    return models.ChatModel.objects.create(provider=provider, name="patient")


@trial("a run's time, anew after a restart or an approval", "Agent.time_limit.default")
def test_a_runs_time(door, most):
    door.agent(model=patient_model(door))
    receipt, _ = door.held()
    door.server.skip(most - 300)
    assert door.ok("GET", f"runs/{receipt['run_id']}")["status"] == "running"
    door.server.skip(301)
    door.run_failed(turn := door.finish(receipt))
    assert turn["answer"] == "So"


@trial("a model's silence", "settings.MODEL_SILENCE_SECONDS")
def test_silence(door, most):
    receipt, _ = door.held()
    door.server.skip(most + 1)
    door.run_failed(turn := door.finish(receipt))
    assert turn["answer"] == "So"


@trial("connecting to a model", "core.http.CONNECT_SECONDS")
def test_connecting(door, most):
    """A listener whose queue is full neither takes nor refuses a connection."""
    with (
        socket.create_server(("127.0.0.1", 0), backlog=0) as full,
        socket.create_connection(full.getsockname()),
    ):
        door.agent(model=patient_model(door, f"http://127.0.0.1:{full.getsockname()[1]}/v1"))
        receipt = door.start()
        until(lambda: door.server.skip(most + 1) or models.Run.objects.get(pk=receipt["run_id"]).finished_at)
    door.run_failed(door.finish(receipt))


@trial("tries after a failure that may pass", "engine.requests.RETRY_DELAYS")
def test_retries(door, row):
    door.model.respond = lambda body: [Refuse(503, headers={"Retry-After": "0"})]
    door.run_failed(door.ask())
    assert len(door.model.requests) == 1 + len(row.values)


@trial("a model's `Retry-After`", "engine.requests.LONGEST_RETRY_AFTER")
def test_retry_after(door, most):
    door.model.reply(Refuse(429, headers={"Retry-After": str(most + 1)}))
    door.run_failed(door.ask())
    door.model.reply(Refuse(429, headers={"Retry-After": str(most)}))
    receipt = door.start()
    until(
        models.Event.objects.filter(
            conversation=receipt["conversation_id"], frame__contains="Trying again"
        ).exists
    )
    door.server.skip(most)
    assert door.finish(receipt)["answer"] == "OK."


@trial("rounds of tools in a run", "Agent.max_rounds.default")
def test_rounds(door, most):
    door.agent(tools=["calculate"], max_rounds=most)
    door.model.respond = lambda body: [SUM if "tools" in body else "OK."]
    assert len(door.results(door.start())) == most


@trial("one response's text and thinking", "core.limits.MESSAGE_CHARS")
def test_a_response(door, most):
    door.model.reply(*["x" * (most // 10)] * 10, "y", Gate())
    turn = door.ask()
    assert (turn["answer"] == "x" * most, turn["truncated"]) == (True, True)


@trials(
    "reply",
    case("one response's calls", ["core.limits.TOOL_CALLS_PER_ROUND"], lambda n: [SUM] * n),
    case(
        "one call's arguments",
        ["core.limits.TOOL_ARGUMENT_CHARS"],
        lambda n: [Call("calculate", SUM.arguments.rjust(n))],
    ),
    case("the name that a model calls", ["core.limits.NAME_CHARS"], lambda n: [Call("x" * n)]),
)
def test_calls(door, most, reply):
    door.agent(tools=["calculate"])
    door.model.reply(*reply(most))
    assert len(door.results(door.start())) == len(reply(most))
    door.model.reply(*reply(most + 1))
    door.run_failed(turn := door.ask())
    assert turn["tool_calls"] == []


@trial("one event of a model's stream", "providers.openai.sse.EVENT_BYTES")
def test_an_event(door, most):
    door.model.reply("x" * most)
    door.run_failed(door.ask())


def test_a_memo_past_its_limit_is_not_kept():
    for size, kept in [(MEMO_CHARS, MEMO_CHARS), (MEMO_CHARS + 1, 0)]:
        (response := Response("pre")).take(End(memo="x" * size))
        assert len(response.memo) == kept


@trial("more tries at an answer that fits its output schema", "engine.loop.SCHEMA_RETRIES")
def test_tries_at_a_schema(door, most):
    door.agent(output_schema={"type": "object"})
    door.run_failed(door.ask())
    assert len(door.model.requests) == 1 + most


@trial("entries of an answer's array or object under an `unevaluated` keyword", "engine.schemas.UNEVALUATED")
def test_unevaluated_entries(door, row, most):
    door.agent(output_schema={"type": "array", "unevaluatedItems": {"type": "integer"}})
    for count in (most + 1, most):
        door.model.reply(json.dumps([0] * count))
    assert door.ask()["output"] == [0] * most
    row.hears(str(door.model.requests[-1]))


@trial("levels of members", "Agent.max_depth.default")
def test_depth(door, row, most):
    below = []
    for level in reversed(range(most + 2)):
        below = [door.agent(f"level{level}", below, instructions=str(level))]
    door.model.respond = lambda body: [
        ask(f"level{int(speaker(body)) + 1}") if len(body["messages"]) == 2 else "OK."
    ]
    door.results(door.start(agent="level0"))
    assert max(map(speaker, door.model.requests)) == str(most)
    row.hears(str(door.model.requests))


def team(door, **fields):
    door.agent(
        "lead", [door.agent("member", instructions="member", **fields)], instructions="lead", max_rounds=100
    )


@trial("a team's members at once", "Agent.max_children.default")
def test_members_at_once(door, most):
    team(door)
    gate = Gate()
    door.model.reply(*[ask("member")] * (most + 1))
    door.model.respond = lambda body: [gate, "OK."]
    receipt = door.start(agent="lead")
    until(lambda: len(door.model.requests) == 1 + most)
    started = models.Run.objects.filter(parent=receipt["run_id"])
    assert until(lambda: started.count() >= most and started.count()) == most
    gate.open()
    assert [each["tool_status"] for each in door.results(receipt)] == ["success"] * (most + 1)


@trial("one piece of a member's work", "Agent.member_time_limit.default")
def test_a_members_time(door, most):
    team(door, model=patient_model(door))
    door.model.reply(ask("member"))
    door.model.reply(gate := Gate())
    receipt = door.start(agent="lead")
    until(gate.reached.is_set)
    door.server.skip(most + 1)
    door.failed(*door.results(receipt))


@trial("members' runs under one run, since it last resumed", "core.limits.CHILD_RUNS")
def test_members_runs(door, most):
    team(door)
    door.tenant.agents.update(max_children=32)
    rounds = [[ask("member")] * 100] * (most // 100) + [[ask("member")], ["OK."]]
    door.model.respond = lambda body: rounds.pop(0) if speaker(body) == "lead" else ["A"]
    *answered, refused = door.results(door.start(agent="lead"))
    assert [each["tool_status"] for each in answered] == ["success"] * most
    door.failed(refused)
