"""Long conversations."""

import json
import re

import pytest

from chatapp.engine import AssistantMessage, ChatAgent, ToolMessage, UserMessage, tokens
from chatapp.engine import events as ev
from chatapp.engine.model import Usage
from tests.engine.casting import vote
from tests.engine.hosting import QUESTION, answer, collect, of, run
from tests.support.model_server import Gate, Refuse

CONTEXT = 20_000
TOO_LONG = Refuse(400, '{"error": {"code": "context_length_exceeded"}}')


def talk(turns, share):
    """Turns that together fill this share of the context, and then a question."""
    filler = "x" * int(CONTEXT * share / turns * tokens.BYTES_PER_TOKEN - 60)
    pairs = [(UserMessage(f"Q{n}"), AssistantMessage(f"A{n} {filler}")) for n in range(turns)]
    return [*(message for pair in pairs for message in pair), QUESTION]


def summarises(body):
    return body["messages"][0]["content"].startswith("You summarise")


def speaker(cast, summary="The gist.", reply="Fine.", name="a", context=CONTEXT):
    return cast.model(name, lambda body: summary if summarises(body) else reply, context_tokens=context)


def turns_in(request):
    return [int(n) for n in re.findall(r"Q(\d+)", json.dumps(request))]


@pytest.mark.parametrize(("share", "compactions"), [(0.68, 0), (0.72, 1)])
async def test_summarising_begins_at_70_percent_of_the_context(cast, share, compactions):
    assert len(of(ev.Compacted, await run(ChatAgent(speaker(cast)), talk(10, share)))) == compactions


async def test_older_turns_become_a_summary_and_the_last_four_stay_verbatim(cast):
    agent, earlier = ChatAgent(speaker(cast), "Be kind."), talk(10, 0.8)
    events = await collect(agent, earlier)
    summarising, answering = cast.requests("a")
    assert turns_in(summarising) == [0, 1, 2, 3, 4, 5]
    instructions, first, *rest = (message["content"] for message in answering["messages"])
    assert (instructions, "The gist." in first, first.endswith("Q6")) == ("Be kind.", True, True)
    assert rest == [message.content for message in earlier[13:]]
    assert of(ev.Compacted, events)[0].summary.after_message_id == earlier[11].id
    assert agent.history[:-1] == earlier
    assert events[-1].usage == Usage(20, 10)


async def test_a_summary_serves_later_turns_and_goes_into_the_next_summary(cast):
    agent = ChatAgent(speaker(cast))
    await collect(agent, talk(10, 0.8))
    assert of(ev.Compacted, await collect(agent)) == []
    assert "The gist." in cast.requests("a")[-1]["messages"][0]["content"]
    await collect(agent, talk(10, 0.5))
    assert cast.heard("a")[3].startswith("The summary so far:\nThe gist.")
    assert turns_in(cast.requests("a")[3])[0] == 6


async def test_a_call_is_never_parted_from_its_result(cast):
    earlier = []
    for n in range(8):
        call = ToolMessage("look", {"for": f"call{n}"}, "success", f"result{n} " + "x" * 7000)
        earlier += [
            UserMessage("Look."),
            call,
            UserMessage("Hurry.", steered=True),
            AssistantMessage("Seen."),
        ]
    await run(ChatAgent(speaker(cast)), [*earlier, QUESTION])
    found = [re.findall(r"(?:call|result)\d", json.dumps(request)) for request in cast.requests("a")]
    pairs = [f"{kind}{n}" for n in range(8) for kind in ("call", "result")]
    assert found == [pairs[:8], pairs[8:]]


async def test_fewer_turns_stay_if_four_do_not_fit(cast):
    await run(ChatAgent(speaker(cast)), talk(4, 1.2))
    assert turns_in(cast.requests("a")[-1]) == [2, 3]


