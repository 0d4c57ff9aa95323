"""The tool loop. Its next step is a function of the history, so a run can go on in any process."""

import asyncio
import time
from collections.abc import AsyncGenerator, Iterable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace

from chatapp.engine import calls, history, phases, tokens
from chatapp.engine.events import (
    Checkpoint,
    Event,
    Finished,
    MessageCompleted,
    Retrying,
    ToolCompleted,
    ToolStarted,
)
from chatapp.engine.messages import AssistantMessage, Message, ToolMessage
from chatapp.engine.model import Model, ModelError, Parameters, Request
from chatapp.engine.response import Response
from chatapp.engine.tool import Tool

RETRY_DELAYS = (1.0, 2.0, 4.0)
LONGEST_RETRY_AFTER = 60
_ANSWER_TOKENS = 4096


@dataclass(frozen=True)
class ChatAgent:
    model: Model
    instructions: str = ""
    tools: Sequence[Tool] = ()
    parameters: Parameters = field(default_factory=Parameters)
    max_rounds: int = 8
    time_limit: float = 1800

    async def run(
        self, earlier: Sequence[Message], *, done: Sequence[Message] = (), no_tools: bool = False
    ) -> AsyncGenerator[Event, None]:
        """Answer the last question in `earlier`. To resume a run, pass the messages that it has `done`."""
        deadline = time.monotonic() + self.time_limit
        tools = {} if no_tools else {tool.name: tool for tool in self.tools}
        own = {message.id: message for message in done}
        for abandoned in calls.give_up_unrepeatable(_open_calls(own.values()), tools):
            own[abandoned.message.id] = abandoned.message
            yield abandoned
        finished = _has_answer(done)
        try:
            while not finished:
                step: AsyncGenerator[Event, None]
                if pending := _open_calls(own.values()):
                    yield Checkpoint()
                    step = calls.run_all(pending, tools, self._left(deadline))
                else:
                    finished = True  # Unless the model calls a tool.
                    step = self._respond(earlier, list(own.values()), tools, deadline)
                async with aclosing(step):
                    async for event in step:
                        if isinstance(event, MessageCompleted | ToolStarted | ToolCompleted):
                            own[event.message.id] = event.message
                            finished = finished and not isinstance(event, ToolStarted)
                        yield event
        except ModelError as error:
            yield Finished(error)
        else:
            yield Finished()

    async def _respond(
        self, earlier: Sequence[Message], own: Sequence[Message], tools: Mapping[str, Tool], deadline: float
    ) -> AsyncGenerator[Event, None]:
        """Get one response. A request is tried again only while nobody has seen any of its output."""
        rounds = len({message.step_id for message in own if isinstance(message, ToolMessage)})
        request = self._request([*earlier, *own], tools if rounds < self.max_rounds else {})
        retry = 0
        while True:
            response = Response(phases.while_streaming(after_tools=rounds > 0))
            try:
                stream = self.model.stream(replace(request, timeout=self._left(deadline)))
                async with aclosing(stream):
                    async for output in stream:
                        if delta := response.take(output):
                            yield delta
                        if response.full:
                            break
                break
            except ModelError as error:
                if response.visible:
                    for event in response.close(request, "failed"):
                        yield event
                    raise
                if error.code == "context_too_long" and (smaller := _halved(request)):
                    request = smaller
                    continue
                delay = _retry_delay(error, retry, deadline)
                if delay is None:
                    raise
                retry += 1
                yield Retrying(error, delay, retry, len(RETRY_DELAYS))
                await asyncio.sleep(delay)
        for event in response.close(request, "complete"):
            yield event
        if response.calls and not request.tools and not response.visible:
            raise ModelError("The model asked for a tool when it had to answer, and wrote nothing.")

    def _request(self, messages: Sequence[Message], tools: Mapping[str, Tool]) -> Request:
        bare = Request(self.instructions, (), [tool.spec for tool in tools.values()], self.parameters)
        context = self.model.context_tokens
        answer = min(self.parameters.max_tokens or min(_ANSWER_TOKENS, context // 4), context // 2)
        budget = context - answer - tokens.in_request(bare)
        return replace(bare, history=history.fit(history.repair(messages), budget))

    def _left(self, deadline: float) -> float:
        if (seconds := deadline - time.monotonic()) <= 0:
            raise ModelError(f"The run reached its time limit of {self.time_limit:g} seconds.", "timeout")
        return seconds


def _open_calls(messages: Iterable[Message]) -> list[ToolMessage]:
    return [m for m in messages if isinstance(m, ToolMessage) and m.status == "running"]


def _has_answer(done: Sequence[Message]) -> bool:
    match done:
        case [*_, AssistantMessage(status="complete", phase="complete" | "post")]:
            return True
    return False


def _halved(request: Request) -> Request | None:
    """A smaller request, for when the model's real context proves smaller than the stated one."""
    size = tokens.in_history(request.history)
    shorter = history.fit(list(request.history), size // 2)
    return replace(request, history=shorter) if tokens.in_history(shorter) < size else None


def _retry_delay(error: ModelError, retry: int, deadline: float) -> float | None:
    if not error.retryable or retry >= len(RETRY_DELAYS):
        return None
    delay = RETRY_DELAYS[retry] if error.retry_after is None else error.retry_after
    return delay if delay <= min(LONGEST_RETRY_AFTER, deadline - time.monotonic()) else None
