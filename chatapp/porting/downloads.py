"""An export as a response."""

from collections.abc import AsyncIterator, Iterator
from typing import cast

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from chatapp.models.transactions import borrow
from chatapp.porting.exports import Export


def response(export: Export) -> StreamingHttpResponse:
    headers = {
        "Content-Disposition": content_disposition_header(True, export.name),
        "Cache-Control": "no-store",
    }
    return _Borrowing(export.blocks, content_type=export.content_type, headers=headers)


class _Borrowing(StreamingHttpResponse):
    """Under ASGI, Django would make all blocks before it sent the first."""

    async def __aiter__(self) -> AsyncIterator[bytes]:
        blocks = cast(Iterator[bytes], self.streaming_content)
        while block := await borrow(lambda: next(blocks, b"")):
            yield block
