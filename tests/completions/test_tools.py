"""The caller's tools at the OpenAI-compatible endpoint."""

import openai
import pytest

from chatapp.models import Run
from chatapp.models.transactions import borrow
from tests.completions.calling import QUESTION, TOOLS, client_of, count, heard, results, stored, user, whole
from tests.runs.cast import restart, statuses
from tests.runs.test_client_tools import OSLO, offered
from tests.support.api import Api
from tests.support.model_server import Call
from tests.support.replica import story


@pytest.mark.parametrize("stream", [False, True])
async def test_calls_are_handed_back_and_their_results_resume_the_run(api, chat, served, stream):
    served.reply("Looking.", OSLO, Call("calculate", expression="6*7"), Call("weather", city="Rome"))
    first = await whole(chat, stream, messages=QUESTION, tools=TOOLS)
    [choice] = first.choices
    made = [(call.function.name, call.function.arguments) for call in choice.message.tool_calls]
    assert made == [("weather", '{"city":"Oslo"}'), ("weather", '{"city":"Rome"}')]
    assert (choice.finish_reason, choice.message.content) == ("tool_calls", "Looking.")

    await restart()
    served.reply("Mixed.")
    second = await whole(chat, stream, messages=[*QUESTION, *results(first, "cold", "warm")], tools=TOOLS)

    assert (second.choices[0].message.content, second.choices[0].finish_reason) == ("Mixed.", "stop")
    assert heard(served.requests[1])[-3:] == [("tool", "cold"), ("tool", "42"), ("tool", "warm")]
    assert [done.usage.total_tokens for done in (first, second)] == [15, 15]
    assert first.id != second.id
    assert statuses(await stored(api)) == ["completed"]


async def test_each_request_has_its_own_allowance_of_rounds(chat, cast):
    await cast.add("looper", *[[OSLO]] * 4, max_rounds=1)
    messages = QUESTION
    for _ in range(4):
        done = await chat.create(model="looper", messages=messages, tools=TOOLS)
        messages = [*messages, *results(done, "cold")]
    assert await count() == 1


async def test_a_history_that_the_client_changed_is_the_history(chat, served, called):
    await chat.create(model="assistant", messages=[user("Reworded?"), *results(called, "cold")], tools=TOOLS)
    assert [content for _, content in heard(served.requests[1]) if content] == ["Reworded?", "cold"]
    assert await count() == 2


async def test_the_same_results_twice_get_two_answers(chat, served, called):
    for text in "cold", "colder":
        done = await chat.create(model="assistant", messages=[*QUESTION, *results(called, text)], tools=TOOLS)
        assert (done.choices[0].message.content, heard(served.requests[-1])[-1]) == ("OK.", ("tool", text))


async def test_another_user_cannot_reach_the_run_by_its_calls_ids(called, teammate, outsider):
    session = {"X-Session-Id": called.chatapp["conversation_id"]}
    for other in teammate, outsider:
        async with client_of((await borrow(Api, other)).token) as client:
            request = {"model": "assistant", "messages": [*QUESTION, *results(called, "forged")]}
            await client.chat.completions.create(**request)
            with pytest.raises(openai.NotFoundError):
                await client.chat.completions.create(**request, extra_headers=session)
    assert (await Run.objects.aget(pk=called.chatapp["run_id"])).status == "waiting"


async def test_in_a_session_the_results_alone_are_enough(api, chat, called):
    session = {"X-Session-Id": called.chatapp["conversation_id"]}
    wrong = [{"role": "tool", "tool_call_id": "call_1", "content": "?"}]
    with pytest.raises(openai.BadRequestError, match="exactly the calls that wait"):
        await chat.create(model="assistant", messages=wrong, extra_headers=session)
    await chat.create(model="assistant", messages=results(called, "cold")[1:], extra_headers=session)
    assert story(await stored(api))[1:] == [("weather", "cold"), ("post", "OK.")]


async def test_in_a_session_a_message_after_the_results_joins_the_run(chat, served, called):
    session = {"X-Session-Id": called.chatapp["conversation_id"]}
    messages = [*results(called, "cold"), user("In Fahrenheit.")]
    await chat.create(model="assistant", messages=messages, extra_headers=session)
    assert heard(served.requests[1])[-2:] == [("tool", "cold"), ("user", "In Fahrenheit.")]
    assert len(served.requests) == 2


async def test_in_a_session_a_new_message_does_not_wait_behind_an_abandoned_call(api, chat, called):
    session = {"X-Session-Id": called.chatapp["conversation_id"]}
    await chat.create(model="assistant", messages=[user("Never mind.")], extra_headers=session)
    assert statuses(await stored(api)) == ["cancelled", "completed"]


async def test_tool_choice_narrows_what_is_offered(chat, served):
    tools = [*TOOLS, {"type": "function", "function": {"name": "clock"}}]
    for choice in "none", "required", {"type": "function", "function": {"name": "clock"}}:
        await chat.create(model="assistant", messages=QUESTION, tools=tools, tool_choice=choice)
    none, required, named = served.requests
    assert ("weather" in offered(none), "calculate" in offered(none)) == (False, True)
    assert (list(offered(required)), required["tool_choice"]) == (["weather", "clock"], "required")
    assert list(offered(named)) == ["clock"]


async def test_a_call_that_needs_approval_is_denied_since_nobody_can_give_it(chat, cast, latch):
    await cast.add("clerk", [Call("pay", path=latch.path)], ["I may not."], needs_approval=["pay"])
    await cast.add("boss", [Call("ask_agent", agent="clerk", task="Pay.")], members=["clerk"])
    done = await chat.create(model="boss", messages=QUESTION)
    assert (done.choices[0].finish_reason, latch.calls) == ("stop", 0)
    assert "needs approval" in cast.heard("clerk")[-1]


async def test_a_tool_that_is_held_back_does_not_run_and_a_call_is_still_required(chat, cast, latch):
    latch.release()
    tries = [Call("pay", path=latch.path)], [Call("weather", "{broken")], [OSLO]
    await cast.add("clerk", *tries, needs_approval=["pay"])
    done = await chat.create(model="clerk", messages=QUESTION, tools=TOOLS, tool_choice="required")
    assert (done.choices[0].finish_reason, latch.calls) == ("tool_calls", 0)
    assert "Error: There is no tool named 'pay'. The tools: weather." in cast.heard("clerk")
    assert [request.get("tool_choice") for request in cast.requests("clerk")] == ["required"] * 3


async def test_a_callers_tools_do_not_lift_the_agents_limit_on_rounds(chat, cast):
    await cast.add("plain", max_rounds=0)
    await chat.create(model="plain", messages=QUESTION, tools=TOOLS)
    assert "tools" not in cast.requests("plain")[0]
