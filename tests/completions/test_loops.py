"""Tool loops that do not go as planned: the client changes its mind, hangs up, or tries again."""

import asyncio

import openai
import pytest

from chatapp.models import Agent, Run
from tests.completions.calling import QUESTION, TOOLS, heard, results, stored, streaming, user
from tests.runs.cast import statuses
from tests.runs.test_client_tools import OSLO
from tests.support.model_server import Gate, Refuse
from tests.support.sockets import PATIENCE


def in_session(done):
    return {"model": "assistant", "extra_headers": {"X-Session-Id": done.chatapp["conversation_id"]}}


async def test_a_run_whose_results_went_to_another_conversation_waits_no_longer(chat, called):
    messages = [{"role": "system", "content": "It is 10:01 now."}, *QUESTION, *results(called, "cold")]
    await chat.create(model="assistant", messages=messages, tools=TOOLS)
    assert (await Run.objects.aget(pk=called.chatapp["run_id"])).status == "cancelled"


async def test_a_loop_ends_once_staff_withdraw_its_agent(chat, cast):
    await cast.add("looper", [OSLO])
    done = await chat.create(model="looper", messages=QUESTION, tools=TOOLS)
    await Agent.objects.filter(name="looper").aupdate(selectable=False)
    with pytest.raises(openai.PermissionDeniedError):
        await chat.create(model="looper", messages=[*QUESTION, *results(done, "cold")], tools=TOOLS)


async def test_a_question_does_not_wait_for_a_call_made_after_its_client_hung_up(api, chat, served, socket):
    first = await socket.ask("Hello.")
    session = {"x-session-id": first["conversation_id"]}
    served.reply("So far", gate := Gate(), OSLO)
    async with streaming(api.token, session.items(), messages=QUESTION, tools=TOOLS) as line:
        await line.until("So far")
    asking = asyncio.create_task(
        chat.create(model="assistant", messages=[user("Never mind.")], extra_headers=session)
    )
    await socket.until("message_queued")
    gate.open()
    await asyncio.wait_for(asking, PATIENCE)
    assert statuses(await stored(api)) == ["completed", "cancelled", "completed"]


async def test_in_a_session_results_are_sent_again_after_a_failure(api, chat, served, called):
    request = in_session(called) | {"messages": [*QUESTION, *results(called, "cold")], "tools": TOOLS}
    for _ in range(2):
        served.reply(Refuse(401))
        with pytest.raises(openai.InternalServerError):
            await chat.create(**request)
    assert (await chat.create(**request)).choices[0].message.content == "OK."
    assert [content for _, content in heard(served.requests[-1]) if content] == ["Weather?", "cold"]
    with pytest.raises(openai.BadRequestError, match="exactly the calls that wait"):
        await chat.create(**request)
    assert statuses(await stored(api)) == ["failed", "failed", "completed"]


async def test_in_a_session_a_question_may_follow_results_that_came_too_late(chat, served, socket, called):
    await socket.ok("cancel", run_id=called.chatapp["run_id"])
    await chat.create(**in_session(called), messages=[*QUESTION, *results(called, "cold"), user("Well?")])
    assert heard(served.requests[-1])[-1] == ("user", "Well?")


async def test_a_run_whose_results_came_with_a_question_waits_no_longer(chat, called):
    messages = [*QUESTION, *results(called, "cold"), user("And tomorrow?")]
    await chat.create(model="assistant", messages=messages, tools=TOOLS)
    assert (await Run.objects.aget(pk=called.chatapp["run_id"])).status == "cancelled"


async def test_a_response_names_the_agent_that_answered(chat, called):
    request = in_session(called) | {"model": "another", "messages": results(called, "cold"), "tools": TOOLS}
    assert (await chat.create(**request)).model == "assistant"


async def test_a_call_cannot_be_demanded_of_an_agent_that_makes_none(chat):
    await Agent.objects.aupdate(max_rounds=0)
    with pytest.raises(openai.BadRequestError, match="tool_choice: the agent assistant"):
        await chat.create(model="assistant", messages=QUESTION, tools=TOOLS, tool_choice="required")
    assert not await Run.objects.aexists()
