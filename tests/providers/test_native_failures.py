"""How the vendors' own APIs fail."""

import asyncio
import json
import subprocess
import sys
from dataclasses import replace

import pytest

from chatapp.engine.model import Text
from chatapp.providers.native import transport
from tests.providers.vendors import NATIVE
from tests.providers.vendors.rules import KEY
from tests.providers.wire import HELLO, collect
from tests.support.model_server import Call, Drop, Finish, Gate, Refuse
from tests.support.server import ROOT

every = pytest.mark.parametrize("vendor", NATIVE)
BUSY = {
    "anthropic": {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}},
    "gemini": {"error": {"code": 503, "message": "Overloaded", "status": "UNAVAILABLE"}},
    "openai_responses": {"type": "error", "code": "server_error", "message": "Overloaded", "param": None},
}


async def answer(vendors, vendor, *steps, request=HELLO, **endpoint):
    vendors.reply(*steps)
    return await collect(vendors.model(vendor, **endpoint).stream(request))


def kind(result):
    return result.error.code, result.error.retryable


@every
@pytest.mark.parametrize("status", [429, 500, 529])
async def test_a_passing_failure_is_left_to_the_engine_to_retry(vendors, vendor, status):
    result = await answer(vendors, vendor, Refuse(status, json.dumps(BUSY[vendor]), {"Retry-After": "7"}))
    assert (kind(result), result.error.retry_after, len(vendors.requests)) == (("unavailable", True), 7, 1)


async def test_gemini_says_in_the_body_when_to_retry(vendors):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "37s"}]
    report = {"code": 429, "message": "You exceeded your current quota.", "details": details}
    assert (
        await answer(vendors, "gemini", Refuse(429, json.dumps({"error": report})))
    ).error.retry_after == 37


async def test_a_vendor_may_say_not_to_retry(vendors):
    result = await answer(vendors, "anthropic", Refuse(500, headers={"x-should-retry": "false"}))
    assert kind(result) == ("unavailable", False)


@every
@pytest.mark.parametrize("said", [[], ["Hi"]])
async def test_an_error_inside_a_stream_may_be_retried_only_before_any_text(vendors, vendor, said):
    result = await answer(vendors, vendor, *said, BUSY[vendor])
    assert (result.text, result.error.retryable) == ("".join(said), not said)
    assert "Overloaded" in result.error.message


@pytest.mark.parametrize(
    ("vendor", "words"),
    [
        ("anthropic", "prompt is too long: 210000 tokens > 200000 maximum"),
        ("gemini", "The input token count (2000000) exceeds the maximum number of tokens allowed (1048576)."),
        ("openai_responses", "Your input exceeds the context window of this model."),
    ],
)
async def test_a_context_that_is_too_long_is_known(vendors, vendor, words):
    result = await answer(vendors, vendor, Refuse(400, json.dumps({"error": {"message": words}})))
    assert kind(result) == ("context_too_long", False)


async def test_openai_may_say_only_inside_the_stream_that_the_context_is_too_long(vendors):
    error = {"code": "context_length_exceeded", "message": "Adjust your input."}
    failed = {
        "type": "response.failed",
        "response": {"id": "r", "status": "failed", "error": error, "output": []},
    }
    assert kind(await answer(vendors, "openai_responses", failed)) == ("context_too_long", False)


@every
async def test_a_wrong_key_is_named_and_never_repeated(vendors, vendor):
    message = (await answer(vendors, vendor, api_key="sk-wrong-secret")).error.message
    assert ("refused the API key" in message, "wrong-secret" in message) == (True, False)


@pytest.mark.parametrize(
    ("vendor", "reason"),
    [
        ("anthropic", "refusal"),
        ("gemini", "SAFETY"),
        *((v, "content_filter") for v in ("openai_responses", "azure")),
    ],
)
async def test_a_filtered_answer_fails_and_keeps_its_text(vendors, vendor, reason):
    result = await answer(vendors, vendor, "Well", Finish(reason))
    assert (result.text, kind(result), "filter" in result.error.message) == (
        "Well",
        ("model_error", False),
        True,
    )


async def test_a_prompt_that_gemini_blocks_says_why(vendors):
    result = await answer(vendors, "gemini", {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}})
    assert "PROHIBITED_CONTENT" in result.error.message


async def test_a_malformed_call_of_geminis_may_be_retried(vendors):
    assert (await answer(vendors, "gemini", Finish("MALFORMED_FUNCTION_CALL"))).error.retryable


@pytest.mark.parametrize(
    ("vendor", "reason"),
    [("anthropic", "max_tokens"), ("gemini", "MAX_TOKENS"), ("openai_responses", "max_output_tokens")],
)
async def test_an_answer_cut_short_says_so(vendors, vendor, reason):
    assert (await answer(vendors, vendor, "Hi", Finish(reason))).end.finish_reason == "length"


