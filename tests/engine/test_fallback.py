"""A second model for when the first is unavailable."""

from dataclasses import replace

import pytest

from chatapp.engine import ChatAgent
from chatapp.engine import events as ev
from tests.engine.casting import ask, vote
from tests.engine.hosting import answer, by, collect, of, run
from tests.support.model_server import Call, Drop, Gate, Refuse
from tests.support.tools import echo


async def test_the_fallback_takes_over_after_the_retries_and_for_that_run_only(cast):
    spare = cast.model("spare", Call("echo", value_json="1"), "Spare.")
    agent = cast.agent("a", *[Refuse(503)] * 4, "Back.", fallback=spare, tools=[echo])
    events = await collect(agent)
    assert (of(ev.FellBack, events), answer(events).content) == ([ev.FellBack("spare")], "Spare.")
    assert await agent.chat_simple("And now?") == "Back."


async def test_the_fallback_takes_over_from_a_silent_model(cast):
    silent = cast.model("a", Gate())
    silent = replace(silent, endpoint=replace(silent.endpoint, silence_seconds=0.05))
    assert await ChatAgent(silent, fallback=cast.model("spare", "Spare.")).chat_simple("Well?") == "Spare."


@pytest.mark.parametrize("reply", [Refuse(401), ["Half", Drop()]])
async def test_a_wrong_set_up_or_a_break_after_text_is_not_hidden_by_the_fallback(cast, reply):
    events = await run(cast.agent("a", reply, fallback=cast.model("spare", "Spare.")))
    assert events[-1].error
    assert cast.requests("spare") == []


async def test_the_run_fails_if_both_are_unavailable(cast):
    events = await run(cast.agent("a", Refuse(503), fallback=cast.model("spare", Refuse(503))))
    assert [len(cast.requests(name)) for name in ("a", "spare")] == [4, 4]
    assert events[-1].error.code == "unavailable"


async def test_a_member_falls_back_on_its_own(cast):
    member = cast.agent("a", Refuse(503), fallback=cast.model("spare", "Spare."))
    events = await collect(cast.team("lead", [member], ask("a"), "Done.", fallback=cast.model("unused")))
    assert (len(of(ev.FellBack, by("a", events))), answer(events).content) == (1, "Done.")


async def test_the_fallback_answers_votes_and_concludes_on_a_council(cast):
    member = cast.agent("a", Refuse(503), fallback=cast.model("spare", "A", vote(1), "Final."))
    assert await cast.council(member).chat_simple("Well?") == "Final."
