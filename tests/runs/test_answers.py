"""An agent's output schema and fallback model, as they are stored and returned."""

from chatapp.agents import chat_models
from chatapp.models.transactions import borrow
from tests.runs.cast import ask, calls, restart
from tests.support.model_server import NAME, Gate, Refuse

SCHEMA = {"type": "object", "properties": {"total": {"type": "number"}}, "required": ["total"]}


async def test_a_structured_answer_is_corrected_stored_and_returned_as_json(api, socket, cast):
    await cast.add("ada", ['{"total": "x"}'], [r'{"total": 42, "a": "\u0000\ud83d"}'], output_schema=SCHEMA)
    final = await api.snapshot(await socket.ask("Go.", agent="ada"))
    assert [m["output"] for m in final["messages"]] == [None, None, None, {"total": 42, "a": "\ufffd\ufffd"}]
    assert "total" in calls(final, "correction")[0]["content"]


async def test_the_tries_at_a_schema_are_counted_across_a_restart(api, socket, cast):
    await cast.add("ada", ["One"], ["Half", Gate()], ["Two"], ["Three"], output_schema=SCHEMA)
    receipt = await socket.send("Go.", agent="ada")
    await socket.until_text("Half")
    await restart()
    assert "After 3 tries" in (await socket.finished(receipt))["error"]["message"]
    last = (await api.snapshot(receipt))["messages"][-1]
    assert (last["content"], last["status"], last["output"]) == ("Three", "failed", None)


async def test_a_members_structured_answer_is_on_the_call_that_asked(api, socket, cast):
    await cast.add("ada", ['{"total": 0}'], output_schema=SCHEMA)
    await cast.add("lead", [ask("ada")], members=["ada"])
    final = await api.snapshot(await socket.ask("Go.", agent="lead"))
    assert calls(final, "ask_agent")[0]["output"] == {"total": 0}


async def test_the_fallback_answers_for_one_run_when_the_model_is_unavailable(api, socket, cast, model):
    spare, _ = await borrow(chat_models.find_or_add, api.user.tenant_id, "spare")
    await cast.add("ada", *[[Refuse(503)]] * 4, fallback_model=spare)
    final = await api.snapshot(await socket.ask("Again.", await socket.ask("Go.", agent="ada")))
    assert [body["model"] for body in model.requests] == [NAME] * 4 + ["spare", NAME]
    assert [(run["status"], run["model"], run["fallback_model"]) for run in final["runs"]] == [
        ("completed", NAME, "spare"),
        ("completed", NAME, None),
    ]
