"""The official `openai` package, pointed at the application in this process."""

import asyncio
import json
from contextlib import asynccontextmanager

import httpx2
import openai

from chatapp.models import Conversation
from chatapp.models.transactions import borrow
from tests.runs.test_client_tools import WEATHER
from tests.support.sockets import PATIENCE


def client_of(token, **headers):
    from chatapp.asgi import application

    return openai.AsyncOpenAI(
        api_key=token,
        base_url="http://testserver/v1",
        default_headers=headers,
        max_retries=0,
        http_client=httpx2.AsyncClient(transport=httpx2.ASGITransport(application)),
    )


def user(content):
    return {"role": "user", "content": content}


TOOLS = [{"type": "function", "function": WEATHER}]
QUESTION = [user("Weather?")]


def results(done, *texts):
    """The model's message and its calls' results, as a client appends them."""
    message = done.choices[0].message
    calls = [
        {
            "id": c.id,
            "type": "function",
            "function": {"name": c.function.name, "arguments": c.function.arguments},
        }
        for c in message.tool_calls
    ]
    answers = [
        {"role": "tool", "tool_call_id": call["id"], "content": text}
        for call, text in zip(calls, texts, strict=True)
    ]
    return [{"role": "assistant", "content": message.content, "tool_calls": calls}, *answers]


async def whole(chat, stream, model="assistant", **request):
    """The completion, asked for at once or gathered from its stream by the package."""
    if not stream:
        return await chat.create(model=model, **request)
    state = openai.lib.streaming.chat.ChatCompletionStreamState()
    options = {"stream": True, "stream_options": {"include_usage": True}}
    async for chunk in await chat.create(model=model, **options, **request):
        openai.types.chat.ChatCompletionChunk.model_validate(chunk.to_dict())
        state.handle_chunk(chunk)
    return state.current_completion_snapshot


def heard(request):
    """What a model was sent, less the instructions."""
    return [(m["role"], m.get("content")) for m in request["messages"] if m["role"] != "system"]


async def stored(api):
    """The one conversation, from REST."""
    only = await Conversation.objects.aget()
    return (await api.acall("GET", f"conversations/{only.id}")).json()


async def count():
    return await borrow(Conversation.objects.count)


class Line:
    """One request, whose response is read as it comes."""

    def __init__(self):
        self.inbound, self.outbound, self.text = asyncio.Queue(), asyncio.Queue(), ""

    async def until(self, text):
        while text not in self.text:
            message = await asyncio.wait_for(self.outbound.get(), PATIENCE)
            self.text += message.get("body", b"").decode()


@asynccontextmanager
async def streaming(token, headers=(), **body):
    """Leaving the block hangs up."""
    from chatapp.asgi import application

    line = Line()
    pairs = [(b"authorization", f"Bearer {token}".encode()), *((k.encode(), v.encode()) for k, v in headers)]
    scope = {"type": "http", "method": "POST", "path": "/v1/chat/completions", "headers": pairs}
    request = {"model": "assistant", "stream": True, **body}
    line.inbound.put_nowait({"type": "http.request", "body": json.dumps(request).encode()})
    task = asyncio.create_task(
        application(scope | {"query_string": b""}, line.inbound.get, line.outbound.put)
    )
    try:
        yield line
    finally:
        line.inbound.put_nowait({"type": "http.disconnect"})
        await task
