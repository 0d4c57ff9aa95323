"""Markdown to safe HTML."""

from django.utils.safestring import SafeString
from markdown_it import MarkdownIt

_PARSER = MarkdownIt("gfm-like", {"html": False, "breaks": True}).disable("image")


def render(text: str) -> SafeString:
    return SafeString(_PARSER.render(text))
