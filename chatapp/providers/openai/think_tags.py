"""Thinking that a model writes into its text, between `<think>` and `</think>`."""

from collections.abc import Iterator
from typing import Literal

from chatapp.engine.model import Text, Thinking

_OPEN, _CLOSE = "<think>", "</think>"
_LEADING_SPACES = 100


class ThinkSplitter:
    """Only a tag that opens the response counts. Later on, the model is talking about the tag."""

    def __init__(self) -> None:
        self.state: Literal["start", "opened", "thinking", "closed", "text"] = "start"
        self._held = ""

    def feed(self, text: str) -> Iterator[Text | Thinking]:
        text, self._held = self._held + text, ""
        if self.state == "start":
            text = self._start(text)
        # The line breaks that follow either tag belong to it.
        if self.state == "opened" and (text := text.lstrip("\r\n")):
            self.state = "thinking"
        if self.state == "thinking":
            thought, text = self._think(text)
            if thought:
                yield Thinking(thought)
        if self.state == "closed" and (text := text.lstrip("\r\n")):
            self.state = "text"
        if text:
            yield Text(text)

    def close(self) -> Iterator[Text | Thinking]:
        if self._held:
            yield Text(self._held) if self.state == "start" else Thinking(self._held)

    def _start(self, text: str) -> str:
        rest = text.lstrip()
        if len(text) - len(rest) <= _LEADING_SPACES:
            if rest.startswith(_OPEN):
                self.state = "opened"
                return rest.removeprefix(_OPEN)
            if _OPEN.startswith(rest):
                self._held = text
                return ""
        self.state = "text"
        return text

    def _think(self, text: str) -> tuple[str, str]:
        thought, tag, rest = text.partition(_CLOSE)
        if tag:
            self.state = "closed"
        elif (start := text.rfind("<")) >= 0 and _CLOSE.startswith(text[start:]):
            thought, self._held = text[:start], text[start:]
        return thought, rest
