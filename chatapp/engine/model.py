"""What the engine asks of a model. `chatapp.providers` holds the implementations."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from chatapp.core.errors import ChatError, ErrorCode
from chatapp.engine.messages import ToolMessage, UserMessage

Purpose = Literal["answer", "summary", "title", "topic", "judge"]


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Mapping[str, Any]


@dataclass(frozen=True)
class Reply:
    """An earlier response of the model: text, calls that all have their results, or both."""

    content: str
    thinking: str = ""
    calls: tuple[ToolMessage, ...] = ()
    memo: str = ""
    """As in the `End` of that response, if it stands as it came. Another model may have written it."""


@dataclass(frozen=True)
class Parameters:
    temperature: float | None = None
    max_tokens: int | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Passed to the vendor as they are."""
    sampling: Mapping[str, Any] = field(default_factory=dict)
    """Such as `top_p` and `stop`, by OpenAI's names. An adapter translates those that its vendor has."""


@dataclass(frozen=True)
class Request:
    instructions: str
    history: Sequence[UserMessage | Reply]
    tools: Sequence[ToolSpec] = ()
    parameters: Parameters = field(default_factory=Parameters)
    timeout: float | None = None
    """Seconds for the whole response, after which the model must raise a `timeout` error."""
    schema: Mapping[str, Any] | None = None
    """A JSON Schema to which the text is to be constrained."""
    must_call: bool = False
    """Whether only a call of one of the tools will do."""


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.estimated or other.estimated,
        )


@dataclass(slots=True)
class Text:
    text: str


@dataclass(slots=True)
class Thinking:
    text: str


@dataclass(frozen=True)
class Call:
    """A whole tool call. `arguments` is JSON text as the model wrote it, which may be empty or broken."""

    name: str
    arguments: str


@dataclass(frozen=True)
class End:
    """The last output of a response that did not fail."""

    finish_reason: str | None = None
    usage: Usage | None = None
    memo: str = ""
    """What the vendor wants back with this response, such as signed thinking. It is stored, never shown."""


Output = Text | Thinking | Call | End


class ModelError(ChatError):
    """A failed request. It is `retryable` if the same request may well succeed in a moment."""

    def __init__(
        self,
        message: str,
        code: ErrorCode = "model_error",
        *,
        retryable: bool = False,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.retryable = retryable
        self.retry_after = retry_after

    @property
    def calls_for_fallback(self) -> bool:
        return self.code in ("unavailable", "timeout")


class Model(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def context_tokens(self) -> int: ...

    def stream(self, request: Request) -> AsyncGenerator[Output, None]:
        """Make one request, with no retry. Every failure is a `ModelError`; closing the stream ends it."""
