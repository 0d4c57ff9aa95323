"""Answers that must be JSON."""

import json

import pytest

from chatapp.core.errors import Invalid
from chatapp.engine import ToolMessage
from chatapp.engine import events as ev
from tests.engine.casting import ask, vote
from tests.engine.hosting import answer, collect, of, run
from tests.support.model_server import Call, Refuse
from tests.support.tools import echo

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
GOOD = '{"n": 1}'


@pytest.mark.parametrize("text", [GOOD, f"```json\n{GOOD}\n```\n"])
async def test_a_fitting_answer_is_returned_as_json(cast, text):
    agent = cast.agent("a", text, output_schema=SCHEMA)
    assert json.loads(await agent.chat_simple("Well?")) == agent.history[-1].output == {"n": 1}
    assert cast.requests("a")[0]["response_format"]["json_schema"]["schema"] == SCHEMA


async def test_an_answer_that_does_not_fit_is_tried_again_with_the_error(cast):
    events = await run(cast.agent("a", "One.", '{"n": "1"}', GOOD, output_schema=SCHEMA))
    _, not_json, wrong_type = cast.heard("a")
    assert ("Not valid JSON" in not_json, "At n:" in wrong_type) == (True, True)
    assert (answer(events).output, events[-1].error) == ({"n": 1}, None)


async def test_the_third_misfit_fails_the_run_and_keeps_its_text(cast):
    events = await run(cast.agent("a", "{}", output_schema=SCHEMA))
    assert len(cast.requests("a")) == 3
    assert (answer(events).content, answer(events).status) == ("{}", "failed")
    assert "After 3 tries" in events[-1].error.message


async def test_the_tries_of_an_earlier_attempt_count(cast):
    done = [ToolMessage("correction", {}, "failed", "Again.") for _ in range(2)]
    await run(cast.agent("a", "{}", output_schema=SCHEMA), done=done)
    assert len(cast.requests("a")) == 1


async def test_only_a_request_that_offers_no_tools_is_constrained(cast):
    await run(cast.agent("a", Call("echo", value_json="1"), "One.", GOOD, tools=[echo], output_schema=SCHEMA))
    kinds = [("tools" in request, "response_format" in request) for request in cast.requests("a")]
    assert kinds == [(True, False), (True, False), (False, True)]


async def test_a_server_that_refuses_a_schema_gets_it_in_words(cast):
    assert answer(await run(cast.agent("a", Refuse(400), GOOD, output_schema=SCHEMA))).output == {"n": 1}
    again = cast.requests("a")[1]
    assert "response_format" not in again
    assert '"required":["n"]' in again["messages"][0]["content"]


async def test_a_members_json_is_the_output_of_its_call(cast):
    team = cast.team("lead", [cast.agent("a", GOOD, output_schema=SCHEMA)], ask("a"), "Done.")
    assert of(ev.ToolCompleted, await collect(team))[0].message.output == {"n": 1}


@pytest.mark.parametrize(
    ("first", "final", "output"), [("One.", GOOD, {"n": 1}), (GOOD, "One.", {"n": 1}), ("One.", "One.", None)]
)
async def test_a_councils_schema_holds_for_its_final_answer(cast, first, final, output):
    events = await collect(cast.council(cast.agent("a", first, vote(1), final), output_schema=SCHEMA))
    assert (answer(events).output, events[-1].error is None) == (output, output is not None)


async def test_a_bad_schema_is_refused_before_any_request(cast):
    with pytest.raises(Invalid, match="type"):
        cast.agent("a", output_schema={"type": "objekt"})
