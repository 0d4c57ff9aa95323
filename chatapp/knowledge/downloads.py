"""A stored file as a response that no browser will run, whatever the file holds."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from typing import cast

from django.http import FileResponse

from chatapp.knowledge import files
from chatapp.models.transactions import disconnected

_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "sandbox; default-src 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "private, no-store",
}


def response(stored_name: str, filename: str, *, picture_type: str = "") -> FileResponse:
    """The caller has checked who may read it. Of a path in `filename`, the last part is used.

    Only a raster picture that has been decoded has a `picture_type`, and is shown instead of saved.
    """
    with disconnected():  # From S3 it is fetched whole.
        file = files.open(stored_name)
    # Never the file's own type: a page of ours could then load it as a script or a style sheet.
    return _InBlocks(
        file,
        as_attachment=not picture_type,
        filename=filename,
        content_type=picture_type or "application/octet-stream",
        headers=_HEADERS,
    )


class _InBlocks(FileResponse):
    """Under ASGI, Django would read the whole file into memory first."""

    block_size = 2**18

    async def __aiter__(self) -> AsyncIterator[bytes]:
        blocks = cast(Iterator[bytes], self.streaming_content)
        while block := await asyncio.to_thread(next, blocks, b""):
            yield block
