"""A text to safe HTML as it streams."""

from django.utils.safestring import SafeString

from chatapp.rendering.canvas import Canvas
from chatapp.rendering.document import Document
from chatapp.rendering.inline import NO_SOURCES, Sources


class MarkdownStream:
    """Keeps one element of one page up to date with a growing text.

    The element starts with exactly `html` inside it, not even whitespace besides, and gets every patch, in
    order. Patches count from the element's end, so until the last nothing else may add or remove nodes in it.
    """

    def __init__(self, element_id: str, text: str = "", sources: Sources = NO_SOURCES) -> None:
        self._element_id = element_id
        self._canvas = Canvas()
        self._document = Document(self._canvas, sources)
        self._document.write(text)
        self._document.draft()
        self.html = SafeString(self._canvas.snapshot())

    def chars_to_draw(self, text: str) -> int:
        """How many characters `feed` may have to render for this text."""
        return self._document.chars_to_draw(text)

    def feed(self, text: str) -> str:
        """The out-of-band partials that show `text` too; "" if it changes nothing yet."""
        self._document.write(text)
        self._document.draft()
        return self._canvas.patch(self._element_id)

    def finish(self) -> str:
        """The last patch, after which the element holds what `render` makes of all the text."""
        self._document.close()
        return self._canvas.patch(self._element_id)
