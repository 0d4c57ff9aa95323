"""The `Model` that agents are given. It outlives any one child process."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import AsyncExitStack, aclosing
from dataclasses import replace

from chatapp.engine.model import ModelError, Output, Request
from chatapp.providers.builtin.connection import Connection

REST_SECONDS = 1.0
_GIVE_WAY_SECONDS = 0.02


class QueuedModel:
    """Sends one request at a time, in order of arrival, to whichever child is running by then.

    The queue is here because a request that waits inside llama.cpp looks like one that hangs.
    """

    def __init__(self, connection: Connection, connect: Callable[[], Awaitable[Connection]]) -> None:
        self.connection = connection
        self._connect = connect
        self._turn = asyncio.Lock()
        self.requests = 0
        """Those that wait, and the one that is being answered."""

    @property
    def name(self) -> str:
        return self.connection.name

    @property
    def context_tokens(self) -> int:
        return self.connection.context_tokens

    async def stream(self, request: Request) -> AsyncGenerator[Output, None]:
        async with AsyncExitStack() as stack:
            self.requests += 1
            stack.callback(self._leave)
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

    def _leave(self) -> None:
        self.requests -= 1


class IdleModel:
    """For what can wait. A request is dropped whenever another comes, and made anew after that one."""

    def __init__(self, model: QueuedModel) -> None:
        self.name, self.context_tokens = model.name, model.context_tokens
        self._model = model

    async def stream(self, request: Request) -> AsyncGenerator[Output, None]:
        while (outputs := await self._try(request)) is None:  # noqa: ASYNC110 - the pause is the point.
            await asyncio.sleep(REST_SECONDS)
        for output in outputs:
            yield output

    async def _try(self, request: Request) -> list[Output] | None:
        if self._model.requests:
            return None
        task = asyncio.create_task(self._gather(request))
        try:
            while not task.done():
                await asyncio.wait([task], timeout=_GIVE_WAY_SECONDS)
                if self._model.requests > 1:
                    return None
            return task.result()
        finally:
            task.cancel()

    async def _gather(self, request: Request) -> list[Output] | None:
        if self._model.requests:
            return None
        async with aclosing(self._model.stream(request)) as outputs:
            return [output async for output in outputs]
