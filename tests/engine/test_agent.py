"""The tool loop, against a scripted model over HTTP and with no database."""

import asyncio
import subprocess
import sys
import threading
from dataclasses import replace

import pytest

from chatapp.core import limits
from chatapp.engine import (
    AssistantMessage,
    ChatAgent,
    Parameters,
    ToolError,
    ToolMessage,
    threads,
    tool,
)
from chatapp.engine import events as ev
from chatapp.engine.model import Usage
from tests.engine.hosting import of, results, run
from tests.support.model_server import Call, Drop, Finish, Gate, Refuse, Think
from tests.support.tools import echo, look, pay


@pytest.fixture
def agent(adapter):
    return ChatAgent(adapter, tools=[echo, look, pay])


def say(text):
    return Call("echo", value_json=f'"{text}"')


def test_the_engine_and_its_adapters_import_no_django():
    code = "import sys, chatapp.engine, chatapp.providers.openai; sys.exit('django' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


async def test_text_streams_as_pre_until_a_tool_has_run_and_then_as_post(agent, model):
    model.reply("a", say(1))
    model.reply("b", say(2))
    model.reply("c")
    events = await run(agent)
    assert [(delta.text, delta.phase) for delta in of(ev.Delta, events)] == [
        ("a", "pre"),
        ("b", "post"),
        ("c", "post"),
    ]
    assert [done.message.phase for done in of(ev.MessageCompleted, events)] == ["pre", "during", "post"]
    assert events[-1].error is None


async def test_white_space_alone_makes_no_message_but_is_kept_before_text(agent, model):
    model.reply("\n\n", say(1))
    model.reply(" ", "\n", "x")
    assert [done.message.content for done in of(ev.MessageCompleted, await run(agent))] == [" \nx"]


async def test_thinking_alone_is_a_message(agent, model):
    model.reply(Think("Hm."), say(1))
    first = of(ev.MessageCompleted, await run(agent))[0].message
    assert (first.thinking, first.content, first.phase) == ("Hm.", "", "pre")


async def test_a_reader_that_stops_at_a_calls_announcement_stops_the_call(agent, model, latch):
    model.reply(Call("pay", path=latch.path))
    events = agent.chat("Well?")
    async for event in events:
        if isinstance(event, ev.ToolStarted):
            break
    await asyncio.sleep(0.05)  # Time for the call to act, if it wrongly would.
    await events.aclose()
    assert latch.calls == 0


async def test_a_tool_that_hangs_in_its_thread_holds_up_no_other(agent, model, monkeypatch):
    never = threading.Event()

    @tool(timeout=0.05)
    def hangs():
        never.wait(30)

    @tool()
    def quick():
        return next(iter([]))

    monkeypatch.setattr(threads, "_free", threading.BoundedSemaphore(42))
    model.reply(*[Call("hangs")] * 41, Call("quick"))
    model.reply(Call("hangs"), Call("quick"))
    texts = [text for _, text in results(await run(replace(agent, tools=[hangs, quick])))]
    assert sum("StopIteration" in text for text in texts[:42]) == 1
    assert "calls are already running" in texts[42]
    assert all(thread.daemon for thread in threading.enumerate() if thread.name == "tool")
    never.set()
    for thread in [thread for thread in threading.enumerate() if thread.name == "tool"]:
        thread.join()


@pytest.mark.parametrize(("value", "text"), [("null", "null"), ("0", "0"), ('""', ""), ("false", "false")])
async def test_a_falsy_result_is_a_success(agent, model, value, text):
    model.reply(Call("echo", value_json=value))
    assert results(await run(agent)) == [("success", text)]
    assert model.requests[1]["messages"][-1]["content"] == text


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (Call("raises", kind="plain"), "ZeroDivisionError"),
        (Call("raises", kind="worded"), "No such city."),
        (Call("raises", kind="exit"), "SystemExit"),
        (Call("raises", kind="cancel"), "CancelledError"),
        (Call("raises", kind="timeout"), "TimeoutError: upstream"),
        (Call("sleeps"), "timed out after 0.01 seconds"),
        (Call("nonesuch"), "no tool named 'nonesuch'"),
        (Call("raises"), "kind: Field required"),
        (Call("raises", kind="plain", extra=1), "extra: Extra inputs"),
        (Call("raises", '{"kind": "pl'), "Not valid JSON"),
        (Call("raises", "[1]"), "Expected a JSON object"),
        (Call("raises", '{"kind": NaN}'), "not finite"),
        (Call("raises", '{"kind": ' + "[" * 5000), "nested more than"),
    ],
)
async def test_a_failed_call_is_shown_to_the_model_and_the_run_goes_on(agent, model, call, cause):
    @tool()
    async def raises(kind: str):
        raise {
            "plain": ZeroDivisionError(),
            "worded": ToolError("No such city."),
            "exit": SystemExit(1),
            "cancel": asyncio.CancelledError(),
            "timeout": TimeoutError("upstream"),
        }[kind]

    @tool(timeout=0.01)
    async def sleeps():
        await asyncio.Event().wait()

    model.reply(call)
    events = await run(replace(agent, tools=[raises, sleeps]))
    assert [status for status, _ in results(events)] == ["failed"]
    assert cause in model.requests[1]["messages"][-1]["content"]
    assert events[-1].error is None


async def test_empty_arguments_are_no_arguments(agent, model):
    @tool()
    def answer():
        return {"n": 2**70, "odd": ["\ud83d", b"\xff"]}

    model.reply(Call("answer", ""))
    events = await run(replace(agent, tools=[answer]))
    assert results(events) == [("success", f'{{"n":{2**70},"odd":["\ufffd","\ufffd"]}}')]


