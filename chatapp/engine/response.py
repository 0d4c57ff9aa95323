"""One response of the model, gathered from its stream."""

from collections.abc import Iterator
from uuid import uuid4

from chatapp.core import limits
from chatapp.core.text import clean
from chatapp.engine import calls, phases, tokens
from chatapp.engine.events import Delta, Event, MessageCompleted, Spent
from chatapp.engine.messages import AssistantMessage, MessageStatus, Phase
from chatapp.engine.model import Call, End, Output, Request, Text, Thinking, Usage


class Response:
    def __init__(self, phase: Phase) -> None:
        self.calls: list[Call] = []
        self.visible = False
        """Whether there is more than white space, and so a message."""
        self._phase = phase
        self._message_id = uuid4()
        self._step_id = uuid4()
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

    def close(self, request: Request, status: MessageStatus) -> Iterator[Event]:
        """The events that end the response: its cost, its message, and the calls that it starts."""
        content, thinking = "".join(self._text), "".join(self._thinking)
        written = content + thinking + "".join(call.arguments for call in self.calls)
        yield Spent(self._end.usage or Usage(tokens.in_request(request), tokens.in_text(written), True))
        wanted = self.calls if request.tools and status == "complete" else []
        if self.visible:
            phase = phases.once_complete(self._phase, before_tools=bool(wanted))
            truncated = self.full or self._end.finish_reason == "length"
            yield MessageCompleted(
                AssistantMessage(content, thinking, phase, status, truncated, self._step_id, self._message_id)
            )
        started = [calls.start(call, self._step_id) for call in wanted]
        yield from (event for event, _ in started)
        yield from (refusal for _, refusal in started if refusal)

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
        return Delta(self._message_id, self._step_id, text, self._phase, thinking) if text else None
