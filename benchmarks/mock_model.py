"""An OpenAI-compatible model, run as a program, that streams the answer a prompt names at a steady rate."""

import asyncio
import socket
import time
from contextlib import suppress

import orjson
from aiohttp import web

from benchmarks.answers import Answer

NAME = "mock-model"


async def complete(request: web.Request) -> web.StreamResponse:
    answer = Answer.asked_by((await request.json())["messages"][-1]["content"])
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    with suppress(ConnectionError):
        await response.write(_chunk({"role": "assistant", "content": ""}))
        start = time.monotonic()
        for index, token in enumerate(answer.tokens()):
            await asyncio.sleep(start + index / answer.rate - time.monotonic())
            await response.write(_chunk({"content": token}))
        await response.write_eof(_chunk({}, "stop") + b"data: [DONE]\n\n")
    return response


def _chunk(delta: dict[str, str], finish_reason: str | None = None) -> bytes:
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
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    print(f"serving http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
    web.run_app(app, sock=listener, access_log=None, print=None, backlog=1024, shutdown_timeout=1)


if __name__ == "__main__":
    main()
