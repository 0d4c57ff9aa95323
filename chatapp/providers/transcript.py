"""The rules for a history that vendors share, whoever wrote it."""

import hashlib
import re
import string
from collections.abc import Sequence
from dataclasses import replace

from chatapp.engine import attachments
from chatapp.engine.messages import ToolMessage, UserMessage
from chatapp.engine.model import Reply

_ID_ALPHABET = string.digits + string.ascii_letters
_ID_LENGTH = 9  # Mistral takes no other.
_NAME_LENGTH = 64
_NOT_IN_NAMES = re.compile(r"[^a-zA-Z0-9_-]")
_NO_WORDS = "(No text.)"


def tidy(
    history: Sequence[UserMessage | Reply], *, sees: bool, alternate: bool = False
) -> list[UserMessage | Reply]:
    """No blank question and no two answers in a row. With `alternate`, no two questions in a row either."""
    tidied: list[UserMessage | Reply] = []
    for item in history:
        if isinstance(item, UserMessage):
            if not sees:
                item = replace(item, content=attachments.unseen(item), attachments=())
            if not item.content.strip():
                item = replace(item, content=_NO_WORDS)
        match tidied[-1:], item:
            case [Reply(calls=()) as last], Reply():
                tidied[-1] = replace(item, content=f"{last.content}\n\n{item.content}".strip())
            case [UserMessage() as last], UserMessage() if alternate:
                both = last.attachments + item.attachments
                tidied[-1] = replace(last, content=f"{last.content}\n\n{item.content}", attachments=both)
            case _:
                tidied.append(item)
    return tidied


def call_id(call: ToolMessage) -> str:
    """The same in every request, which keeps the vendor's prompt cache valid."""
    digest = hashlib.blake2s(call.id.bytes, digest_size=_ID_LENGTH).digest()
    return "".join(_ID_ALPHABET[byte % len(_ID_ALPHABET)] for byte in digest)


def call_name(call: ToolMessage) -> str:
    """A model may have made up any name, which would get every later request refused."""
    return _NOT_IN_NAMES.sub("_", call.name)[:_NAME_LENGTH] or "_"
