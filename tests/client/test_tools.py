import asyncio
import json
import threading
from dataclasses import dataclass
from datetime import date

import pytest

from chatapp.client import events
from tests.client.watching import until
from tests.support.model_server import Call, Drop

pytestmark = pytest.mark.slow


class Shop:
    def __init__(self):
        self.charged = []

    def charge(self, amount: int, currency: str = "EUR"):
        """Charges the card."""
        self.charged.append(amount)
        return f"{amount} {currency}"


@pytest.fixture
def shop():
    return Shop()


def results(turn):
    return [(call.tool_status, call.content) for call in turn.tool_calls]


def test_the_model_reads_a_functions_signature_and_gets_its_result(chat, script, shop):
    script.reply(Call("charge", amount="5", currency=None), Call("charge", amount=7, currency="NOK"))
    turn = chat.send("Pay.", tools=[shop.charge]).wait()
    assert (results(turn), turn.answer) == ([("success", "5 EUR"), ("success", "7 NOK")], "OK.")
    [offered] = [tool["function"] for tool in script.requests[0]["tools"] if "charge" in str(tool)]
    assert (offered["description"], offered["parameters"]["required"]) == ("Charges the card.", ["amount"])


def test_any_value_is_a_result_and_any_exception_a_failure(chat, script):
    @dataclass
    class Slot:
        day: date

    values = [
        None,
        0,
        "",
        Slot(date(2026, 1, 2)),
        float("nan"),
        "x" * 1_000_001,
        KeyError("k"),
        StopIteration(),
    ]

    def pick(index: int):
        if isinstance(values[index], Exception):
            raise values[index]
        return values[index]

    script.reply(*[Call("pick", index=index) for index in [*range(len(values)), "first"]])
    got = results(chat.send("Pick.", tools=[pick]).wait())
    assert [status for status, _ in got] == ["success"] * 5 + ["failed"] * 4
    assert json.loads(got[3][1]) == {"day": "2026-01-02"}
    for (_, cause), words in zip(
        got[5:], ["1,000,000", "KeyError: 'k'", "StopIteration", "index: "], strict=True
    ):
        assert words in cause


def test_a_plain_tool_runs_in_the_callers_thread_and_may_use_the_client(chat, script):
    def where():
        return [threading.get_ident(), chat.agents()[0].name]

    async def misplaced():
        return chat.agents()

    script.reply(Call("where"), Call("misplaced"))
    here, refused = chat.send("Where?", tools=[where, misplaced]).wait().tool_calls
    assert json.loads(here.content) == [threading.get_ident(), "assistant"]
    assert "Make it a plain function." in refused.content


async def test_the_asynchronous_client_awaits_a_tool_or_gives_it_a_thread(async_chat, script):
    async def awaited():
        return threading.get_ident()

    def threaded():
        return threading.get_ident()

    script.reply(Call("awaited"), Call("threaded"))
    turn = await (await async_chat.send("Where?", tools=[awaited, threaded])).wait()
    assert [int(call.content) == threading.get_ident() for call in turn.tool_calls] == [True, False]


@pytest.mark.parametrize("lost", [b"client_tool_requested", b'"accepted"', b"client_tool_answered"])
def test_a_tool_runs_once_wherever_the_line_drops(chat, relay, script, shop, lost):
    script.reply(Call("charge", amount=5))
    run = chat.send("Pay.", tools=[shop.charge])
    relay.cut_before = lost
    assert (results(run.wait()), shop.charged, relay.cut_before) == ([("success", "5 EUR")], [5], None)


def test_a_call_that_is_answered_or_stopped_already_is_not_run(chat, direct, script, shop):
    script.reply(Call("charge", amount=5))
    for client in (chat, direct):
        client.send("Pay.", tools=[shop.charge], client_id="payment-1").wait()
    script.reply(Call("charge", amount=7))
    until(run := chat.send("Pay.", tools=[shop.charge]), events.ClientToolRequested)
    run.cancel()
    assert (run.wait().status, shop.charged) == ("cancelled", [5])


def test_a_tool_that_ctrl_c_interrupts_is_not_run_again(chat, script):
    calls = []

    def slow():
        calls.append(1)
        raise KeyboardInterrupt

    script.reply(Call("slow"))
    with pytest.raises(KeyboardInterrupt):
        (run := chat.send("Go.", tools=[slow])).wait()
    assert "outcome is unknown" in run.wait().tool_calls[0].content
    assert calls == [1]


async def test_a_wait_that_times_out_does_not_run_its_tool_again(async_chat, script):
    calls = []

    async def slow():
        calls.append(1)
        limit.reschedule(0)
        await asyncio.Event().wait()

    script.reply(Call("slow"))
    run = await async_chat.send("Go.", tools=[slow])
    with pytest.raises(TimeoutError):
        async with asyncio.timeout(None) as limit:
            await run.wait()
    assert ((await run.wait()).status, calls) == ("completed", [1])


def test_a_tool_given_as_a_definition_is_answered_by_hand(chat, script, shop):
    script.reply(Call("charge", amount=5), Call("locate"))
    run = chat.send("Go.", tools=[{"name": "locate"}, shop.charge])
    [call] = run.wait().client_calls
    assert [chat.tool_result(call.tool_execution_id, "Oslo") for _ in range(2)] == [True, False]
    assert results(run.wait()) == [("success", "5 EUR"), ("success", "Oslo")]


def test_a_retry_keeps_the_tools(chat, script, shop):
    script.reply("Half", Drop())
    script.reply(Call("charge", amount=5))
    list(run := chat.send("Pay.", tools=[shop.charge]))
    assert results(run.retry().wait()) == [("success", "5 EUR")]


def positional(amount, /): ...
def opaque(lock: threading.Thread): ...


@pytest.mark.parametrize("tool", [positional, opaque, "calculate"])
def test_what_cannot_be_a_tool_is_refused_by_name(chat, tool):
    with pytest.raises(TypeError, match=getattr(tool, "__name__", tool)):
        chat.send("Go.", tools=[tool])
