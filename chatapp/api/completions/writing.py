"""An answer in OpenAI's format: as one object, or as a stream of chunks."""

import time
from collections.abc import Mapping, Sequence

from django.http import HttpResponse

from chatapp.api import responses
from chatapp.api.completions import errors
from chatapp.api.completions.answer import Answer, Piece
from chatapp.api.responses import Send
from chatapp.core import jsontext
from chatapp.core.errors import ChatError


class Whole:
    kind = "chat.completion"

    def __init__(self, send: Send, answer: Answer) -> None:
        self._send = send
        self._answer = answer
        # A run may serve several requests, each from another cursor.
        key = f"chatcmpl-{answer.receipt.run_id.hex}-{answer.receipt.after}"
        self._about = {"id": key, "object": self.kind, "created": int(time.time()), "model": answer.agent}

    async def write(self, pieces: Sequence[Piece]) -> None:
        """Nothing is sent before the end."""

    async def keep_alive(self) -> None:
        """Nothing can be sent before the status is known."""

    async def finish(self) -> None:
        answer = self._answer
        content, calls = answer.whole("content"), answer.tool_calls
        message: dict[str, object] = {"role": "assistant", "content": content or (None if calls else "")}
        if thinking := answer.whole("reasoning_content"):
            message["reasoning_content"] = thinking
        if calls:
            message["tool_calls"] = calls
        body = self._last({"message": message | {"refusal": None}}) | {"usage": self._usage()}
        await responses.deliver(self._send, self._labelled(responses.success(body)))

    async def fail(self, error: ChatError) -> None:
        response = self._labelled(errors.response(error))
        # The server has tried again already. A client that did too would store and pay for its message twice.
        response["X-Should-Retry"] = "false"
        await responses.deliver(self._send, response)

    def _labelled(self, response: HttpResponse) -> HttpResponse:
        response["X-Session-Id"] = str(self._answer.receipt.conversation_id)
        return response

    def _last(self, choice: Mapping[str, object]) -> dict[str, object]:
        answer = self._answer
        assert answer.ending
        return self._about | {
            "choices": [{"index": 0, **choice, "logprobs": None, "finish_reason": answer.ending.reason}],
            "chatapp": answer.receipt.public() | {"citations": list(answer.citations.values())},
        }

    def _usage(self) -> dict[str, int]:
        assert self._answer.ending
        usage = self._answer.ending.usage
        return {
            "prompt_tokens": usage.input_tokens,
            "completion_tokens": usage.output_tokens,
            "total_tokens": usage.input_tokens + usage.output_tokens,
        }


class Streamed(Whole):
    """It holds its headers back until there is something to say, so that an early failure has its status."""

    kind = "chat.completion.chunk"

    def __init__(self, send: Send, answer: Answer, *, with_usage: bool) -> None:
        super().__init__(send, answer)
        self._with_usage = with_usage
        self._started = False

    async def write(self, pieces: Sequence[Piece]) -> None:
        if pieces:
            await self._out("".join(self._delta({field: text}) for field, text in pieces))

    async def keep_alive(self) -> None:
        await self._out(": keep-alive\n\n")

    async def finish(self) -> None:
        calls = [{"index": index, **call} for index, call in enumerate(self._answer.tool_calls)]
        chunks = [self._delta({"tool_calls": [call]}) for call in calls]
        chunks.append(_event(self._last({"delta": {}})))
        if self._with_usage:
            chunks.append(_event(self._about | {"choices": [], "usage": self._usage()}))
        await self._out("".join(chunks) + "data: [DONE]\n\n", last=True)

    async def fail(self, error: ChatError) -> None:
        if self._started:
            await self._out(_event(errors.body(error)), last=True)
        else:
            await super().fail(error)

    def _delta(self, delta: Mapping[str, object]) -> str:
        return _event(self._about | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]})

    async def _out(self, text: str, *, last: bool = False) -> None:
        if not self._started:
            self._started = True
            no_buffering = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
            head = HttpResponse(content_type="text/event-stream", headers=no_buffering)
            await responses.start(self._send, self._labelled(head))
            text = self._delta({"role": "assistant", "content": ""}) + text
        await self._send({"type": "http.response.body", "body": text.encode(), "more_body": not last})


def _event(value: object) -> str:
    return f"data: {jsontext.dump(value)}\n\n"
