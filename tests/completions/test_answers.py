"""Answers at the OpenAI-compatible endpoint."""

import asyncio
import base64
import json

import openai
import pydantic
import pytest
from django.test import Client

from chatapp.accounts import tokens
from chatapp.agents import chat_models
from chatapp.api.completions import routes
from chatapp.engine.tokens import BYTES_PER_TOKEN
from chatapp.models import Agent, AllowedHost, Attachment, ChatModel, Conversation, Run
from chatapp.models.transactions import borrow
from tests.completions.calling import client_of, count, heard, stored, streaming, user, whole
from tests.runs.cast import ask, vote
from tests.support.attachments import png
from tests.support.model_server import Call, Finish, Gate, Think
from tests.support.replica import story

HELLO = [user("Hello.")]
both_ways = pytest.mark.parametrize("stream", [False, True])


def picture(content=None):
    url = "data:image/png;base64," + base64.b64encode(content or png()).decode()
    return {"type": "image_url", "image_url": {"url": url}}


def pictures_in(request):
    parts = [part for m in request["messages"] if isinstance(m["content"], list) for part in m["content"]]
    return sum(part["type"] == "image_url" for part in parts)


@both_ways
async def test_an_answer_has_its_thinking_and_usage_and_hides_the_servers_tools(api, chat, served, stream):
    served.reply(Think("Hm."), "Let me ", "check.", Call("calculate", expression="6*7"))
    served.reply("It is ", "42.")
    done = await whole(chat, stream, messages=HELLO)
    [choice] = done.choices
    assert (choice.message.content, choice.finish_reason) == ("Let me check.\n\nIt is 42.", "stop")
    assert (choice.message.reasoning_content, choice.message.tool_calls) == ("Hm.", None)
    assert (done.usage.prompt_tokens, done.usage.completion_tokens, done.usage.total_tokens) == (20, 10, 30)
    assert done.model == "assistant"
    kept = await api.snapshot({"conversation_id": (await stored(api))["id"]})
    assert (kept["title"], kept["archived"], len(kept["messages"])) == ("Hello.", True, 4)


async def test_the_whole_response_is_what_the_package_declares(chat):
    raw = await chat.with_raw_response.create(model="assistant", messages=HELLO)
    body = json.loads(raw.text)
    openai.types.chat.ChatCompletion.model_validate(body)
    assert raw.headers["x-session-id"] == body["chatapp"]["conversation_id"]


async def test_the_requests_messages_are_the_history(api, chat, served):
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "developer", "content": [{"type": "text", "text": "In French."}]},
        user("One?"),
        {"role": "assistant", "content": "Un."},
        user([{"type": "text", "text": "Two?"}]),
    ]
    await chat.create(model="assistant", messages=messages, user="ignored", extra_body={"new_field": 1})
    assert served.requests[0]["messages"][0]["content"].endswith("Be brief.\n\nIn French.")
    assert heard(served.requests[0]) == [("user", "One?"), ("assistant", "Un."), ("user", "Two?")]
    told = [("user", "One?"), ("complete", "Un."), ("user", "Two?"), ("complete", "OK.")]
    assert story(await stored(api)) == told


async def test_a_supplied_history_opens_in_the_page_and_replays_as_a_snapshot(api, chat, socket):
    call = {"id": "x", "type": "function", "function": {"name": "council_result", "arguments": "{broken"}}
    messages = [
        {"role": "assistant", "content": "Welcome."},
        user("<b>One?</b>"),
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "x", "content": "Found."},
    ]
    await chat.create(model="assistant", messages=messages)
    final = await stored(api)
    await socket.ok("subscribe", conversation_id=final["id"], after=0)
    assert (await socket.until("snapshot"))["conversation"] == final
    assert [run["status"] for run in final["runs"]] == ["completed"]

    def page():
        (browser := Client()).force_login(api.user)
        return browser.get(f"/c/{final['id']}/").text

    html = await borrow(page)
    assert all(text in html for text in ("Welcome.", "&lt;b&gt;One?", "Found.", "OK."))
    assert (await api.acall("GET", f"conversations/{final['id']}/export")).status_code == 200


async def test_instructions_alone_are_the_question(chat, served):
    await chat.create(model="assistant", messages=[{"role": "system", "content": "Write a poem."}])
    assert heard(served.requests[0]) == [("user", "Write a poem.")]


