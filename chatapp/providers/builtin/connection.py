"""Requests to a child process that is listening."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace

from chatapp.engine.messages import UserMessage
from chatapp.engine.model import ModelError, Output, Parameters, Reply, Request, Text, Thinking
from chatapp.providers.builtin.profiles import profile_for
from chatapp.providers.builtin.protocol import Job, Listening
from chatapp.providers.builtin.status import CannotRun
from chatapp.providers.openai import Endpoint, OpenAIModel

FIRST_REQUEST_SECONDS = 120
# A slow processor reads a full context for minutes before it writes a word.
SILENCE_SECONDS = 900


class Connection:
    def __init__(self, job: Job, listening: Listening) -> None:
        self.name = job.source.name
        self.context_tokens = listening.context_tokens
        self.supports_tools = listening.supports_tools
        endpoint = Endpoint(
            base_url=f"{listening.address}/v1",
            api_key=job.api_key,
            allow_private=True,
            silence_seconds=SILENCE_SECONDS,
            keep_alive=False,  # llama.cpp now and then drops a connection that is reused after a stream.
        )
        self._model = OpenAIModel(endpoint, self.name, self.context_tokens, sees=False)

    def stream(self, request: Request) -> AsyncGenerator[Output, None]:
        if request.tools and not self.supports_tools:
            # llama.cpp would drop the tools without a word, and the model would make up their results.
            raise ModelError(
                f"{self.name} cannot call tools: its chat template has no place for them. "
                "Use an agent without tools, or another model."
            )
        parameters = profile_for(self.name).fill(request.parameters)
        history = [_with_failures_marked(item) for item in request.history]
        return self._model.stream(replace(request, history=history, parameters=parameters))

    async def check(self) -> None:
        """Make a first short request, since a model may load and still be unable to answer."""
        request = Request(
            "", [UserMessage("Say hello.")], (), Parameters(max_tokens=4), timeout=FIRST_REQUEST_SECONDS
        )
        try:
            async with aclosing(self.stream(request)) as stream:
                outputs = [output async for output in stream]
        except ModelError as error:
            raise CannotRun(f"It failed a first short request. {error}") from None
        if not any(isinstance(output, Text | Thinking) and output.text.strip() for output in outputs):
            raise CannotRun("It gave an empty answer to a first short request.")


def _with_failures_marked(item: UserMessage | Reply) -> UserMessage | Reply:
    """The wire format has no flag for a failed call, and a small model takes an error for the answer."""
    if isinstance(item, UserMessage):
        return item
    calls = (
        replace(call, content=f"Error: {call.content}") if call.status == "failed" else call
        for call in item.calls
    )
    return replace(item, calls=tuple(calls))
