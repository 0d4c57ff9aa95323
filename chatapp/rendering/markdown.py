"""A whole text to safe HTML."""

from django.utils.safestring import SafeString

from chatapp.rendering.canvas import Canvas
from chatapp.rendering.document import Document
from chatapp.rendering.inline import NO_SOURCES, Sources


def render(text: str, sources: Sources = NO_SOURCES) -> SafeString:
    canvas = Canvas()
    document = Document(canvas, sources)
    document.write(text)
    document.close()
    return SafeString(canvas.html())
