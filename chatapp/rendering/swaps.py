"""Out-of-band partials for htmx. Any number of them, joined, make one websocket frame.

The swap styles are those of `static/chatapp/js/swaps.js`. Each partial is a `<template>`, the one element
in which the browser parses anything, table rows included, without dropping or moving it.
"""

from collections.abc import Mapping
from html import escape


def append(element_id: str, html: str) -> str:
    """Add `html` as the element's last children. Adjacent text nodes join, and a selection stays."""
    return _partial("append", element_id, html)


def replace(element_id: str, html: str) -> str:
    """Put `html` in place of the element."""
    return _partial("replace", element_id, html)


def fill(element_id: str, html: str) -> str:
    """Put `html` in place of the element's children."""
    return _partial("fill", element_id, html)


def remove(element_id: str) -> str:
    return replace(element_id, "")


def set_attributes(element_id: str, attributes: Mapping[str, str]) -> str:
    """Set these attributes of the element, and leave its others alone."""
    pairs = "".join(f' {escape(name)}="{escape(value)}"' for name, value in attributes.items())
    return _partial("attributes", element_id, f"<i{pairs}></i>")


def _partial(style: str, element_id: str, html: str) -> str:
    return f'<template id="{escape(element_id)}" hx-swap-oob="{style}">{html}</template>'