async def test_with_a_session_the_stored_conversation_is_the_history(api, chat, served, socket):
    served.reply("Noted.")
    first = await socket.ask("I am Ada.")
    session = {"X-Session-Id": first["conversation_id"]}
    messages = [user("Made up."), {"role": "assistant", "content": "Made up too."}, user("Who am I?")]
    await chat.create(model="assistant", messages=messages, extra_headers=session)
    assert heard(served.requests[1]) == [
        ("user", "I am Ada."),
        ("assistant", "Noted."),
        ("user", "Who am I?"),
    ]
    assert (await count(), (await api.snapshot(first))["archived"]) == (1, False)


@both_ways
async def test_only_the_leader_of_a_team_and_the_winner_of_a_council_are_heard(chat, cast, stream):
    await cast.add("ada", ["Member's words."], ["A."], [vote("agent1")], ["Final."])
    await cast.add("bob", ["B."], [vote("agent1")])
    await cast.add("boss", [ask("ada")], ["Led."], members=["ada"])
    await cast.add("panel", members=["ada", "bob"], kind="council")
    for name, answer, requests in [("boss", "Led.", 3), ("panel", "Final.", 5)]:
        done = await whole(chat, stream, name, messages=HELLO)
        assert (done.choices[0].message.content, done.choices[0].message.tool_calls) == (answer, None)
        assert done.usage.prompt_tokens == 10 * requests


async def test_parameters_reach_the_model_but_cannot_raise_the_agents_limit(chat, cast):
    await cast.add("terse", temperature=0.9, max_tokens=100)
    await chat.create(model="terse", messages=HELLO, temperature=0, max_tokens=5000, stop="END", top_p=0.5)
    await chat.create(model="terse", messages=HELLO, max_completion_tokens=7)
    first, second = cast.requests("terse")
    assert [first[name] for name in ("temperature", "max_tokens", "stop", "top_p")] == [0, 100, ["END"], 0.5]
    assert (second["temperature"], second["max_tokens"]) == (0.9, 7)


@both_ways
async def test_an_answer_that_is_cut_short_says_so(chat, served, stream):
    served.reply("Once upon", Finish("length"))
    assert (await whole(chat, stream, messages=HELLO)).choices[0].finish_reason == "length"


@both_ways
async def test_json_that_is_cut_short_says_so_and_is_not_asked_for_again(chat, served, stream):
    served.reply('{"a": ', Finish("length"))
    [choice] = (await whole(chat, stream, messages=HELLO, response_format={"type": "json_object"})).choices
    assert (choice.message.content, choice.finish_reason, len(served.requests)) == ('{"a": ', "length", 1)


async def test_a_limit_that_is_reached_before_any_text_says_so_too(chat, served):
    served.reply(Finish("length"))
    done = await chat.create(model="assistant", messages=HELLO, max_completion_tokens=5)
    assert (done.choices[0].message.content, done.choices[0].finish_reason) == ("", "length")


@pytest.mark.parametrize(("share", "summarised"), [(0.8, False), (1.2, True)])
async def test_a_supplied_history_is_summarised_only_if_it_does_not_fit(api, chat, served, share, summarised):
    context = await borrow(lambda: chat_models.context_tokens(chat_models.default(api.user.tenant_id)))
    text = "x" * int(context * share * BYTES_PER_TOKEN / 20)
    messages = [user(text), {"role": "assistant", "content": text}] * 10 + HELLO
    await chat.create(model="assistant", messages=messages, max_tokens=100)
    assert (len(served.requests) > 1, len(heard(served.requests[-1])) < 21) == (summarised, summarised)


async def test_a_response_format_is_parsed_by_the_package(chat, served):
    class Pet(pydantic.BaseModel):
        legs: int

    served.reply('{"legs": "four"}')
    served.reply('```json\n{"legs": 4}\n```')
    done = await chat.parse(model="assistant", messages=HELLO, response_format=Pet)
    assert done.choices[0].message.parsed == Pet(legs=4)


@both_ways
async def test_json_is_not_spoilt_by_notes_or_failed_tries(chat, cast, stream):
    replies = ["Let me see.", Call("calculate", expression="1")], ["Not JSON."], ['{"a": 1}']
    await cast.add("free", *replies)
    await cast.add("bound", *replies, output_schema={"type": "object"})
    for name, more in [("free", {"response_format": {"type": "json_object"}}), ("bound", {})]:
        done = await whole(chat, stream, name, messages=HELLO, **more)
        assert done.choices[0].message.content == '{"a":1}'


async def test_images_reach_a_model_that_sees(chat, served, settings, uploads):
    settings.MODEL_SEES = True
    earlier = [user([picture()]), {"role": "assistant", "content": "Teal."}]
    await chat.create(
        model="assistant", messages=[*earlier, user([{"type": "text", "text": "And?"}, picture()])]
    )
    assert pictures_in(served.requests[0]) == 2


