"""The library's interface, which is the same for an agent, a team and a council."""

import json
from contextlib import aclosing
from dataclasses import replace

import pytest

from chatapp.core.errors import Invalid
from chatapp.engine import ChatAgent, Council, ModelError, Team, UserMessage
from chatapp.engine import events as ev
from chatapp.engine.model import Usage
from chatapp.providers.openai import connect
from tests.engine.casting import happened, vote
from tests.engine.hosting import collect, of
from tests.support.model_server import Call, Gate, Refuse
from tests.support.tools import echo, pay


@pytest.fixture(params=["single", "team", "council"])
def agent(request, adapter, model):
    model.respond = lambda body: [vote(1) if '"vote"' in json.dumps(body.get("tools")) else "OK."]
    if request.param == "single":
        return ChatAgent(adapter, "Be kind.")
    return {"team": Team, "council": Council}[request.param](
        adapter, "Be kind.", members=[ChatAgent(adapter)]
    )


async def first_request(agent, model, question, **options):
    model.requests.clear()
    await collect(agent, question, **options)
    return model.requests[0]


def said(request):
    return [message["content"] for message in request["messages"]]


async def test_chat_streams_the_answer_and_ends_with_one_finished(agent):
    events = await collect(agent)
    assert [delta.text for delta in of(ev.Delta, events)] == ["OK."]
    assert of(ev.Finished, events) == [events[-1]] == [ev.Finished(None, agent.status.usage)]


async def test_the_history_is_kept_between_questions(agent, model):
    assert await agent.chat_simple("One?") == "OK."
    assert (agent.history[0].content, agent.history[-1].content) == ("One?", "OK.")
    agent.history.clear()  # A copy.
    assert said(await first_request(agent, model, "Two?")) == ["Be kind.", "One?", "OK.", "Two?"]


@pytest.mark.parametrize(("option", "answers_counted"), [("clear_history", 2), ("reset_chat", 1)])
async def test_starting_afresh_keeps_the_instructions(agent, model, option, answers_counted):
    cost = (await collect(agent))[-1].usage.input_tokens
    assert said(await first_request(agent, model, "Two?", **{option: True})) == ["Be kind.", "Two?"]
    assert agent.status.usage.input_tokens == cost * answers_counted


async def test_status_follows_the_work_and_reset_forgets_it(agent):
    fresh = agent.status
    assert (fresh.kind, fresh.model, fresh.messages, fresh.usage) == (agent.kind, "scripted", 0, Usage())
    running = [agent.status.running async for _ in agent.chat("Well?")]
    assert (all(running[:-1]), running[-1], agent.status.messages) == (True, False, len(agent.history))
    agent.reset()
    assert (agent.status, agent.history, agent.instructions) == (fresh, [], "Be kind.")


async def test_a_new_model_and_instructions_serve_the_next_question(agent, adapter, model):
    await collect(agent, "One?")
    speaker = agent.members[0] if agent.kind == "council" else agent
    speaker.model, agent.instructions = replace(adapter, name="other"), "Be terse."
    request = await first_request(agent, model, "Two?")
    assert (request["model"], said(request)) == ("other", ["Be terse.", "One?", "OK.", "Two?"])


async def test_messages_may_be_dicts_with_roles(agent, model):
    roles = {"system": "Be terse.", "user": "One?", "assistant": "Yes."}
    given = [*({"role": role, "content": text} for role, text in roles.items()), UserMessage("Tw\0o?")]
    assert said(await first_request(agent, model, given)) == ["Be terse.", "One?", "Yes.", "Tw\ufffdo?"]


async def test_tools_given_to_chat_serve_that_answer_only(agent, model):
    assert '"echo"' in json.dumps(await first_request(agent, model, "One?", tools=[echo]))
    assert '"echo"' not in json.dumps(await first_request(agent, model, "Two?"))


async def test_a_failure_is_raised_by_chat_simple_and_the_agent_goes_on(agent, model):
    model.reply(Refuse(401))
    with pytest.raises(ModelError, match="401"):
        await agent.chat_simple("One?")
    assert await agent.chat_simple("Two?") == "OK."


async def test_one_answer_at_a_time_and_closing_the_stream_stops_it(agent, model):
    model.reply(gate := Gate())
    async with aclosing(agent.chat("One?")) as events:
        await anext(events)
        await happened(gate.reached)
        with pytest.raises(RuntimeError, match="still answering"):
            await agent.chat_simple("Two?")
    await happened(gate.abandoned)
    assert await agent.chat_simple("Three?") == "OK."


async def test_a_stopped_call_is_not_left_running_in_the_history(adapter, model, latch):
    model.reply(Call("pay", path=latch.path))
    agent = ChatAgent(adapter, tools=[pay])
    async with aclosing(agent.chat("Pay.")) as events:
        async for event in events:
            if isinstance(event, ev.ToolStarted):
                break
    assert (agent.history[-1].status, "stopped" in agent.history[-1].content) == ("failed", True)


@pytest.mark.parametrize(
    ("given", "options", "cause"),
    [
        ([], {}, "last message must be the user's"),
        ({"role": "assistant", "content": "Hi."}, {}, "last message must be the user's"),
        ([{"role": "system", "content": "Lost."}, {"role": "user"}], {}, "a role and a content"),
        (None, {}, "a role and a content"),
        ("Two?", {"tools": [len]}, "not a Tool"),
    ],
)
async def test_bad_input_is_refused_and_changes_nothing(adapter, given, options, cause):
    agent = ChatAgent(adapter, "Be kind.")
    await collect(agent)
    with pytest.raises((ValueError, TypeError), match=cause):
        await collect(agent, given, reset_chat=True, **options)
    assert (len(agent.history), agent.instructions) == (2, "Be kind.")


async def test_a_bad_set_up_is_refused_at_once(adapter):
    with pytest.raises(TypeError, match="@tool"):
        ChatAgent(adapter, tools=[len])
    with pytest.raises(ValueError, match="reserved"):
        Team(adapter, tools=[replace(echo, spec=replace(echo.spec, name="ask_agent"))])
    with pytest.raises(ValueError, match="max_children"):
        Team(adapter, max_children=0)
    with pytest.raises(ValueError, match="a name of its own"):
        Team(adapter, members=[ChatAgent(adapter), ChatAgent(adapter)])
    with pytest.raises(Invalid, match="http://"):
        connect("localhost:8080/v1", "some-model")


def test_no_key_shows_in_a_status_or_a_repr():
    agent = ChatAgent(connect("http://localhost:8080/v1", "some-model", api_key="hunter2"))
    assert "hunter2" not in repr([agent, agent.status, agent.model])
