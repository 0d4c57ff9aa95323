"""What goes on the wire."""

import json
import re

import pytest

from chatapp.engine.messages import ToolMessage, UserMessage
from chatapp.engine.model import Parameters, Reply, Request, ToolSpec
from chatapp.providers.openai import Endpoint, options
from chatapp.providers.openai.body import request_body
from chatapp.providers.openai.dialects import dialect_of
from tests.providers.wire import DONE, delta

CALL = ToolMessage("calculate", {"expression": "6*7"}, "success", "42")
TOOL = ToolSpec("calculate", "Does sums.", {"type": "object"})


def body(history=(), host="localhost", *, instructions="", tools=(), **parameters):
    request = Request(instructions, history, tools, Parameters(**parameters))
    dialect, memos = dialect_of(host), Endpoint(f"http://{host}").memos("some-model")
    chosen = options.chosen("some-model", request, dialect)
    return json.loads(request_body("some-model", request, dialect, chosen, memos, sees=True))


def test_a_plain_request_has_no_empty_keys():
    assert body([UserMessage("Hi")]) == {
        "model": "some-model",
        "messages": [{"role": "user", "content": "Hi"}],
        "stream": True,
        "stream_options": {"include_usage": True},
    }


def test_a_turn_with_a_tool_is_sent_in_order():
    sent = body(
        [UserMessage("6*7?"), Reply("", calls=(CALL,)), Reply("42.")], instructions="Be brief.", tools=[TOOL]
    )
    call_id = sent["messages"][3]["tool_call_id"]
    function = {"name": "calculate", "arguments": '{"expression":"6*7"}'}
    assert sent["messages"] == [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "6*7?"},
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": call_id, "type": "function", "function": function}],
        },
        {"role": "tool", "tool_call_id": call_id, "content": "42"},
        {"role": "assistant", "content": "42."},
    ]
    function = {"name": "calculate", "description": "Does sums.", "parameters": {"type": "object"}}
    assert sent["tools"] == [{"type": "function", "function": function}]


def test_call_ids_are_nine_alphanumerics_distinct_and_stable():
    history = [Reply("", calls=tuple(ToolMessage("f", {}) for _ in range(50)))]
    ids = {message["tool_call_id"] for message in body(history)["messages"][1:]}
    assert len(ids) == 50
    assert all(re.fullmatch("[A-Za-z0-9]{9}", call_id) for call_id in ids)
    assert body(history) == body(history)


def test_extra_parameters_pass_but_cannot_replace_the_request():
    extra = {"top_k": 5, "model": "x", "messages": [1], "stream": False, "tools": [1], "tool_choice": "auto"}
    assert body(temperature=0, max_tokens=9, extra=extra) == {
        **body(),
        "temperature": 0,
        "max_tokens": 9,
        "top_k": 5,
    }
    assert body(tools=[TOOL], extra=extra) == {**body(tools=[TOOL]), "top_k": 5, "tool_choice": "auto"}


def test_a_null_parameter_takes_out_a_key_that_a_server_refuses():
    assert "stream_options" not in body(extra={"stream_options": None})


def test_long_integers_and_lone_surrogates_can_be_sent():
    sent = body([UserMessage("\ud83d")], extra={"seed": 10**30})
    assert (sent["messages"][0]["content"], sent["seed"]) == ("\ud83d", 10**30)


@pytest.mark.parametrize(
    ("host", "thinking", "sent"),
    [
        ("localhost", "Hm.", "Hm."),
        ("localhost", "", None),
        ("api.deepseek.com", "", ""),
        ("api.mistral.ai", "Hm.", None),
        ("api.groq.com", "Hm.", None),
        ("notgroq.com", "Hm.", "Hm."),
    ],
)
def test_thinking_goes_back_with_calls_where_the_vendor_takes_it(host, thinking, sent):
    assert body([Reply("", thinking, (CALL,))], host)["messages"][0].get("reasoning_content") == sent


def test_mistral_gets_no_stream_options_and_no_user_right_after_a_tool():
    sent = body([Reply("", calls=(CALL,)), UserMessage("Stop.")], "api.mistral.ai")
    assert "stream_options" not in sent
    assert [message["role"] for message in sent["messages"]] == ["assistant", "tool", "assistant", "user"]


def test_openai_gets_the_token_limit_that_its_reasoning_models_take():
    assert body(host="api.openai.com", max_tokens=9) == {**body(), "max_completion_tokens": 9}


def test_gemini_gets_a_signature_with_each_call():
    sent = body([Reply("", calls=(CALL,))], "generativelanguage.googleapis.com")
    assert sent["messages"][0]["tool_calls"][0]["extra_content"]["google"]["thought_signature"]


@pytest.mark.parametrize(
    ("suffix", "query"),
    [("", ""), ("/", ""), ("/chat/completions", ""), ("?api-version=1", "?api-version=1")],
)
async def test_the_path_is_added_to_the_address(wire, suffix, query):
    await wire.play(delta("Hi"), DONE, base_url=wire.url + suffix)
    assert wire.heads[0].startswith(f"POST /v1/chat/completions{query} HTTP")


async def test_a_key_is_sent_only_if_there_is_one(wire):
    await wire.play(DONE)
    await wire.play(DONE, api_key="secret\n")
    assert "Authorization" not in wire.heads[0]
    assert "Authorization: Bearer secret\r\n" in wire.heads[1]


def test_an_endpoint_does_not_print_its_key():
    assert "secret" not in repr(Endpoint("http://model.invalid/v1", "secret"))
