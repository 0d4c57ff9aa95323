"""The built-in model as one run sees it: started only if someone in the run speaks with it."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from chatapp.engine.model import Model, ModelError, Output, Request
from chatapp.providers.builtin.supervisor import BuiltinModel

SMALLEST_CONTEXT = 4096


class Standby:
    name = "built-in"

    def __init__(self, builtin: BuiltinModel) -> None:
        self._builtin = builtin
        self._model: Model | None = None
        self._failure: ModelError | None = None

    @property
    def context_tokens(self) -> int:
        return self._model.context_tokens if self._model else SMALLEST_CONTEXT

    async def wait(self) -> None:
        """A failure to start is kept for each request, where it fails one member or brings in a fallback."""
        if not (self._model or self._failure):
            try:
                self._model = await self._builtin.ready()
            except ModelError as error:
                self._failure = error

    async def stream(self, request: Request) -> AsyncGenerator[Output, None]:
        await self.wait()
        if self._model is None:
            raise self._failure or ModelError("The built-in model has not started.", "unavailable")
        async with aclosing(self._model.stream(request)) as outputs:
            async for output in outputs:
                yield output
