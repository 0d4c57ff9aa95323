"""The adapter: a request goes out, and the engine's outputs come back."""

from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack
from dataclasses import dataclass
from time import monotonic

from chatapp.engine.model import ModelError, Output, Request
from chatapp.providers import memos
from chatapp.providers.openai import errors, options
from chatapp.providers.openai.assembly import Assembly
from chatapp.providers.openai.body import request_body
from chatapp.providers.openai.dialects import Dialect, dialect_for
from chatapp.providers.openai.endpoint import Endpoint
from chatapp.providers.openai.exchange import Exchange
from chatapp.providers.openai.sse import ChunkReader

# A read this large means that more is waiting.
_BACKLOG_BYTES = 32 * 1024


@dataclass(frozen=True)
class OpenAIModel:
    endpoint: Endpoint
    name: str
    context_tokens: int = 128_000
    sees: bool = True
    """If not, it is told in words of each image that is left out."""
    thinking: str = ""
    """How hard it is to think, as a `reasoning_effort`. If empty, that is left to the model."""

    async def stream(self, request: Request) -> AsyncGenerator[Output, None]:
        dialect = dialect_for(self.endpoint)
        reader, assembly = ChunkReader(), Assembly()
        answering = False
        failure: ModelError | None = None
        async with AsyncExitStack() as stack:
            exchange = await self._open(request, dialect, stack)
            try:
                while not reader.done:
                    block = await exchange.read()
                    for piece in assembly.add(reader.feed(block) if block else reader.close()):
                        answering = True
                        yield piece
                    if not block:
                        break
                    if answering and not (assembly.finished or reader.done) and len(block) < _BACKLOG_BYTES:
                        exchange.rest()
                await exchange.drain()
            # Once the model has finished, a connection that breaks or stalls costs only the usage.
            except ConnectionError:
                failure = None if assembly.finished else errors.disconnected(answering=answering)
            except ModelError as error:
                failure = None if assembly.finished and error.code == "timeout" else error
            except errors.Reported as error:
                failure = errors.reported(self.endpoint, error, answering=answering)
        if answering or not failure:  # Otherwise, held text would only stand in the way of a retry.
            for piece in assembly.held_text():
                yield piece
        if failure:
            raise failure
        signed = assembly.signatures.kept()
        memo = self.endpoint.memos(self.name).write(signed) if signed or dialect.thinking == "always" else ""
        for output in assembly.ending(done=reader.done, memo=memo):
            yield output

    async def _open(self, request: Request, dialect: Dialect, stack: AsyncExitStack) -> Exchange:
        """A request that is refused for something which it can do without is sent again, corrected."""
        url, began = self.endpoint.completions_url(), monotonic()
        own: memos.Memos | None = self.endpoint.memos(self.name)
        tried = [options.chosen(self.name, request, dialect, self.thinking)]
        refusals: list[errors.Refused] = []
        while True:
            body = request_body(self.name, request, dialect, tried[-1], own, sees=self.sees)
            seconds = None if request.timeout is None else request.timeout - (monotonic() - began)
            try:
                return await stack.enter_async_context(Exchange(self.endpoint, url, body, seconds))
            except errors.Refused as refusal:
                if own and memos.are_to_blame(refusal.text):
                    own = None
                    continue
                refusals.append(refusal)
                if (amended := options.amended(tried[-1], refusal.text)) is None:
                    raise
                if amended in tried:
                    raise refusals[tried.index(amended)] from None
                tried.append(amended)
