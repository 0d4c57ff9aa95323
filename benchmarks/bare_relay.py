"""The yardstick, run as a program: the least that takes a model's tokens to a Daphne websocket.

It does what any chat server must. It parses each of the model's events, sends the first token at once and
the rest as a JSON frame every 50 ms, by a timer, so that text is not held back while the model pauses.
It has no Django, no sign-in, no storage and no rendering.
"""

import asyncio
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import cache
from typing import Any

import aiohttp
import orjson
from daphne.server import Server

from benchmarks.mock_model import NAME

GROUP_SECONDS = 0.05

Message = dict[str, Any]
Send = Callable[[Message], Awaitable[None]]


async def application(scope: Message, receive: Callable[[], Awaitable[Message]], send: Send) -> None:
    while True:
        match await receive():
            case {"type": "websocket.connect"}:
                await send({"type": "websocket.accept"})
            case {"type": "websocket.receive", "text": text}:
                await _answer(orjson.loads(text)["content"], send)
            case _:
                return


async def _answer(prompt: str, send: Send) -> None:
    pending: list[str] = []

    async def flush() -> None:
        if pending:
            frame = _frame(type="message_chunk", content="".join(pending))
            pending.clear()
            await send(frame)

    async def keep_flushing() -> None:
        while True:
            await flush()
            await asyncio.sleep(GROUP_SECONDS)

    flusher = None
    try:
        async for token in _tokens(prompt):
            pending.append(token)
            flusher = flusher or asyncio.create_task(keep_flushing())
    finally:
        if flusher:
            flusher.cancel()
    await flush()
    await send(_frame(type="run_finished", status="completed"))


async def _tokens(prompt: str) -> AsyncIterator[str]:
    body = {"model": NAME, "messages": [{"role": "user", "content": prompt}], "stream": True}
    async with _session().post("chat/completions", json=body) as response:
        rest = b""
        async for data in response.content.iter_any():
            *events, rest = (rest + data).split(b"\n\n")
            for event in events:
                if event.startswith(b"data: {") and (
                    token := orjson.loads(event[6:])["choices"][0]["delta"].get("content")
                ):
                    yield token


@cache
def _session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(f"{sys.argv[1]}/", connector=aiohttp.TCPConnector(limit=0))


def _frame(**fields: str) -> Message:
    return {"type": "websocket.send", "text": orjson.dumps(fields).decode()}


def main() -> None:
    def announce() -> None:
        [(host, port)] = server.listening_addresses
        print(f"serving http://{host}:{port}/", flush=True)

    endpoint = "tcp:port=0:interface=127.0.0.1:backlog=1024"
    server = Server(application, endpoints=[endpoint], ready_callable=announce)
    server.run()


if __name__ == "__main__":
    main()
