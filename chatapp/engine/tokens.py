"""Token counts without a tokenizer, for fitting a context and for vendors that report no usage."""

import math
from collections.abc import Iterable, Iterator

from chatapp.core import jsontext
from chatapp.engine.messages import UserMessage
from chatapp.engine.model import Reply, Request

# English takes about 4 bytes a token, code and most other scripts nearer 3.
BYTES_PER_TOKEN = 3.5
_PER_MESSAGE = 5
_PER_IMAGE = 1000


def in_text(text: str) -> int:
    return math.ceil(len(text.encode(errors="replace")) / BYTES_PER_TOKEN)


def pieces(text: str, tokens: int) -> Iterator[str]:
    """Cut `text` into pieces of at most so many tokens."""
    size, start = max(int(tokens * BYTES_PER_TOKEN), 4), 0
    while start < len(text):
        piece = text[start : start + size].encode(errors="replace")[:size].decode(errors="ignore")
        start += len(piece)
        yield piece


def in_history(history: Iterable[UserMessage | Reply]) -> int:
    total = 0
    for item in history:
        total += _PER_MESSAGE + in_text(item.content)
        if isinstance(item, UserMessage):
            total += _PER_IMAGE * sum(each.image is not None for each in item.attachments)
        for call in item.calls if isinstance(item, Reply) else ():
            total += 3 * _PER_MESSAGE + in_text(call.name + jsontext.dump(call.arguments) + call.content)
    return total


def in_request(request: Request) -> int:
    tools = sum(in_text(jsontext.dump(spec)) for spec in request.tools)
    return in_text(request.instructions) + tools + in_history(request.history)
