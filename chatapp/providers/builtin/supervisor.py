"""Chooses the built-in model and keeps it running."""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import NoReturn

from chatapp.engine.messages import UserMessage
from chatapp.engine.model import Model, ModelError, Parameters, Request, ToolSpec
from chatapp.providers.builtin.connection import Connection
from chatapp.providers.builtin.model import IdleModel, QueuedModel
from chatapp.providers.builtin.process import spawn
from chatapp.providers.builtin.protocol import Job, Progress
from chatapp.providers.builtin.sources import Source, default_cache, sources_for
from chatapp.providers.builtin.status import CannotRun, Status

RESTART_DELAYS: Sequence[float] = (0, 1, 4)
"""Seconds before each restart in a row. One more death, and the model is given up."""
STEADY_SECONDS = 300
"""A process that has answered for this long starts the count again."""

logger = logging.getLogger(__name__)


class BuiltinModel:
    """`choice` is the value of `CHATAPP_LOCAL_MODEL`. Use an instance from one event loop only."""

    def __init__(
        self,
        choice: str = "",
        *,
        cache: Path | None = None,
        on_change: Callable[[Status], None] | None = None,
    ) -> None:
        self.status = Status("idle")
        self._choice = choice.strip()
        self._cache = (cache or default_cache()).absolute()
        self._on_change = on_change
        self._task: asyncio.Task[None] | None = None
        self._model: QueuedModel | None = None
        self._settled = asyncio.Event()

    def start(self) -> None:
        """Begin in the background, unless the model is starting or ready."""
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._run(), name="built-in model")
            self._announce(Status("loading"))

    async def ready(self) -> Model:
        """Start if need be, and wait. The model that this returns goes on working across restarts."""
        self.start()
        return await self._wait()

    async def when_idle(self) -> Model:
        """The model for requests that give way to all others. This does not start it."""
        return IdleModel(await self._wait())

    async def warm(self, instructions: str, tools: Sequence[ToolSpec]) -> None:
        """Have the model read an agent's prompt now, so that the first question does not wait for that."""
        request = Request(instructions, [UserMessage("Hello")], tools, Parameters(max_tokens=1))
        with suppress(ModelError):  # A real request will meet the same error, and has someone to tell.
            async with aclosing((await self.ready()).stream(request)) as stream:
                async for _ in stream:
                    pass

    async def stop(self) -> None:
        if task := self._task:
            if not task.cancelling():
                task.cancel()
            await asyncio.wait([task])
            if task is self._task:
                self._announce(Status("idle"))

    async def _wait(self) -> QueuedModel:
        while self.status.state not in ("idle", "ready", "failed"):
            await self._settled.wait()
        if self.status.state == "ready" and self._model:
            return self._model
        raise ModelError(self.status.reason or "The built-in model was stopped.", "unavailable")

    async def _connect(self) -> Connection:
        return (await self._wait()).connection

    async def _run(self) -> None:
        try:
            await self._try_each(await asyncio.to_thread(sources_for, self._choice, self._cache))
        except CannotRun as error:
            self._announce(Status("failed", self.status.name, reason=str(error)))
        except Exception as error:  # Whoever waits must hear of it.
            logger.exception("The built-in model failed")
            self._announce(Status("failed", self.status.name, reason=f"The built-in model failed: {error}"))

    async def _try_each(self, sources: list[Source]) -> NoReturn:
        preferred = sources[0]
        failures: list[str] = []
        # What is on disk goes first, so that a later start never waits for the network.
        for source in sorted(sources, key=lambda source: not source.is_on_disk()):
            status = Status("loading", source.name)
            if source is not preferred:
                status = replace(
                    status, is_fallback=True, reason=" ".join(failures) or _not_fetched(preferred)
                )
            try:
                await self._keep_running(source, status)
            except CannotRun as error:
                failures.append(f"{source.name} is not available. {error}")
        raise CannotRun(" ".join(failures))

    async def _keep_running(self, source: Source, loading: Status) -> NoReturn:
        def show(progress: Progress) -> None:
            self._announce(replace(loading, **asdict(progress)))

        self._announce(loading)
        deaths = 0
        while True:
            job = Job(source, secrets.token_urlsafe())
            async with spawn(job) as child:
                connection = Connection(job, await child.listening(show))
                try:
                    await connection.check()
                except CannotRun:
                    await child.raise_if_dying()
                    raise
                self._model = self._model or QueuedModel(connection, self._connect)
                self._model.connection = connection
                self._announce(replace(loading, state="ready"))
                since = time.monotonic()
                cause = await child.ended()
                self._announce(loading)
            deaths = 1 if time.monotonic() - since > STEADY_SECONDS else deaths + 1
            if deaths > len(RESTART_DELAYS):
                raise CannotRun(f"It stopped {deaths} times in a row. {cause}")
            logger.warning("Starting %s again. %s", source.name, cause)
            await asyncio.sleep(RESTART_DELAYS[deaths - 1])

    def _announce(self, status: Status) -> None:
        if status == self.status:
            return
        self.status = status
        if status.state in ("idle", "ready", "failed"):
            self._settled.set()
        else:
            self._settled.clear()
        if self._on_change:
            try:
                self._on_change(status)
            except Exception:
                logger.exception("A listener to the built-in model's status failed")


def _not_fetched(source: Source) -> str:
    return f"{source.name} has not been downloaded. To try it, start with CHATAPP_LOCAL_MODEL={source.repo}."
