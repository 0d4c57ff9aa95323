"""A model for a program that uses the engine as a library, where no server closes the connections."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

from chatapp.core.http import close_sessions, parse_url
from chatapp.engine.model import Output, Request
from chatapp.providers.openai.endpoint import Endpoint
from chatapp.providers.openai.model import OpenAIModel

_closers: dict[asyncio.AbstractEventLoop, AsyncGenerator[None, None]] = {}


def connect(
    base_url: str, name: str, *, api_key: str = "", context_tokens: int = OpenAIModel.context_tokens
) -> OpenAIModel:
    """The address is the programmer's own choice, so it may be private. Nothing is sent yet."""
    parse_url(base_url)
    return _Standalone(Endpoint(base_url, api_key, allow_private=True), name, context_tokens)


class _Standalone(OpenAIModel):
    async def stream(self, request: Request) -> AsyncGenerator[Output, None]:
        if (loop := asyncio.get_running_loop()) not in _closers:
            await anext(_closers.setdefault(loop, _until_shutdown()))
        async with aclosing(super().stream(request)) as outputs:
            async for output in outputs:
                yield output


async def _until_shutdown() -> AsyncGenerator[None, None]:
    """A loop has no hook for its end, but `asyncio.run` closes the generators that are still open."""
    try:
        yield
    finally:
        del _closers[asyncio.get_running_loop()]
        await close_sessions()