@pytest.mark.parametrize("vendor", ["anthropic", "openai_responses"])
async def test_arguments_that_are_cut_off_reach_the_engine_as_they_are(vendors, vendor):
    assert (await answer(vendors, vendor, Call("f", '{"a": "b'))).calls == [("f", '{"a": "b')]


@every
async def test_a_broken_stream_keeps_its_text_and_makes_no_call(vendors, vendor):
    result = await answer(vendors, vendor, "Hi", Call("f"), Drop())
    assert (result.text, result.calls, kind(result)) == ("Hi", [], ("model_error", False))
    assert kind(await answer(vendors, vendor, Drop())) == ("unavailable", True)


@every
@pytest.mark.parametrize("body", ["", "<html>Sign in</html>", "data: {}\n\n", "data: [1\n\n", '{"a": 1}'])
async def test_an_answer_in_another_format_is_a_typed_error(vendors, vendor, body):
    assert kind(await answer(vendors, vendor, Refuse(200, body))) == ("model_error", False)


@every
async def test_an_endless_response_is_cut(vendors, vendor, monkeypatch):
    monkeypatch.setattr(transport, "RESPONSE_BYTES", 2**20)
    assert (
        "more than 1 MiB" in (await answer(vendors, vendor, b"data: " + b"x" * 2**21, Gate())).error.message
    )


@every
async def test_silence_and_the_time_limit_are_timeouts(vendors, vendor):
    silent = await answer(vendors, vendor, "Hi", Gate(), silence_seconds=0.2)
    late = await answer(vendors, vendor, Gate(), request=replace(HELLO, timeout=0.2))
    assert (silent.error.code, late.error.code) == ("timeout", "timeout")
    assert ("sent nothing" in silent.error.message, "time limit" in late.error.message) == (True, True)


@every
async def test_closing_the_stream_hangs_up(vendors, vendor):
    vendors.reply("Hi", gate := Gate())
    stream = vendors.model(vendor).stream(HELLO)
    assert await anext(stream) == Text("Hi")
    await stream.aclose()
    assert await asyncio.to_thread(gate.abandoned.wait, 30)


@every
async def test_cancelling_the_task_hangs_up(vendors, vendor):
    task = asyncio.create_task(answer(vendors, vendor, gate := Gate()))
    await asyncio.to_thread(gate.reached.wait, 60)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert await asyncio.to_thread(gate.abandoned.wait, 30)


@every
async def test_a_private_address_is_refused_unless_allowed(vendors, vendor):
    assert "private or local" in (await answer(vendors, vendor, allow_private=False)).error.message
    assert vendors.requests == []


@every
async def test_a_redirect_is_not_followed(vendors, vendor):
    result = await answer(vendors, vendor, Refuse(307, "", {"Location": vendors.url_of(vendor)}))
    assert ("redirect" in result.error.message, len(vendors.requests)) == (True, 1)


@every
async def test_nothing_in_the_servers_environment_reaches_a_provider(vendors, vendor, monkeypatch):
    for name in (
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "OPENAI_API_KEY",
        "OPENAI_ORG_ID",
        "GOOGLE_API_KEY",
    ):
        monkeypatch.setenv(name, "the-operators")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Own: the-operators")
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    assert (await answer(vendors, vendor, "Hi")).text == "Hi"
    headers = str(dict(vendors.headers[0]))
    assert (KEY in headers, "the-operators" in headers) == (True, False)


@pytest.mark.parametrize("vendor", ["anthropic", "gemini"])
async def test_an_address_may_lack_its_version(vendors, vendor):
    assert (await answer(vendors, vendor, "Hi", base_url=f"{vendors.url}/{vendor}/")).text == "Hi"


_FIRST_USE = """
import asyncio, sys, threading
from chatapp.core.http import close_sessions
from chatapp.engine.messages import UserMessage
from chatapp.engine.model import Request
from chatapp.providers.native import NativeModel
from chatapp.providers.openai import Endpoint

SDKS = {"pydantic_ai", "anthropic", "openai", "google", "genai_prices"}
assert not SDKS & set(sys.modules)

class Watcher:
    def find_spec(self, name, *_):
        if name.split(".")[0] in SDKS and threading.current_thread() is threading.main_thread():
            print(name)

async def main(vendor, name, url, key):
    model = NativeModel(Endpoint(url, key, allow_private=True, vendor=vendor), name)
    assert len([output async for output in model.stream(Request("", [UserMessage("Hi")]))]) == 2
    await close_sessions()

sys.meta_path.insert(0, Watcher())
asyncio.run(main(*sys.argv[1:]))
"""


@every
@pytest.mark.slow
async def test_an_sdk_is_imported_on_first_use_and_not_on_the_event_loop(vendors, vendor):
    model = vendors.model(vendor)
    command = [sys.executable, "-c", _FIRST_USE, vendor, model.name, model.endpoint.base_url, KEY]
    result = await asyncio.to_thread(subprocess.run, command, cwd=ROOT, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("", "")
