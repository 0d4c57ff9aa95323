"""What an OpenAI client gets to see of a run: the agent's own words, and the calls of the client's tools."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from chatapp.api.completions.errors import RunFailed, Stopped
from chatapp.core import jsontext
from chatapp.engine.model import Usage
from chatapp.events import types
from chatapp.events.hub import hub
from chatapp.events.records import MessageRecord, SourceRecord, usage_of
from chatapp.events.replay import Pruned
from chatapp.models import Run
from chatapp.models.transactions import borrow
from chatapp.runs.supplied import waiting
from chatapp.runs.supplied.asking import Begun

Field = Literal["content", "reasoning_content"]
Piece = tuple[Field, str]
_BETWEEN_PHASES = "\n\n"


@dataclass(frozen=True)
class Ending:
    reason: Literal["stop", "length", "tool_calls"]
    usage: Usage


class Answer:
    def __init__(self, begun: Begun, max_tokens: int | None) -> None:
        self.receipt = begun.receipt
        self.agent = begun.agent
        self.citations: dict[UUID, SourceRecord] = {}
        self.ending: Ending | None = None
        self._begun = begun
        self._max_tokens = max_tokens
        self._said: list[MessageRecord] = []
        self._calls: dict[UUID, types.ClientToolRequested] = {}
        self._writing: dict[Field, UUID] = {}

    async def pieces(self) -> AsyncGenerator[list[Piece], None]:
        """Those that were stored together come together. Once they end, `ending` is set."""
        try:
            async with aclosing(self._followed()) as batches:
                async for pieces in batches:
                    yield pieces
        except Pruned:
            raise Stopped("Staff have changed the conversation, which stopped the run.") from None

    async def _followed(self) -> AsyncGenerator[list[Piece], None]:
        async with aclosing(hub.follow(self.receipt.conversation_id, self.receipt.after)) as batches:
            async for entries in batches:
                pieces: list[Piece] = []
                for entry in entries:
                    if getattr(event := entry.event, "run_id", None) != self.receipt.run_id:
                        if event.type == "run_waiting":  # One ahead of this, whose caller asked again.
                            await borrow(waiting.abandon, self.receipt.conversation_id, self.receipt.run_id)
                        continue
                    if event.type == "run_finished" or (event.type == "run_waiting" and self._calls):
                        yield pieces
                        self.ending = await self._end(event)
                        return
                    pieces += self._take(event)
                if pieces:
                    yield pieces

    def whole(self, field: Field) -> str:
        """Unlike the pieces, it lacks text that a restart cut off."""
        texts = (self._text(each) if field == "content" else each.thinking for each in self._said)
        return _BETWEEN_PHASES.join(filter(None, texts))

    @property
    def tool_calls(self) -> list[dict[str, object]]:
        return [
            {
                "id": waiting.key_of(key),
                "type": "function",
                "function": {"name": call.tool_name, "arguments": jsontext.dump(call.tool_arguments)},
            }
            for key, call in self._calls.items()
        ]

    def _take(self, event: types.Event) -> list[Piece]:
        match event:
            case types.Chunk(type="thinking_chunk"):
                return [self._piece("reasoning_content", event.message_id, event.content)]
            case types.Chunk() if not self._begun.structured:
                return [self._piece("content", event.message_id, event.content)]
            case types.MessageComplete(message=MessageRecord(role="assistant", status="complete") as message):
                self._said.append(message)
                self.citations |= {source.id: source for source in message.citations}
                if self._begun.structured and (text := self._text(message)):
                    return [("content", text)]
            case types.ClientToolRequested():
                self._calls[event.tool_execution_id] = event
            case types.ClientToolAnswered() | types.ToolCompleted():
                self._calls.pop(event.tool_execution_id, None)
        return []

    def _piece(self, field: Field, message_id: UUID, text: str) -> Piece:
        follows_another = self._writing.setdefault(field, message_id) != message_id
        self._writing[field] = message_id
        return field, _BETWEEN_PHASES + text if follows_another else text

    def _text(self, message: MessageRecord) -> str:
        """Where JSON is wanted, working notes and failed tries would spoil it, and so would a code fence."""
        if not self._begun.structured:
            return message.content
        if message.phase not in ("complete", "post"):
            return ""
        return message.content if message.output is None else jsontext.dump(message.output)

    async def _end(self, event: types.Event) -> Ending:
        if not isinstance(event, types.RunFinished):
            return Ending("tool_calls", self._own(await borrow(_spent, self.receipt.run_id)))
        if event.error:
            raise RunFailed(event.error.message, event.error.code)
        if event.status == "cancelled":
            raise Stopped("The run was stopped.")
        usage = self._own(event.usage)
        return Ending("length" if self._was_cut(usage) else "stop", usage)

    def _was_cut(self, usage: Usage) -> bool:
        if self._said and self._said[-1].phase in ("complete", "post"):
            return self._said[-1].truncated
        # Thinking that the vendor hides can use up the limit, and leaves no message to say so.
        return self._max_tokens is not None and usage.output_tokens >= self._max_tokens

    def _own(self, total: Usage) -> Usage:
        before = self._begun.spent
        return total + Usage(-before.input_tokens, -before.output_tokens)


def _spent(run_id: UUID) -> Usage:
    if (run := Run.objects.filter(pk=run_id).first()) is None:
        raise Stopped("The conversation was deleted.")
    return usage_of(run)
