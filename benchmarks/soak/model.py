"""An OpenAI-compatible model, run as a program, that acts out the script that a prompt names."""

import asyncio
from contextlib import suppress

import orjson
from aiohttp import web

from benchmarks.answers import Answer
from benchmarks.mock_model import DONE, chunk, serve
from benchmarks.soak.plan import Script


async def complete(request: web.Request) -> web.StreamResponse:
    messages = (await request.json())["messages"]
    asked = max(index for index, message in enumerate(messages) if message["role"] == "user")
    script = Script.asked_by(messages[asked]["content"])
    done = sum(bool(message.get("tool_calls")) for message in messages[asked:])
    calls = [
        {
            "index": n,
            "id": f"call_{done}_{n}",
            "function": {"name": name, "arguments": orjson.dumps(a).decode()},
        }
        for n, (name, a) in enumerate([*script.rounds, []][done])
    ]
    answer = Answer(length=15, seed=script.number + done) if calls else script.answer
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    with suppress(ConnectionError):
        await response.prepare(request)
        for token in answer.tokens():
            await response.write(chunk({"content": token}))
            await asyncio.sleep(1 / answer.rate)
        await response.write_eof(
            (chunk({"tool_calls": calls}, "tool_calls") if calls else chunk({}, "stop")) + DONE
        )
    return response


if __name__ == "__main__":
    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    serve(app)