async def test_calls_run_at_once_and_each_result_finds_its_own_call(agent, model):
    second_done = asyncio.Event()

    @tool()
    async def read(name: str):
        if name == "slow":
            await second_done.wait()
        return f"read {name}"

    @tool()
    async def read_file(name: str):
        second_done.set()
        return f"file {name}"

    model.reply(Call("read", name="slow"), Call("read", name="quick"), Call("read_file", name="x"))
    events = await run(replace(agent, tools=[read, read_file]))
    assert [text for _, text in results(events)] == ["read quick", "file x", "read slow"]
    reply, *answers = model.requests[1]["messages"][1:]
    assert [call["id"] for call in reply["tool_calls"]] == [answer["tool_call_id"] for answer in answers]
    assert [answer["content"] for answer in answers] == ["read slow", "read quick", "file x"]


async def test_after_max_rounds_one_last_request_must_answer(agent, model):
    model.respond = lambda body: [say(1)] if "tools" in body else ["Done.", say(1)]
    events = await run(replace(agent, max_rounds=2))
    assert ["tools" in request for request in model.requests] == [True, True, False]
    assert len(results(events)) == 2
    assert of(ev.MessageCompleted, events)[-1].message.phase == "post"


async def test_a_model_that_will_only_call_tools_fails_the_run(agent, model):
    model.respond = lambda body: [say(1)]
    events = await run(replace(agent, max_rounds=1))
    assert (len(model.requests), events[-1].error.code) == (2, "model_error")


async def test_no_tools_and_zero_rounds_offer_none(agent, model):
    await run(agent, no_tools=True)
    await run(replace(agent, max_rounds=0))
    assert ["tools" in request for request in model.requests] == [False, False]


async def test_the_agents_parameters_reach_the_model(agent, model):
    await run(replace(agent, instructions="Be brief.", parameters=Parameters(0.0, 50, {"seed": 7})))
    request = model.requests[0]
    assert (request["temperature"], request["max_tokens"], request["seed"]) == (0, 50, 7)
    assert request["messages"][0] == {"role": "system", "content": "Be brief."}


async def test_a_request_that_fails_before_any_output_is_retried_in_sight(agent, model):
    model.reply(Refuse(503))
    model.reply(Refuse(429, headers={"Retry-After": "0"}))
    events = await run(agent)
    assert [(retry.retry, retry.delay) for retry in of(ev.Retrying, events)] == [(1, 0.001), (2, 0)]
    assert events[-1].error is None


@pytest.mark.parametrize(
    ("refusal", "requests", "code"),
    [
        (Refuse(503), 4, "unavailable"),
        (Refuse(429, headers={"Retry-After": "3600"}), 1, "unavailable"),
        (Refuse(401), 1, "model_error"),
        (Refuse(400, '{"error": {"code": "context_length_exceeded"}}'), 1, "context_too_long"),
    ],
)
async def test_retries_end_and_are_never_blind(agent, model, refusal, requests, code):
    model.respond = lambda body: [refusal]
    events = await run(agent)
    assert (len(model.requests), events[-1].error.code) == (requests, code)


async def test_a_stream_that_breaks_after_text_keeps_it_and_is_not_retried(agent, model):
    model.reply("Half", Drop())
    events = await run(agent)
    message = of(ev.MessageCompleted, events)[0].message
    assert (message.content, message.status, message.phase) == ("Half", "failed", "complete")
    assert events[-1].error
    assert len(model.requests) == 1
    assert of(ev.Spent, events)[0].usage.estimated


async def test_the_time_limit_ends_a_slow_answer_and_keeps_its_text(agent, model):
    model.reply("So", Gate())
    events = await run(replace(agent, time_limit=0.5))
    assert events[-1].error.code == "timeout"
    assert of(ev.MessageCompleted, events)[0].message.content == "So"


async def test_the_time_limit_ends_a_slow_tool(agent, model, latch):
    model.reply(Call("pay", path=latch.path))
    events = await run(replace(agent, time_limit=0.5))
    assert (results(events)[0][0], events[-1].error.code) == ("failed", "timeout")


async def test_an_answer_is_marked_when_the_model_or_our_limit_cuts_it(agent, model, monkeypatch):
    model.reply("abc", Finish("length"))
    model.reply("12345", "67890", Gate())
    monkeypatch.setattr(limits, "MESSAGE_CHARS", 8)
    messages = [of(ev.MessageCompleted, await run(agent))[0].message for _ in range(2)]
    assert [(m.content, m.truncated) for m in messages] == [("abc", True), ("12345678", True)]


async def test_each_request_reports_its_usage(agent, model):
    model.reply(say(1))
    assert [spent.usage for spent in of(ev.Spent, await run(agent))] == [Usage(10, 5)] * 2


async def test_resuming_repeats_only_the_calls_that_are_safe_to_repeat(agent, model, latch):
    latch.release()
    finished = ToolMessage("pay", {"path": latch.path}, "success", "paid")
    in_flight = [ToolMessage(name, finished.arguments, step_id=finished.step_id) for name in ("pay", "look")]
    await run(agent, done=[finished, *in_flight])
    assert latch.calls == 1
    paid, unknown, looked = (message["content"] for message in model.requests[0]["messages"][2:])
    assert (paid, looked) == ("paid", "done latch")
    assert "outcome is unknown" in unknown


async def test_resuming_counts_the_rounds_already_used(agent, model):
    events = await run(replace(agent, max_rounds=1), done=[ToolMessage("echo", {}, "success", "1")])
    assert "tools" not in model.requests[0]
    assert of(ev.MessageCompleted, events)[0].message.phase == "post"


async def test_resuming_a_run_that_has_its_answer_asks_nothing(agent, model):
    assert await run(agent, done=[AssistantMessage("Done.")]) == [ev.Finished()]
    assert model.requests == []
