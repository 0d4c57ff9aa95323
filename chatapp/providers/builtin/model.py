"""The `Model` that agents are given. It outlives any one child process."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import AsyncExitStack, aclosing
from dataclasses import replace

from chatapp.engine.model import ModelError, Output, Request
from chatapp.providers.builtin.connection import Connection


class QueuedModel:
    """Sends one request at a time, in order of arrival, to whichever child is running by then.

    The queue is here because a request that waits inside llama.cpp looks like one that hangs.
    """

    def __init__(self, connection: Connection, connect: Callable[[], Awaitable[Connection]]) -> None:
        self.connection = connection
        self._connect = connect
        self._turn = asyncio.Lock()

    @property
    def name(self) -> str:
        return self.connection.name

    @property
    def context_tokens(self) -> int:
        return self.connection.context_tokens

    async def stream(self, request: Request) -> AsyncGenerator[Output, None]:
        async with AsyncExitStack() as stack:
            try:
                async with asyncio.timeout(request.timeout) as limit:
                    await stack.enter_async_context(self._turn)
                    connection = await self._connect()
            except TimeoutError:
                message = f"The built-in model stayed busy for the {request.timeout:g} seconds allowed."
                raise ModelError(message, "timeout") from None
            if (deadline := limit.when()) is not None:
                request = replace(request, timeout=deadline - asyncio.get_running_loop().time())
            async for output in await stack.enter_async_context(aclosing(connection.stream(request))):
                yield output
