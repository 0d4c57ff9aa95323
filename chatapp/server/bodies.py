"""How large a request's body may be, and how a long one reaches the application."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import IO, Any

from chatapp.api import responses
from chatapp.api.responses import Application, Receive, Scope, Send
from chatapp.core import limits, outages
from chatapp.core.errors import TooLarge, Unavailable

FILE = "chatapp.body"
BLOCK_BYTES = 2**18
DRAINED_TIMES = 10
"""Most clients read no answer until they have sent all, so this many times the limit is read and dropped."""
ARRIVING_BYTES = 4 * max(limits.IMPORT_BYTES, limits.UPLOAD_BYTES)
"""Of all long bodies together. They go to disk before anyone has asked who sends them."""

_UPLOAD_PATH = re.compile(rb"/(documents|attachments)/?\Z|\A/admin/chatapp/document/add/\Z")
_IMPORT_PATHS = (b"/account/data/", b"/api/v1/imports")


@dataclass(frozen=True)
class Bound:
    most_bytes: int
    message: str

    def refusal(self) -> bytes:
        return early(TooLarge(self.message))


def crowded() -> bytes:
    return early(Unavailable("Too many large uploads are under way. Try again in a few minutes."))


def early(error: TooLarge | Unavailable) -> bytes:
    """A whole HTTP response, to be sent before the request has ended."""
    response = responses.failure(error)
    response["Content-Length"] = len(response.content)
    response["Connection"] = "close"
    return f"HTTP/1.1 {response.status_code} {response.reason_phrase}\r\n".encode() + response.serialize()


_REQUEST = Bound(limits.REQUEST_BYTES, f"A request holds up to {limits.REQUEST_BYTES:,} bytes.")
_UPLOAD = Bound(
    limits.UPLOAD_BYTES,
    f"A file holds up to {limits.FILE_BYTES // 2**20} MB, and an upload {limits.UPLOAD_BYTES // 2**20} MB.",
)
_IMPORT = Bound(
    limits.IMPORT_BYTES + BLOCK_BYTES, f"A file to import holds up to {limits.IMPORT_BYTES // 2**20:,} MB."
)


def bound_for(method: bytes, target: bytes) -> Bound:
    if method != b"POST":
        return _REQUEST
    path = target.partition(b"?")[0]
    return _IMPORT if path in _IMPORT_PATHS else _UPLOAD if _UPLOAD_PATH.search(path) else _REQUEST


def fed_in_blocks(application: Application) -> Application:
    """Daphne would queue a whole body in memory. It is given an empty one, and the file is read from here."""

    async def feed(scope: Scope, receive: Receive, send: Send) -> None:
        if FILE not in scope:
            return await application(scope, receive, send)
        body: IO[bytes] = scope[FILE]

        async def next_block() -> Mapping[str, Any]:
            if body.closed:
                return await receive()
            if not (block := await asyncio.to_thread(body.read, BLOCK_BYTES)):
                body.close()
            return {"type": "http.request", "body": block, "more_body": bool(block)}

        with body:
            body.seek(0)
            await receive()
            try:
                return await application(scope, next_block, send)
            except OSError as error:  # Django makes a copy of its own, before any handler is in place.
                if not (outage := outages.cause_of(error)):
                    raise
                return await responses.deliver(send, responses.failure(outage))

    return feed
