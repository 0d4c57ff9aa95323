"""Which format a document has. Each parser is imported only for a document that needs it."""

import re

from w3lib.encoding import html_to_unicode

from chatapp.core.errors import Invalid
from chatapp.core.text import shorten
from chatapp.extraction.plain import is_binary

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_UNKNOWN_TYPES = ("", "application/octet-stream", "binary/octet-stream")
_HTML_START = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body|!--)", re.IGNORECASE)
_SAMPLE = 1024


def to_text(data: bytes, content_type: str, url: str, most_chars: int) -> str:
    media_type = content_type.partition(";")[0].strip().lower()
    # A PDF is served under many types, and may have some rubbish before its header.
    if data.startswith(b"%PDF-") or (not media_type.startswith("text/") and b"\n%PDF-" in data[:_SAMPLE]):
        return _from_pdf(data, most_chars)
    _, text = html_to_unicode(content_type, data, url=url or None)
    if media_type in _HTML_TYPES or (media_type in _UNKNOWN_TYPES and _HTML_START.match(text)):
        from chatapp.extraction.html import to_markdown

        return to_markdown(text, url, most_chars)
    if media_type == "application/pdf":
        return _from_pdf(data, most_chars)
    if is_binary(text, declared=media_type.startswith("text/")):
        kind = shorten(media_type, 100) or "binary data"
        raise Invalid(f"The document is {kind}. Only HTML, PDF and text can be read.")
    return text.replace("\r\n", "\n").replace("\r", "\n")[:most_chars]


def _from_pdf(data: bytes, most_chars: int) -> str:
    from chatapp.extraction.pdf import to_text

    return to_text(data, most_chars)
