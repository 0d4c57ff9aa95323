"""Markdown to safe HTML as it streams."""

from chatapp.rendering import swaps
from chatapp.rendering.markdown import render


class MarkdownStream:
    def __init__(self, element_id: str, text: str = "") -> None:
        self._element_id = element_id
        self._text = text
        self.html = render(text)

    def feed(self, text: str) -> str:
        self._text += text
        return swaps.fill(self._element_id, render(self._text)) if text else ""

    def finish(self) -> str:
        return ""
