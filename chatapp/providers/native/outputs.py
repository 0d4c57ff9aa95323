"""pydantic-ai's events and errors as the engine's."""

import logging

from pydantic_ai import exceptions
from pydantic_ai.messages import (
    ModelResponse,
    ModelResponseStreamEvent,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
    ThinkingPart,
    ThinkingPartDelta,
    ToolCallPart,
)

from chatapp.core import jsontext, limits
from chatapp.core.text import shorten
from chatapp.engine.model import Call, End, ModelError, Text, Thinking
from chatapp.providers.openai import Endpoint, errors
from chatapp.providers.openai.assembly import counted

logger = logging.getLogger(__name__)

_BLOCK_DETAILS = ("refusal", "block_reason_message", "block_reason", "finish_reason")


class Reader:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._answering = False
        self._thought_index: int | None = None

    def piece(self, event: ModelResponseStreamEvent) -> Text | Thinking | None:
        match event:
            case (
                PartDeltaEvent(delta=TextPartDelta(content_delta=text)) | PartStartEvent(part=TextPart(text))
            ) if text:
                self._answering = True
                return Text(_as_text(text))
            case (
                PartDeltaEvent(delta=ThinkingPartDelta(content_delta=str(text)))
                | PartStartEvent(part=ThinkingPart(text))
            ) if text:
                gap = "" if self._thought_index in (None, event.index) else "\n\n"
                self._answering, self._thought_index = True, event.index
                return Thinking(gap + _as_text(text))
        return None

    def ending(self, response: ModelResponse, memo: str) -> list[Call | End]:
        details = response.provider_details or {}
        if response.finish_reason == "content_filter":
            raise errors.declined(
                self._endpoint, str(next(filter(None, map(details.get, _BLOCK_DETAILS)), ""))
            )
        if response.finish_reason == "error":
            reason = shorten(str(details.get("finish_reason")), 50)
            # Gemini's malformed call is a matter of chance.
            message = f"The model's server gave up on its answer ({reason})."
            raise ModelError(message, retryable=not self._answering)
        if not (response.finish_reason or details.get("finish_reason")):
            raise ModelError("The model's answer broke off before its end.")
        calls = [_call(part) for part in response.parts if isinstance(part, ToolCallPart)]
        if len(calls) > limits.TOOL_CALLS_PER_ROUND:
            raise ModelError(f"The model made more than {limits.TOOL_CALLS_PER_ROUND} tool calls at once.")
        reason = "length" if response.finish_reason == "length" else "tool_calls" if calls else "stop"
        usage = counted(response.usage.input_tokens, response.usage.output_tokens)
        return [*calls, End(reason, usage, memo)]

    def failure(self, error: Exception) -> ModelError:
        match error:
            case ModelError():
                return error
            case ConnectionError():
                return errors.disconnected(answering=self._answering)
            case exceptions.ModelAPIError() if error.body or error.provider_error_code:
                report = {
                    "code": error.provider_error_code or error.provider_error_type,
                    "status": getattr(error, "status_code", None),
                    "message": error.body or error.message,
                }
                return errors.reported(self._endpoint, errors.Reported(report), answering=self._answering)
            case exceptions.UserError():
                return ModelError(f"The request does not suit this model. {shorten(str(error), 300)}")
        # Only the kind: the words may repeat anything that the server sent.
        logger.info("A model's answer could not be read: %s", type(error).__name__)
        return ModelError("The model's server sent no answer in its vendor's format. Check the address.")


def _as_text(value: object) -> str:
    """The vendors' libraries pass on whatever a server has put where text belongs."""
    if not isinstance(value, str):
        raise TypeError(type(value).__name__)
    return value


def _call(part: ToolCallPart) -> Call:
    arguments = part.args if isinstance(part.args, str) else jsontext.dump(part.args or {})
    if not 0 < len(_as_text(part.tool_name)) <= limits.NAME_CHARS:
        raise ModelError(
            f"The model called a tool by no name, or one of over {limits.NAME_CHARS} characters."
        )
    if len(arguments) > limits.TOOL_ARGUMENT_CHARS:
        raise ModelError(
            f"The model's arguments for a tool are over {limits.TOOL_ARGUMENT_CHARS:,} characters."
        )
    return Call(part.tool_name, arguments)
