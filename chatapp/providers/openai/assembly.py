"""One response, put together from its chunks. No field's type is taken on trust."""

from collections.abc import Iterable, Iterator
from typing import Any

from chatapp.engine.model import Call, End, ModelError, Text, Thinking, Usage
from chatapp.providers.openai.calls import CallAssembly
from chatapp.providers.openai.errors import Reported
from chatapp.providers.openai.signatures import Signatures
from chatapp.providers.openai.sse import Chunk
from chatapp.providers.openai.surrogates import PairJoiner
from chatapp.providers.openai.think_tags import ThinkSplitter

_FAILED = ("error", "abort", "insufficient_system_resource")
_CUT_SHORT = ("model_length", "max_tokens")
_MOST_TOKENS = 2**31 - 1


class Assembly:
    def __init__(self) -> None:
        self.finished = False
        """Whether the model has said that it is done. Only the usage may still come."""
        self.signatures = Signatures()
        self._begun = False
        self._finish_reason: str | None = None
        self._usage: Usage | None = None
        self._calls = CallAssembly()
        self._tags = ThinkSplitter()
        self._text = PairJoiner()
        self._thinking = PairJoiner()

    def add(self, chunks: Iterable[Chunk]) -> Iterator[Text | Thinking]:
        """Plain text that arrived together goes on as one piece, so that it is handled once from here on."""
        row = ""
        try:
            for chunk in chunks:
                if text := self._plain_text(chunk):
                    row += text
                    continue
                if row:
                    yield Text(row)
                    row = ""
                yield from self._chunk(chunk)
        except ModelError:
            if row:
                yield Text(row)
            raise
        if row:
            yield Text(row)

    def held_text(self) -> Iterator[Text | Thinking]:
        """What was waiting for a next piece, once there will be none."""
        if self._thinking.held:
            yield Thinking(self._thinking.held)
        yield from self._tags.feed(self._text.held)
        yield from self._tags.close()

    def ending(self, *, done: bool, memo: str = "") -> list[Call | End]:
        if not (self._begun or self.finished):
            raise ModelError("The model's server sent no answer. Check that it is an OpenAI-compatible API.")
        if not (self.finished or done):
            raise ModelError("The model's answer broke off before its end.")
        if self._finish_reason == "content_filter":
            raise ModelError("The vendor's content filter stopped the answer.")
        return [*self._calls.calls(), End(self._finish_reason, self._usage, memo)]

    def _plain_text(self, chunk: Chunk) -> str | None:
        """A shortcut for nearly every chunk: more of the answer's text, and nothing else to attend to."""
        if self._tags.state != "text" or self._text.held or chunk.get("usage") or chunk.get("error"):
            return None
        try:
            [choice] = chunk["choices"]
            delta = choice["delta"]
            text = delta["content"]
        except (KeyError, TypeError, ValueError):
            return None
        if choice.get("finish_reason") or choice.get("index") or choice.get("error"):
            return None
        if len(delta) > 1 and (delta.get("tool_calls") or delta.get("reasoning_details") or _thought(delta)):
            return None
        return text if isinstance(text, str) and not "\ud800" <= text[-1:] <= "\udbff" else None

    def _chunk(self, chunk: Chunk) -> Iterator[Text | Thinking]:
        choices = chunk.get("choices")
        for choice in choices if isinstance(choices, list) else ():
            if not isinstance(choice, dict) or choice.get("index"):  # An `n` above 1 brings other answers.
                continue
            if isinstance(delta := choice.get("delta"), dict):
                self._begun = True
                yield from self._delta(delta)
            elif not self._begun and isinstance(message := choice.get("message"), dict):
                self._begun = self.finished = True
                yield from self._whole(message)
            if choice.get("error"):
                raise Reported(choice)
            if (reason := choice.get("finish_reason")) and not chunk.get("error"):
                self._finish(reason)
        if chunk.get("error") or (not choices and _is_error(chunk)):
            raise Reported(chunk)
        if usage := chunk.get("usage"):
            self._usage = _read_usage(usage) or self._usage

    def _delta(self, delta: dict[str, Any]) -> Iterator[Text | Thinking]:
        if thought := _thought(delta):
            yield from self._think(thought)
        content = delta.get("content") or delta.get("refusal")
        if isinstance(content, str):
            yield from self._tags.feed(self._text.feed(content))
        elif content:
            for part in _objects(content):
                if part.get("type") in ("thinking", "reasoning"):
                    yield from self._think(part.get("thinking") or part.get("text"))
                elif isinstance(part.get("text"), str):
                    yield from self._tags.feed(self._text.feed(part["text"]))
        if pieces := delta.get("tool_calls"):
            for piece in _objects(pieces):
                self._calls.add(piece)
                self.signatures.add_call(piece)
        if details := delta.get("reasoning_details"):
            for piece in _objects(details):
                self.signatures.add_detail(piece)

    def _whole(self, message: dict[str, Any]) -> Iterator[Text | Thinking]:
        calls = [{**call, "index": index} for index, call in enumerate(_objects(message.get("tool_calls")))]
        return self._delta({**message, "tool_calls": calls})

    def _think(self, thought: object) -> Iterator[Thinking]:
        for text in (
            [thought] if isinstance(thought, str) else [part.get("text") for part in _objects(thought)]
        ):
            if isinstance(text, str) and (text := self._thinking.feed(text)):
                yield Thinking(text)

    def _finish(self, reason: object) -> None:
        if reason in _FAILED:
            raise ModelError(f"The model's server gave up on its answer ({reason}).")
        if isinstance(reason, str):
            self.finished = True
            self._finish_reason = "length" if reason in _CUT_SHORT else reason


def _thought(delta: dict[str, Any]) -> object:
    # Some servers send the same thinking under both names.
    return delta.get("reasoning_content") or delta.get("reasoning")


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def _is_error(chunk: Chunk) -> bool:
    return "error" in (chunk.get("object"), chunk.get("type")) or bool(chunk.get("detail"))


def _read_usage(usage: Any) -> Usage | None:
    match usage:
        case {"prompt_tokens": int(read), "completion_tokens": int(written)}:
            if isinstance(total := usage.get("total_tokens"), int):
                written = max(written, total - read)  # xAI and Gemini count thinking only in the total.
            return counted(read, written)
    return None


def counted(read: int, written: int) -> Usage | None:
    """Zeros are how some servers say that they did not count."""
    return Usage(read, written) if min(read, written) >= 0 and 0 < read + written <= _MOST_TOKENS else None
