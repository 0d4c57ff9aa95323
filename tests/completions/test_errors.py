"""What the OpenAI-compatible endpoint refuses, and in which shape."""

import json
from contextlib import suppress

import openai
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chatapp.accounts import tokens
from chatapp.api.completions import request
from chatapp.core import limits
from chatapp.core.errors import Invalid, TooLarge
from chatapp.models.transactions import borrow
from chatapp.runs.supplied import history
from tests.completions.calling import client_of, count, stored, user, whole
from tests.support.model_server import Drop, Refuse

HELLO = [user("Hello.")]
CALL = {"id": "a", "type": "function", "function": {"name": "f", "arguments": "{}"}}
CALLING = {"role": "assistant", "tool_calls": [CALL]}


@pytest.mark.parametrize(
    ("fields", "status", "param"),
    [
        ({"messages": []}, 400, "messages"),
        ({"messages": "Hello."}, 400, "messages"),
        ({"messages": [user("")]}, 400, "messages.0.content"),
        ({"messages": [{"role": "wizard", "content": "Hi."}]}, 400, "messages.0.role"),
        ({"messages": [user([{"type": "input_audio"}])]}, 400, "messages.0.content.0"),
        ({"messages": [{"role": "assistant", "content": "Hi."}]}, 400, "messages"),
        ({"messages": [*HELLO, CALLING, *HELLO]}, 400, "messages"),
        ({"messages": [*HELLO, {"role": "tool", "tool_call_id": "a", "content": ""}]}, 400, "messages"),
        ({"messages": [*HELLO, CALLING, {"role": "tool"}]}, 400, "messages.2.tool_call_id"),
        ({"messages": HELLO * (request.MESSAGES + 1)}, 413, "messages"),
        ({"messages": [user("x" * (limits.MESSAGE_CHARS + 1))]}, 413, "messages.0"),
        ({"temperature": "warm"}, 400, "temperature"),
        ({"max_tokens": 0}, 400, "max_tokens"),
        ({"n": 2}, 400, "n"),
        ({"logprobs": True}, 400, "logprobs"),
        ({"functions": [{"name": "f"}]}, 400, "functions"),
        ({"tools": [{"type": "function", "function": {"name": "a b"}}]}, 400, "tools.0.name"),
        ({"tool_choice": "required"}, 400, "tool_choice"),
        ({"response_format": {"type": "json_schema"}}, 400, "response_format.json_schema"),
        (
            {"response_format": {"type": "json_schema", "json_schema": {"schema": {"type": "cat"}}}},
            400,
            "response_format.json_schema.schema",
        ),
    ],
    ids=lambda value: str(value)[:40],
)
async def test_a_bad_request_names_its_field_and_stores_nothing(chat, fields, status, param):
    with pytest.raises(openai.APIStatusError) as refusal:
        await chat.create(model="assistant", messages=HELLO, extra_body=fields)
    error = refusal.value
    assert (error.status_code, error.param, error.type) == (status, param, "invalid_request_error")
    assert await count() == 0


async def test_a_token_is_needed_and_the_scope_to_chat(owner, served):
    _, reader = await borrow(tokens.create, owner, "reader", scopes=["read"])
    for secret, refusal in [("wrong", openai.AuthenticationError), (reader, openai.PermissionDeniedError)]:
        async with client_of(secret) as client:
            with pytest.raises(refusal):
                await client.chat.completions.create(model="assistant", messages=HELLO)
    async with client_of("wrong") as client:
        with pytest.raises(openai.AuthenticationError):
            await client.models.list()


async def test_other_routes_and_methods_are_refused_in_the_same_shape(api, served):
    async with client_of(api.token) as client:
        with pytest.raises(openai.NotFoundError, match="There is no route /v1/embeddings"):
            await client.embeddings.create(model="assistant", input="Hello.")
        with pytest.raises(openai.APIStatusError, match="only POST"):
            await client.chat.completions.list()
        with pytest.raises(openai.BadRequestError, match="Not valid JSON"):
            await client.post("/chat/completions", cast_to=object, content=b"{")


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("refusal", "status", "code"),
    [
        (Refuse(503), 503, "unavailable"),
        (Refuse(401), 502, "model_error"),
        (Refuse(400, '{"error": {"code": "context_length_exceeded"}}'), 400, "context_length_exceeded"),
    ],
)
async def test_a_run_that_fails_before_any_text_has_a_status(chat, served, stream, refusal, status, code):
    served.respond = lambda body: [refusal]
    with pytest.raises(openai.APIStatusError) as failure:
        await whole(chat, stream, messages=HELLO)
    assert (failure.value.status_code, failure.value.code) == (status, code)
    assert failure.value.response.headers["x-should-retry"] == "false"


async def test_a_stream_that_breaks_raises_after_its_text_which_is_kept(api, chat, served):
    served.reply("Half", Drop())
    chunks = await chat.create(model="assistant", messages=HELLO, stream=True)
    assert [(await anext(chunks)).choices[0].delta.content for _ in range(2)] == ["", "Half"]
    with pytest.raises(openai.APIError):
        await anext(chunks)
    assert (await stored(api))["messages"][1]["content"] == "Half"


ROLES = ["system", "user", "assistant", "tool"]
PARTS = ["text", "image_url", "file", "function", "json_schema"]
WORDS = st.sampled_from([*ROLES, *PARTS, "required", "a", "data:;base64,AA"])
OF_CALLS = ["name", "arguments", "id", "tool_calls", "tool_call_id", "parameters"]
KEYS = st.sampled_from([*PARTS, *OF_CALLS, "role", "content", "type", "url", "file_data", "schema"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)
MESSAGE = st.sampled_from([*HELLO, CALLING, {"role": "tool", "tool_call_id": "a"}]).flatmap(
    lambda good: st.dictionaries(KEYS, VALUES, max_size=1).map(lambda odd: good | odd)
)
OTHERS = st.sampled_from(["tools", "tool_choice", "response_format", "stop", "seed", "n", "model"])


@given(st.lists(MESSAGE, max_size=5), st.dictionaries(OTHERS, VALUES, max_size=1))
def test_any_body_gives_a_history_or_a_typed_error(messages, others):
    with suppress(Invalid, TooLarge):
        asked = request.read(json.dumps({"messages": messages} | others).encode(), {})
        assert all(row.role in ("user", "assistant", "tool") for row in history.rows(asked.prompt.history))
