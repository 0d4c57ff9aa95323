"""The adapter: a request goes out, and the engine's outputs come back."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass

from chatapp.engine.model import ModelError, Output, Request
from chatapp.providers.openai import errors
from chatapp.providers.openai.assembly import Assembly
from chatapp.providers.openai.body import request_body
from chatapp.providers.openai.dialects import dialect_of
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

    async def stream(self, request: Request) -> AsyncGenerator[Output, None]:
        dialect = dialect_of(self.endpoint.completions_url().raw_host or "")
        body = request_body(self.name, request, dialect, sees=self.sees)
        reader, assembly = ChunkReader(), Assembly()
        answering = False
        failure: ModelError | None = None
        async with Exchange(self.endpoint, body, request.timeout) as exchange:
            try:
                while not reader.done:
                    block = await exchange.read()
                    for piece in assembly.add(reader.feed(block) if block else reader.close()):
                        answering = True
                        yield piece
                    if not block:
                        break
                    if answering and not assembly.finished and len(block) < _BACKLOG_BYTES:
                        await exchange.rest()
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
        for output in assembly.ending(done=reader.done):
            yield output
