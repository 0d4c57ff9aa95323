"""A server that answers with exactly the bytes that a test gives it, and shorthands for writing them."""

import asyncio
import json
import re
from contextlib import suppress
from dataclasses import dataclass, field

import pytest

from chatapp.core.http import close_sessions
from chatapp.engine.messages import UserMessage
from chatapp.engine.model import Call, End, ModelError, Request, Text, Thinking
from chatapp.providers.openai import Endpoint, OpenAIModel

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
LAST = b"0\r\n\r\n"
DONE = b"data: [DONE]\n\n"
HANG_UP = object()
HELLO = Request("", [UserMessage("Hello")])


def event(chunk):
    return f"data: {json.dumps(chunk)}\n\n".encode()


def delta(content=None, *, finish=None, **fields):
    return event(
        {"choices": [{"index": 0, "delta": {"content": content, **fields}, "finish_reason": finish}]}
    )


def framed(*blocks):
    return b"".join(b"%x\r\n%s\r\n" % (len(block), block) for block in blocks if block)


def response(status, body, *headers):
    body = (body if isinstance(body, str) else json.dumps(body)).encode()
    return (
        "\r\n".join([f"HTTP/1.1 {status} X", f"Content-Length: {len(body)}", *headers, "", ""]).encode()
        + body
    )


@dataclass
class Result:
    text: str = ""
    thinking: str = ""
    calls: list = field(default_factory=list)
    end: End | None = None
    error: ModelError | None = None


async def collect(stream):
    result = Result()
    try:
        async for output in stream:
            assert result.end is None
            match output:
                case Text(text):
                    assert text
                    result.text += text
                case Thinking(text):
                    assert text
                    result.thinking += text
                case Call(name, arguments):
                    result.calls.append((name, arguments))
                case End():
                    result.end = output
    except ModelError as error:
        result.error = error
    assert (result.end is None) != (result.error is None)
    return result


class WireServer:
    """Each request is answered by `steps`: bytes to send, an async function of the writer, or `HANG_UP`."""

    def __init__(self):
        self.steps = []
        self.heads = []
        self.connections = 0
        self.disconnected = asyncio.Event()
        self._tasks = []

    async def listen(self, ssl=None):
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0, ssl=ssl, backlog=256)
        self.port = self._server.sockets[0].getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/v1"

    async def close(self):
        self._server.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def stream(self, request=HELLO, **endpoint):
        endpoint = Endpoint(**{"base_url": self.url, "allow_private": True, **endpoint})
        return OpenAIModel(endpoint, "some-model").stream(request)

    async def answer(self, *steps, request=HELLO, **endpoint):
        self.steps = steps
        return await collect(self.stream(request, **endpoint))

    async def play(self, *blocks, **endpoint):
        """Answer with a well-framed 200 whose body is `blocks`."""
        return await self.answer(HEAD + framed(*blocks) + LAST, **endpoint)

    def _accept(self, reader, writer):
        self.connections += 1
        self._tasks.append(asyncio.create_task(self._serve(reader, writer)))

    async def _serve(self, reader, writer):
        try:
            with suppress(asyncio.IncompleteReadError, ConnectionError):
                while head := await reader.readexactly(1):
                    if head != b"P":  # A TLS handshake.
                        writer.write(response(400, ""))
                        return
                    head += await reader.readuntil(b"\r\n\r\n")
                    await reader.readexactly(int(re.search(rb"Content-Length: (\d+)", head)[1]))
                    self.heads.append(head.decode())
                    for step in self.steps:
                        if step is HANG_UP:
                            return
                        if isinstance(step, bytes):
                            writer.write(step)
                        else:
                            await step(writer)
        finally:
            writer.close()
            self.disconnected.set()


@pytest.fixture
async def wire():
    server = WireServer()
    await server.listen()
    yield server
    await close_sessions()
    await server.close()
