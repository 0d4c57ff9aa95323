"""Spans, as a collector gets them. Stopping the service sends them."""

import pytest
from django.core.exceptions import ImproperlyConfigured

from chatapp.settings import telemetry
from tests.runs.cast import ask, restart, vote
from tests.support.model_server import Call, Gate, Refuse, Think

MARK = "typedbyauser"
CHAT = ("chat scripted", [])


async def test_a_member_is_nested_under_the_call_that_asked(traced, socket, cast):
    await cast.add("ada", [Call("calculate", expression="6*7")], ["42."], temperature=0.5)
    await cast.add("lead", [ask("ada")], ["It is 42."], members=["ada"])
    turn = await socket.ask("Go.", agent="lead")
    await restart()

    ada = ("invoke_agent ada", [CHAT, ("execute_tool calculate", []), CHAT])
    assert traced.tree() == [("invoke_agent lead", [CHAT, ("execute_tool ask_agent", [ada]), CHAT])]
    assert len({span.trace_id for span in traced.spans}) == 1
    assert not any(span.failed for span in traced.spans)

    [root], [member] = traced.named("invoke_agent lead"), traced.named("invoke_agent ada")
    assert (root.kind, root.resource["service.name"]) == ("SPAN_KIND_INTERNAL", "chatapp")
    assert root.attributes.items() >= {
        ("gen_ai.operation.name", "invoke_agent"),
        ("gen_ai.agent.name", "lead"),
        ("gen_ai.conversation.id", turn["conversation_id"]),
        ("gen_ai.usage.input_tokens", 40),
        ("chatapp.run.id", turn["run_id"]),
        ("chatapp.outcome", "completed"),
    }
    chat = next(span for span in traced.named("chat scripted") if span.parent_id == member.id)
    assert chat.kind == "SPAN_KIND_CLIENT"
    assert chat.attributes.pop("gen_ai.response.finish_reasons") == ["tool_calls"]
    assert chat.attributes.items() >= {
        ("gen_ai.operation.name", "chat"),
        ("gen_ai.provider.name", "openai_compatible"),
        ("gen_ai.request.model", "scripted"),
        ("gen_ai.request.temperature", 0.5),
        ("gen_ai.usage.input_tokens", 10),
        ("gen_ai.usage.output_tokens", 5),
        ("server.address", "127.0.0.1"),
    }
    [tool] = traced.named("execute_tool calculate")
    started = next(event for event in socket.events if event.get("tool_name") == "calculate")
    assert tool.attributes["gen_ai.tool.call.id"] == started["tool_execution_id"]
    assert member.start <= tool.start <= tool.end <= member.end


async def test_a_councils_members_are_nested_under_their_turns(traced, socket, cast):
    for name in "ada", "bob":
        await cast.add(name, [f"{name} says."], [vote("agent1")])
    await cast.add("panel", members=["ada", "bob"], kind="council", tools=[])
    assert (await socket.ask("Go.", agent="panel"))["status"] == "completed"
    await restart()

    turns = {span.id for span in traced.named("execute_tool council_turn")}
    assert {
        span.parent_id for name in ("ada", "bob") for span in traced.named(f"invoke_agent {name}")
    } == turns
    assert len(traced.named("execute_tool vote")) == 2


async def test_failures_are_marked_by_code_and_no_text_is_sent(traced, socket, cast):
    calls = Call("echo", value_json=f'"{MARK}"'), Call("echo", value_json=MARK), Call(MARK)
    await cast.add("ada", [Think(MARK), MARK, *calls], [Refuse(400, MARK)], description=MARK)
    await socket.ask(MARK, agent="ada", instructions=MARK)
    await restart()

    assert {(span.name, span.attributes["error.type"]) for span in traced.spans if span.failed} == {
        ("execute_tool echo", "tool_error"),
        ("execute_tool unknown", "tool_error"),
        ("chat scripted", "model_error"),
        ("invoke_agent ada", "model_error"),
    }
    assert MARK.encode() not in b"".join(traced.bodies)


async def test_all_attempts_at_a_run_share_its_trace(traced, socket, cast, latch):
    await cast.add("ada", [Call("look", path=latch.path)], ["So ", Gate()])
    await cast.add("lead", [ask("ada")], members=["ada"])
    turn = await socket.send("Go.", agent="lead")
    await latch.called()
    await restart()
    latch.release()
    await socket.until_text("So")
    await socket.ok("cancel", run_id=turn["run_id"])
    await restart()

    look = ("execute_tool look", [])
    assert traced.tree() == [
        ("invoke_agent lead", [CHAT, ("execute_tool ask_agent", [("invoke_agent ada", [CHAT, look])])]),
        ("invoke_agent lead", [("execute_tool ask_agent", [("invoke_agent ada", [look, CHAT])])]),
    ]
    assert len({span.trace_id for span in traced.spans}) == 1
    first, second = (span.attributes for span in traced.named("invoke_agent lead"))
    assert (first["chatapp.outcome"], second["chatapp.run.resumed_after"]) == ("interrupted", "handover")
    assert not any(span.failed for span in traced.spans)


@pytest.mark.parametrize(
    ("variables", "endpoint"),
    [
        ({}, ""),
        ({"EXPORTER_OTLP_ENDPOINT": "http://c:4318/"}, "http://c:4318/v1/traces"),
        ({"EXPORTER_OTLP_ENDPOINT": "http://c", "EXPORTER_OTLP_TRACES_ENDPOINT": "http://d/t"}, "http://d/t"),
        ({"EXPORTER_OTLP_ENDPOINT": "http://c", "SDK_DISABLED": "true"}, ""),
        ({"EXPORTER_OTLP_ENDPOINT": "http://c", "TRACES_EXPORTER": "none"}, ""),
    ],
)
def test_the_standard_variables_turn_them_on_and_off(monkeypatch, variables, endpoint):
    for name, value in variables.items():
        monkeypatch.setenv(f"OTEL_{name}", value)
    assert telemetry.traces_endpoint() == endpoint


def test_a_protocol_that_is_not_spoken_is_refused_by_name(monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://c:4317")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
    with pytest.raises(ImproperlyConfigured, match="OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf"):
        telemetry.traces_endpoint()
