"""One response of the model, gathered from its stream."""

from collections.abc import Callable
from uuid import uuid4

from chatapp.core import limits
from chatapp.core.text import clean
from chatapp.engine import phases, tokens
from chatapp.engine.events import Delta, Event, MessageCompleted
from chatapp.engine.messages import AssistantMessage, MessageStatus, Phase
from chatapp.engine.model import Call, End, Output, Text, Thinking, Usage


class Response:
    def __init__(self, phase: Phase) -> None:
        self.calls: list[Call] = []
        self.visible = False
        """Whether there is more than white space, and so a message."""
        self._phase = phase
        self._message_id = uuid4()
        self.step_id = uuid4()
        self._text: list[str] = []
        self._thinking: list[str] = []
        self._blank = ["", ""]  # Leading white space of the text and of the thinking, held back.
        self._room = limits.MESSAGE_CHARS
        self._end = End()

    @property
    def full(self) -> bool:
        return self._room <= 0

    def take(self, output: Output) -> Delta | None:
        if isinstance(output, Text):
            return self._add(self._text, output.text, thinking=False)
        if isinstance(output, Thinking):
            return self._add(self._thinking, output.text, thinking=True)
        if isinstance(output, Call):
            self.calls.append(output)
        else:
            self._end = output
        return None

    @property
    def text(self) -> str:
        return "".join(self._text)

    @property
    def memo(self) -> str:
        return clean(memo) if len(memo := self._end.memo) <= limits.MEMO_CHARS else ""

    @property
    def truncated(self) -> bool:
        return self.full or self._end.finish_reason == "length"

    def usage(self, estimated_input: int) -> Usage:
        if self._end.usage:
            return self._end.usage
        written = "".join([*self._text, *self._thinking, *(call.arguments for call in self.calls)])
        return Usage(estimated_input, tokens.in_text(written), estimated=True)

    def message(
        self, status: MessageStatus = "complete", *, before_tools: bool = False, output: object = None
    ) -> AssistantMessage:
        return AssistantMessage(
            self.text,
            "".join(self._thinking),
            phases.once_complete(self._phase, before_tools=before_tools),
            status,
            self.truncated,
            self.step_id,
            self._message_id,
            output,
            "" if self.calls else self.memo,
        )

    def _add(self, parts: list[str], text: str, *, thinking: bool) -> Delta | None:
        text = clean(text[: self._room])
        self._room -= len(text)
        if not parts:
            if not text.strip():
                self._blank[thinking] += text
                return None
            text = self._blank[thinking] + text
            self.visible = True
        parts.append(text)
        return Delta(self._message_id, self.step_id, text, self._phase, thinking) if text else None


def say(emit: Callable[[Event], None], text: str, phase: Phase = "pre", *, output: object = None) -> None:
    """Give an answer that no model is asked for."""
    response = Response(phase)
    if delta := response.take(Text(text)):
        emit(delta)
        emit(MessageCompleted(response.message(output=output)))
