"""Which product a conversation comes from, told by its keys."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from chatapp.core import limits
from chatapp.core.text import shorten
from chatapp.porting.importing import chatgpt, claude, openwebui, own
from chatapp.porting.record import Record
from chatapp.porting.report import Loss


@dataclass(frozen=True)
class Format:
    product: str
    recognises: Callable[[dict[str, Any]], bool]
    read: Callable[[dict[str, Any], Counter[Loss]], Record | None]
    """None if nothing was said in it."""


_FORMATS = (
    Format(chatgpt.PRODUCT, lambda value: "mapping" in value, chatgpt.read),
    Format(claude.PRODUCT, lambda value: "chat_messages" in value, claude.read),
    Format("chatapp", lambda value: "head_id" in value, own.read),
    Format(openwebui.PRODUCT, openwebui.recognises, openwebui.read),
)


def of(value: object) -> Format | None:
    return (
        next((each for each in _FORMATS if each.recognises(value)), None) if isinstance(value, dict) else None
    )


def title_of(value: object) -> str:
    if not isinstance(value, dict):
        return ""
    chat = value["chat"] if isinstance(value.get("chat"), dict) else {}
    titles = (each for each in (value.get("title"), value.get("name"), chat.get("title")) if each)
    return shorten(str(next(titles, "")), limits.TITLE_CHARS)