async def test_a_file_is_read_as_an_attachment(chat, served, uploads):
    file = {"filename": "notes.txt", "file_data": base64.b64encode(b"The code is 4711.").decode()}
    await chat.create(model="assistant", messages=[user([{"type": "file", "file": file}])])
    assert "The code is 4711." in heard(served.requests[0])[0][1]


async def test_an_image_is_fetched_only_from_where_the_guard_allows(api, chat, served, settings, uploads):
    settings.MODEL_SEES = True

    async def serve(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.0 200 OK\r\nContent-Type: image/png\r\n\r\n" + png())
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        host = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
        messages = [user([{"type": "image_url", "image_url": {"url": f"http://{host}/cat"}}])]
        with pytest.raises(openai.PermissionDeniedError, match="private"):
            await chat.create(model="assistant", messages=messages)
        await AllowedHost.objects.acreate(host=host)
        await chat.create(model="assistant", messages=messages)
    assert pictures_in(served.requests[0]) == 1


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ([picture()], "cannot see images"),
        ([picture(), picture(b"not a picture")], "image-2.png"),
        ([{"type": "image_url", "image_url": {"url": "data:image/png,raw"}}], "base64"),
        ([{"type": "image_url", "image_url": {"url": "file:///picture.png"}}], "image-1"),
    ],
)
async def test_an_image_that_cannot_be_used_is_refused_and_leaves_nothing(chat, uploads, parts, cause):
    with pytest.raises(openai.BadRequestError, match=cause):
        await chat.create(model="assistant", messages=[user(parts)])
    assert (await count(), await Attachment.objects.acount()) == (0, 0)


async def test_text_streams_as_it_comes_and_hanging_up_stops_the_run(api, served):
    served.reply("So far", gate := Gate())
    async with streaming(api.token, messages=HELLO) as line:
        await line.until("So far")
    final = await stored(api)
    assert (final["runs"][0]["status"], final["messages"][1]["content"]) == ("cancelled", "So far")
    assert await asyncio.to_thread(gate.abandoned.wait, 30)


async def test_in_a_session_the_answer_goes_on_without_its_caller(api, served, socket):
    first = await socket.ask("Hello.")
    served.reply("So far", gate := Gate(), " and the rest.")
    async with streaming(api.token, [("x-session-id", first["conversation_id"])], messages=HELLO) as line:
        await line.until("So far")
    gate.open()
    await socket.until("run_finished")
    assert story(await api.snapshot(first))[-1] == ("complete", "So far and the rest.")


async def test_a_silent_stream_is_kept_alive_and_ends_with_its_token(api, served, monkeypatch):
    monkeypatch.setattr(routes, "KEEP_ALIVE_SECONDS", 0.01)
    served.reply(Gate())
    async with streaming(api.token, messages=HELLO) as line:
        await line.until(": keep-alive")
        await borrow(tokens.revoke, api.stored_token)
        await line.until("authentication_error")


async def test_a_run_that_someone_stops_does_not_pass_for_whole(api, served, socket):
    served.reply("So far", Gate())
    async with streaming(api.token, messages=HELLO) as line:
        await line.until("So far")
        await socket.ok("cancel", run_id=str((await Run.objects.aget()).id))
        await line.until('"code":"cancelled"')
    assert "[DONE]" not in line.text


async def test_the_models_are_the_agents_that_the_caller_may_choose(api, cast, outsider):
    await cast.add("open", description="For all.")
    await Agent.objects.acreate(tenant=outsider.tenant, name="theirs")
    async with client_of(api.token) as client:
        assert {"assistant", "open"} <= (names := {each.id async for each in client.models.list()})
        assert "theirs" not in names
        assert (await client.models.retrieve("open")).description == "For all."
        for call in (
            client.models.retrieve("theirs"),
            whole(client.chat.completions, False, "theirs", messages=HELLO),
        ):
            with pytest.raises(openai.NotFoundError, match="no agent named"):
                await call


async def test_the_context_headers_apply(owner, served):
    _, secret = await borrow(lambda: tokens.issue(owner, is_service=True))
    await borrow(lambda: ChatModel.objects.create(provider=chat_models.register().provider, name="other"))
    async with client_of(secret, **{"X-User-Id": "ada", "X-Is-Eval": "1", "X-Model-Name": "other"}) as client:
        await client.chat.completions.create(model="assistant", messages=HELLO)
    made = await Conversation.objects.select_related("user").aget()
    assert (made.user.external_id, made.is_eval, served.requests[0]["model"]) == ("ada", True, "other")