@pytest.mark.parametrize("summary", [Refuse(500), TOO_LONG, " "])
async def test_if_summarising_fails_the_turns_are_left_out_until_it_works(cast, summary):
    agent, earlier = ChatAgent(speaker(cast, summary)), talk(10, 0.8)
    events = await collect(agent, earlier)
    note = of(ev.Compacted, events)[0].summary
    assert (note.text, note.left_out_after_id, answer(events).content) == ("", earlier[11].id, "Fine.")
    assert turns_in(cast.requests("a")[-1]) == [6, 7, 8, 9]
    agent.model = speaker(cast, name="mended")
    assert of(ev.Compacted, await collect(agent))[0].summary.left_out_after_id is None
    assert turns_in(cast.requests("mended")[0])[0] == 0


async def test_a_summary_that_never_comes_leaves_time_for_the_answer(cast, now):
    events = await run(ChatAgent(speaker(cast, Gate()), time_limit=1), talk(10, 0.8))
    assert of(ev.Compacted, events)[0].summary.left_out_after_id
    assert events[-1].error is None


async def test_summarising_stops_at_half_of_the_time_that_is_left(cast, now):
    def slowly(body):
        now.seconds += 500 * summarises(body)
        return "Words."

    events = await run(ChatAgent(cast.model("a", slowly, context_tokens=CONTEXT)), talk(50, 5))
    assert list(map(summarises, cast.requests("a"))) == [True, True, False]
    assert events[-1].error is None


async def test_the_fallback_summarises_if_the_model_is_unavailable(cast):
    down = speaker(cast, Refuse(503), Refuse(503))
    events = await run(ChatAgent(down, fallback=speaker(cast, name="spare")), talk(10, 0.8))
    assert of(ev.Compacted, events)[0].summary.text == "The gist."
    assert "The gist." in cast.requests("spare")[-1]["messages"][0]["content"]


async def test_a_context_that_proves_too_small_is_compacted_and_tried_again(cast):
    events = await run(cast.agent("a", TOO_LONG, "The gist.", "Fine."), talk(10, 0.3))
    assert list(map(turns_in, cast.requests("a"))) == [[*range(10)], [*range(6)], [6, 7, 8, 9]]
    assert answer(events).content == "Fine."


async def test_it_is_compacted_and_tried_again_only_once(cast):
    events = await run(ChatAgent(speaker(cast, reply=TOO_LONG)), talk(10, 0.3))
    assert list(map(summarises, cast.requests("a"))) == [False, True, False]
    assert events[-1].error.code == "context_too_long"


async def test_a_huge_question_is_sent_whole_and_does_not_spoil_the_next(cast):
    def reply(body):
        return TOO_LONG if len(json.dumps(body)) > CONTEXT * 4 else "Fine."

    agent, huge = ChatAgent(cast.model("a", reply, context_tokens=CONTEXT)), "y" * CONTEXT * 10
    events = await collect(agent, [*talk(2, 0.1)[:-1], huge])
    assert events[-1].error.code == "context_too_long"
    assert [heard.endswith(huge) for heard in cast.heard("a")] == [False, True]
    assert await agent.chat_simple("Shorter, then.") == "Fine."


@pytest.mark.parametrize("context", [1, 60, 300])
async def test_a_tiny_context_still_gets_the_question(cast, context):
    agent = ChatAgent(speaker(cast, "Rambling. " * 200, context=context), "Be kind.")
    events = await run(
        agent, [UserMessage("Hello."), AssistantMessage("z" * min(context * 3, 900)), QUESTION]
    )
    assert cast.heard("a")[-1].endswith("Well?")
    assert len(of(ev.Compacted, events)[0].summary.text) <= max(context // 2, 4)
    assert events[-1].error is None


async def test_a_council_summarises_once_for_all_its_members(cast):
    council = cast.council(*(cast.agent(name, name, vote(1), "Final.") for name in "bc"))
    council.model = speaker(cast)
    await collect(council, talk(10, 0.8))
    assert len(cast.requests("a")) == 1
    for request in cast.requests("b") + cast.requests("c"):
        assert (turns_in(request), "The gist." in json.dumps(request)) == ([6, 7, 8, 9], True)
