"""Out-of-band partials for htmx. Any number of them, joined, make one websocket frame.

`static/chatapp/js/swaps.js` applies them, and ignores one whose element is not on the page.
"""

from collections.abc import Mapping
from html import escape


def append(element_id: str, html: str, depth: int = 0) -> str:
    """Add `html` as the last children of the element, or of its last descendant `depth` levels down.

    Adjacent text nodes join, and a selection in them stays.
    """
    return _partial("append", element_id, html, f' data-depth="{depth}"' if depth else "")


def append_to_turn(element_id: str, html: str) -> str:
    """Add `html` to the end of the turn that holds the element."""
    return _partial("append", element_id, html, ' data-closest=".turn"')


def after(element_id: str, html: str) -> str:
    return _partial("after", element_id, html)


def erase(element_id: str, count: int) -> str:
    """Take the last `count` things out of the element: UTF-16 units of text, and elements once empty."""
    return _partial("erase", element_id, "", f' data-count="{count}"')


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


def _partial(swap: str, element_id: str, html: str, options: str = "") -> str:
    # Only in a template does the browser parse anything, table rows too, without dropping or moving it.
    # htmx is told to do nothing to the body, because it logs an error for a target that is missing.
    return (
        f'<template hx-swap-oob="none:body" data-swap="{swap}" data-id="{escape(element_id)}"{options}>'
        f"{html}</template>"
    )
