"""A server that speaks each vendor's documented format, and rejects what that vendor documents rejecting.

Replies are scripted as for `ScriptedModel`. Each vendor is at `url_of(vendor)`, and signs its thinking.
"""

import asyncio
import json

import pytest
from aiohttp import web

from chatapp.core.http import close_sessions
from chatapp.providers.native import NativeModel
from chatapp.providers.openai import Endpoint, OpenAIModel
from tests.providers.vendors import anthropic, completions, gemini, responses
from tests.providers.vendors.rules import KEY, Rejected, need
from tests.support.model_server import Drop, Gate, Refuse, ScriptedModel, _wait

MODELS = {
    "anthropic": "claude-opus-4-8",
    "gemini": "gemini-3.1-pro-preview",
    "openai_responses": "gpt-5.5",
    "azure_responses": "gpt-5.5",
    "openai": "gpt-5",
    "azure": "our-deployment",
    "openrouter": "anthropic/claude-opus-4.8",
    "groq": "llama-3.3-70b-versatile",
    "mistral": "mistral-large-latest",
    "deepseek": "deepseek-v4-pro",
    "xai": "grok-4.5",
    "ollama": "qwen3:8b",
    "vllm": "google/gemma-3-27b-it",
    "llamacpp": "gemma-3",
    "lmstudio": "gemma-3",
}
NATIVE = ["anthropic", "gemini", "openai_responses"]
_FORMATS = {
    "anthropic": anthropic,
    "gemini": gemini,
    "openai_responses": responses,
    "azure_responses": responses,
}
_KEY_HEADERS = {
    "gemini": "x-goog-api-key",
    "azure": "api-key",
    "azure_responses": "api-key",
}


class Vendors(ScriptedModel):
    def __init__(self, tls=None):
        self._tls = tls
        self.rejections = []
        super().__init__()

    def reset(self):
        super().reset()
        self.rejections.clear()

    def url_of(self, vendor):
        return f"{self.url}/{vendor}/{'v1beta' if vendor == 'gemini' else 'v1'}"

    def model(self, vendor, name=None, *, sees=True, thinking="", **endpoint):
        fields = {"base_url": self.url_of(vendor), "api_key": KEY, "allow_private": True, **endpoint}
        client = NativeModel if vendor in _FORMATS else OpenAIModel
        return client(Endpoint(vendor=vendor, **fields), name or MODELS[vendor], 128_000, sees, thinking)

    async def _listen(self):
        app = web.Application(client_max_size=2**26)
        app.router.add_get("/{vendor}/{version:v1|v1beta}/models", self._list)
        app.router.add_post("/{vendor}/{version:v1|v1beta}/{path:.*}", self._answer)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1, handler_cancellation=True, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=self._tls).start()
        return f"{'https' if self._tls else 'http'}://127.0.0.1:{self._runner.addresses[0][1]}"

    def _admit(self, request, vendor):
        name = _KEY_HEADERS.get(vendor, "Authorization")
        sent = request.headers.get(name, "")
        need(sent == (f"Bearer {KEY}" if name == "Authorization" else KEY), f"Incorrect API key: {sent}", 401)

    async def _list(self, request):
        vendor = request.match_info["vendor"]
        speech = _FORMATS.get(vendor, completions)
        try:
            self._admit(request, vendor)
        except Rejected as error:
            return web.json_response(speech.error(error), status=error.status)
        return web.json_response(speech.listing(vendor, MODELS[vendor]))

    async def _answer(self, request):
        vendor, body = request.match_info["vendor"], await request.json()
        speech = _FORMATS.get(vendor, completions)
        self.requests.append(body)
        self.headers.append(request.headers)
        try:
            self._admit(request, vendor)
            speech.check(vendor, request, body)
        except Rejected as error:
            self.rejections.append(f"{vendor}: {error}")
            return web.json_response(speech.error(error), status=error.status)
        steps = self._replies.popleft() if self._replies else self.respond(body)
        match steps:
            case [Refuse(status, text, headers)]:
                return web.Response(status=status, text=text, headers=headers)
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for event in speech.events(vendor, body, steps):
            match event:
                case Gate():
                    await _wait(event)
                case Drop():
                    await asyncio.sleep(0.05)  # Let what was written arrive first.
                    request.transport.close()
                    break
                case bytes():
                    await response.write(event)
                case _:
                    name = f"event: {event['type']}\n" if "type" in event else ""
                    await response.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        return response


@pytest.fixture
async def vendors():
    server = Vendors()
    yield server
    await close_sessions()
    server.close()
