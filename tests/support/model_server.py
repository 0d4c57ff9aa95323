"""An OpenAI-compatible model that says what a test tells it to, over real HTTP.

A reply is a list of steps:

    model.reply("Let me check.", Call("calculate", expression="6*7"))
    model.reply("It is ", gate := Gate(), "42.")
"""

import asyncio
import json
import threading
from collections import deque
from dataclasses import dataclass, field

from aiohttp import web

NAME = "scripted"


@dataclass
class Think:
    text: str


class Call:
    """A tool call. A second positional argument is sent as the arguments' raw text."""

    def __init__(self, name, raw=None, /, **arguments):
        self.name = name
        self.arguments = json.dumps(arguments) if raw is None else raw


@dataclass
class Gate:
    """Holds the reply until the test opens it. Works from any thread."""

    reached: threading.Event = field(default_factory=threading.Event)
    opened: threading.Event = field(default_factory=threading.Event)
    abandoned: threading.Event = field(default_factory=threading.Event)

    def open(self):
        self.opened.set()


@dataclass
class Refuse:
    """An HTTP error in place of a stream."""

    status: int
    body: str = '{"error": {"message": "refused"}}'
    headers: dict = field(default_factory=dict)


@dataclass
class Finish:
    reason: str


class Drop:
    """Cuts the connection."""


class ScriptedModel:
    """Gives its queued replies in order, then whatever `respond(body)` returns."""

    def __init__(self):
        self.requests = []
        self.headers = []
        self._replies = deque()
        self.reset()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.url = asyncio.run_coroutine_threadsafe(self._listen(), self._loop).result()

    def reply(self, *steps):
        self._replies.append(steps)

    def reset(self):
        self.requests.clear()
        self.headers.clear()
        self._replies.clear()
        self.respond = lambda body: ["OK."]

    def close(self):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _listen(self):
        app = web.Application(client_max_size=2**26)
        app.router.add_post("/v1/chat/completions", self._complete)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1, handler_cancellation=True, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        return f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"

    async def _complete(self, request):
        body = await request.json()
        self.requests.append(body)
        self.headers.append(request.headers)
        steps = self._replies.popleft() if self._replies else self.respond(body)
        match steps:
            case [Refuse(status, text, headers)]:
                return web.Response(status=status, text=text, headers=headers)
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        calls, finish = 0, "stop"
        for step in steps:
            match step:
                case str():
                    await response.write(_chunk({"content": step}))
                case Think(text):
                    await response.write(_chunk({"reasoning_content": text}))
                case Call():
                    function = {"name": step.name, "arguments": step.arguments}
                    call = {"index": calls, "id": f"call_{calls}", "type": "function", "function": function}
                    await response.write(_chunk({"tool_calls": [call]}))
                    calls, finish = calls + 1, "tool_calls"
                case Gate():
                    await _wait(step)
                case Finish(reason):
                    finish = reason
                case float():
                    await asyncio.sleep(step)
                case Drop():
                    await asyncio.sleep(0.05)  # Let what was written arrive first.
                    request.transport.close()
                    return response
        usage = {"prompt_tokens": 10, "completion_tokens": 5}
        await response.write(_chunk({}, finish, usage=usage) + b"data: [DONE]\n\n")
        return response


def _chunk(delta, finish=None, **more):
    chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}], **more}
    return f"data: {json.dumps(chunk)}\n\n".encode()


async def _wait(gate):
    gate.reached.set()
    try:
        while not gate.opened.is_set():  # noqa: ASYNC110 - the gate belongs to another thread.
            await asyncio.sleep(0.005)
    except asyncio.CancelledError:
        gate.abandoned.set()
        raise
