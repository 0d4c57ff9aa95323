"""A whole text to safe HTML."""

from django.utils.safestring import SafeString

from chatapp.rendering.canvas import Canvas
from chatapp.rendering.document import Document


def render(text: str) -> SafeString:
    canvas = Canvas()
    document = Document(canvas)
    document.write(text)
    document.close()
    return SafeString(canvas.html())
