"""Filters and tags for the chat page's and the console's templates."""

import json
from collections.abc import Mapping
from typing import Any

from django import template
from django.templatetags.static import static
from django.utils.html import format_html
from django.utils.safestring import SafeString

from chatapp.core import jsontext
from chatapp.core.text import shorten

register = template.Library()


@register.simple_tag
def icon(name: str) -> SafeString:
    sprite = static("chatapp/icons.svg")
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', sprite, name)


@register.filter
def duration(milliseconds: int) -> str:
    return f"{max(milliseconds, 1)} ms" if milliseconds < 1000 else f"{milliseconds / 1000:.1f} s"


@register.filter
def gist(arguments: Mapping[str, Any]) -> str:
    """A call's arguments on one short line."""
    return shorten(", ".join(v if isinstance(v, str) else jsontext.dump(v) for v in arguments.values()), 120)


@register.filter
def indented(arguments: Mapping[str, Any]) -> str:
    return json.dumps(arguments, indent=2, ensure_ascii=False)


@register.filter
def megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f}"
