"""Whole runs against servers that reject what their vendors reject."""

import json

import pytest

from chatapp.models import Agent, ChatModel, Provider
from tests.providers.vendors import MODELS, NATIVE, Vendors
from tests.providers.vendors.rules import KEY
from tests.runs.cast import restart
from tests.support.model_server import Call, Gate, Refuse, Think
from tests.support.replica import story

SUM = Call("calculate", expression="6*7")
SIGNED = {
    "anthropic": '"signature"',
    "gemini": '"thoughtSignature"',
    "openai_responses": '"encrypted_content"',
}


@pytest.fixture
def vendors(owner):
    """Each vendor has one model. Only the Responses API has OpenAI's, since names must differ."""
    server = Vendors()
    for vendor, name in MODELS.items():
        if vendor not in ("azure_responses", "lmstudio"):
            address = {"base_url": server.url_of(vendor), "api_key": KEY, "allow_private": True}
            provider = Provider.objects.create(name=vendor, vendor=vendor, **address)
            ChatModel.objects.create(provider=provider, name=name)
    yield server
    server.close()
    assert server.rejections == []


async def test_a_conversation_goes_through_every_vendor_and_back(api, socket, vendors):
    order = [*NATIVE, "mistral", "deepseek", "openrouter", "groq", "openai", "azure", "xai", "vllm", *NATIVE]
    receipt = None
    for vendor in order:
        vendors.reply(Think(f"Thought of {vendor}."), "Checking.", SUM, SUM)
        vendors.reply("It is 42.")
        receipt = await socket.ask("6*7?", receipt, model=MODELS[vendor])
        assert (receipt["error"], receipt["usage"]["input_tokens"]) == (None, 20)
        body = json.dumps(vendors.requests[-1])
        assert not any(f"Thought of {other}." in body for other in NATIVE if other != vendor)
    final = await api.snapshot(receipt)
    assert story(final).count(("calculate", "42")) == 2 * len(order)
    assert json.dumps(vendors.requests[-1]).count('"encrypted_content"') == 2
    assert "signature" not in json.dumps([final, socket.events])


@pytest.mark.parametrize("vendor", [*NATIVE, "mistral", "vllm"])
async def test_a_conversation_goes_on_after_stops(socket, vendors, latch, vendor):
    vendors.reply(Think("First."), Call("look", path=latch.path))
    receipt = await socket.send("Look.", model=MODELS["anthropic"])
    await latch.called()
    await socket.ok("cancel", run_id=receipt["run_id"])
    await socket.finished(receipt)

    vendors.reply(Think("Second."), Gate())
    receipt = await socket.send("Think.", receipt, model=MODELS[vendor])
    await socket.until("thinking_chunk", run_id=receipt["run_id"])
    await socket.ok("cancel", run_id=receipt["run_id"])
    await socket.finished(receipt)

    assert (await socket.ask("And now?", receipt))["status"] == "completed"


@pytest.mark.parametrize("vendor", NATIVE)
async def test_signed_thinking_outlasts_an_approval_and_a_restart(socket, vendors, vendor):
    await Agent.objects.aupdate(needs_approval=["calculate"])
    vendors.reply(Think("A sum."), SUM)
    receipt = await socket.send("6*7?", model=MODELS[vendor])
    call = await socket.until("approval_requested")
    await socket.until("run_waiting")
    await restart()
    await socket.ok("approve", tool_execution_id=call["tool_execution_id"], approved=True)
    assert (await socket.finished(receipt))["status"] == "completed"
    body = json.dumps(vendors.requests[-1])
    assert SIGNED[vendor] in body
    assert "c2tpcF90aG91Z2h0" not in body, "that is Gemini's stand-in for a signature"


@pytest.mark.parametrize("vendor", NATIVE)
async def test_a_run_that_was_interrupted_goes_on_from_its_last_step(api, socket, vendors, vendor):
    vendors.reply(Think("A sum."), SUM)
    vendors.reply(Think("Done."), "It is", Gate())
    receipt = await socket.send("6*7?", model=MODELS[vendor])
    await socket.until_text("It is")
    await restart()
    assert (await socket.finished(receipt))["status"] == "completed"
    assert vendors.requests[2] == vendors.requests[1]
    assert story(await api.snapshot(receipt))[-1] == ("post", "OK.")


@pytest.mark.parametrize("vendor", NATIVE)
async def test_the_engine_retries_and_the_last_request_has_no_tools_to_call(socket, vendors, vendor):
    await Agent.objects.aupdate(max_rounds=1)
    vendors.reply(Refuse(529))
    vendors.reply(Think("A sum."), SUM)
    assert (await socket.ask("6*7?", model=MODELS[vendor]))["status"] == "completed"
    last = vendors.requests[2]
    assert "tools" not in last or last["tool_choice"] == {"type": "none"}
