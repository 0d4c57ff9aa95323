"""An OpenAI-compatible model, run as a program, that streams the answer a prompt names at a steady rate."""

import asyncio
import socket
import time
from contextlib import suppress

import orjson
from aiohttp import web

from benchmarks.answers import LEADER_SAYS, Answer

NAME = "mock-model"
DONE = b"data: [DONE]\n\n"
_written: dict[str, dict[str, float]] = {}
"""By prompt: how many tokens were sent, and when the last was due, on the clock that all processes share."""


async def complete(request: web.Request) -> web.StreamResponse:
    body = await request.json()
    if any(tool["function"]["name"] == "ask_agent" for tool in body.get("tools", [])):
        return web.Response(body=_lead(body["messages"][-1]), content_type="text/event-stream")
    answer = Answer.asked_by(body["messages"][-1]["content"])
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    with suppress(ConnectionError):
        await response.write(chunk({"role": "assistant", "content": ""}))
        start = time.monotonic()
        written = _written[answer.prompt] = {"tokens": 0, "due": start + (answer.length - 1) / answer.rate}
        for index, token in enumerate(answer.tokens()):
            await asyncio.sleep(start + index / answer.rate - time.monotonic())
            await response.write(chunk({"content": token}))
            written["tokens"] += 1
        await response.write_eof(chunk({}, "stop") + DONE)
    return response


async def list_models(request: web.Request) -> web.Response:
    return web.json_response(
        {"object": "list", "data": [{"id": NAME, "object": "model", "owned_by": "mock"}]}
    )


async def take_written(request: web.Request) -> web.Response:
    response = web.json_response(_written)
    _written.clear()
    return response


def _lead(last: dict[str, str]) -> bytes:
    if last["role"] == "tool":
        return chunk({"content": LEADER_SAYS}, "stop") + DONE
    tasks = [orjson.dumps({"agent": "assistant", "task": task}) for task in last["content"].splitlines()]
    calls = [
        {"index": index, "id": f"call_{index}", "function": {"name": "ask_agent", "arguments": task.decode()}}
        for index, task in enumerate(tasks)
    ]
    return chunk({"tool_calls": calls}, "tool_calls") + DONE


def chunk(delta: dict[str, object], finish_reason: str | None = None) -> bytes:
    chunk = {
        "id": "chatcmpl-0123456789abcdef",
        "object": "chat.completion.chunk",
        "created": int(time.time()),
        "model": NAME,
        "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}],
    }
    return b"data: " + orjson.dumps(chunk) + b"\n\n"


def main() -> None:
    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    app.router.add_get("/v1/models", list_models)
    app.router.add_delete("/v1/written", take_written)
    serve(app)


def serve(app: web.Application) -> None:
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    print(f"serving http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
    web.run_app(app, sock=listener, access_log=None, print=None, backlog=1024, shutdown_timeout=1)


if __name__ == "__main__":
    main()
