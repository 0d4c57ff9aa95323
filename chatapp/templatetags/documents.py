"""Filters for the Documents page."""

import re

from django import template
from django.utils.html import escape, format_html_join
from django.utils.safestring import SafeString

from chatapp.extraction import kinds
from chatapp.knowledge.terms import STOP_WORDS

register = template.Library()

_SNIPPET_CHARS = 280
_LEAD_CHARS = 80
_WORDS = 20


@register.filter
def file_type(path: str) -> str:
    found = re.search(r"[^/]\.([A-Za-z0-9]{1,4})\Z", path)
    return found[1].upper() if found else "TXT"


@register.filter
def is_prose(path: str) -> bool:
    return kinds.kind_of(path) in ("markdown", "prose", "html", "pdf", "docx")


@register.filter
def snippet(text: str, query: str) -> SafeString:
    """The stretch around the query's longest word that the text has, with the query's words marked."""
    text = " ".join(word for word in text.split() if word.strip("#|-:=`"))
    words = list(dict.fromkeys(re.findall(r"\w+", query)))
    telling = [word for word in words if word.lower() not in STOP_WORDS] or words
    patterns = [_pattern(word) for word in sorted(telling, key=len, reverse=True)[:_WORDS]]
    found = next(filter(None, (re.search(pattern, text, re.IGNORECASE) for pattern in patterns)), None)
    start = max(0, min(found.start() - _LEAD_CHARS, len(text) - _SNIPPET_CHARS)) if found else 0
    if found and start:
        start = max(start, text.find(" ", start, found.start()) + 1)
    end = start + _SNIPPET_CHARS
    shown = f"{'…' if start else ''}{text[start:end]}{'…' if end < len(text) else ''}"
    *parts, rest = re.split(f"({'|'.join(patterns)})", shown, flags=re.IGNORECASE) if found else [shown]
    marked = format_html_join("", "{}<mark>{}</mark>", zip(parts[::2], parts[1::2], strict=True))
    return marked + escape(rest)


def _pattern(word: str) -> str:
    """A short word counts only whole. Other scripts may have no spaces to bound one."""
    if not word.isascii():
        return word
    return rf"\b{word}\w*" if len(word) > 3 else rf"\b{word}\b"
