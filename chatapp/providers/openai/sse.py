"""A response's bytes, cut anywhere, as the JSON objects that they hold.

Besides server-sent events this reads what servers send in their place: events with no blank line between
them, and bare JSON, be it a whole completion or an error.
"""

import json
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import Any

import orjson

from chatapp.engine.model import ModelError

# Room for the longest message or tool call in one piece, however JSON escapes it.
EVENT_BYTES = 16 * 2**20

Chunk = dict[str, Any]


class ChunkReader:
    def __init__(self) -> None:
        self.done = False
        """Whether `[DONE]` has come. Nothing after it is read."""
        self._line = bytearray()
        self._after_cr = False
        self._event = b""
        self._data = bytearray()  # An event's data, if its first line was no JSON object by itself.
        self._bare = bytearray()  # JSON that is not in an event and spans lines.

    def feed(self, block: bytes) -> Iterator[Chunk]:
        for line in self._lines(block):
            if self._bare:
                _extend(self._bare, line + b"\n")
            elif not line:
                if self._data:
                    yield from self._end_event()
                self._event = b""
            elif (
                line.startswith(b"data: {") and not (self._data or self._event) and (chunk := parse(line[6:]))
            ):
                yield chunk  # Nearly every line of a real stream.
            else:
                yield from self._other_line(line)
                if self.done:
                    return

    def close(self) -> Iterator[Chunk]:
        """Read what the last line break did not end. An object that was cut off is no error here."""
        yield from self.feed(b"\r")
        if chunk := parse(bytes(self._bare or self._data)):
            yield chunk

    def _lines(self, block: bytes) -> list[bytes]:
        if self._after_cr:
            block = block.removeprefix(b"\n")
        self._after_cr = block.endswith(b"\r")
        lines = block.splitlines()  # Unlike text, bytes break only where events do: not at U+2028.
        rest = lines.pop() if block and block[-1] not in b"\r\n" else b""
        if self._line and lines:
            _extend(self._line, lines[0])
            lines[0] = bytes(self._line)
            self._line.clear()
        if rest:
            _extend(self._line, rest)
        return lines

    def _other_line(self, line: bytes) -> Iterator[Chunk]:
        line = line.removeprefix(BOM_UTF8).strip()
        name, _, value = line.partition(b":")
        value = value.lstrip()
        if name == b"data":
            yield from self._data_line(value)
        elif name == b"event":
            self._event = value
        elif name == b"error":
            yield _error(value)
        elif line.startswith(b"{"):
            if (chunk := parse(line)) is None:
                _extend(self._bare, line + b"\n")
            else:
                yield chunk
        elif line.startswith(b"<"):
            raise ModelError("The model's address answered with a web page. Check it: most end in /v1.")

    def _data_line(self, value: bytes) -> Iterator[Chunk]:
        if value == b"[DONE]":
            if self._data:
                yield from self._end_event()
            self.done = True
        elif not self._data and (chunk := parse(value)) is not None:
            yield {"error": chunk} if self._event == b"error" else chunk
        elif value not in (b"", b"null"):
            _extend(self._data, value + b"\n")

    def _end_event(self) -> Iterator[Chunk]:
        data = bytes(self._data)
        self._data.clear()
        if self._event == b"error":
            yield _error(data)
        elif (chunk := parse(data)) is not None:
            yield chunk
        elif self._event in (b"", b"message"):  # Others, such as `ping`, may hold anything.
            raise ModelError("The model's server sent a piece of its answer that is not a JSON object.")


def parse(data: bytes) -> Chunk | None:
    try:
        value = orjson.loads(data)
    except orjson.JSONDecodeError:
        try:
            # orjson refuses half a surrogate pair, bad UTF-8 and raw control characters. Servers send all.
            value = json.loads(data.decode(errors="replace"), strict=False)
        except (ValueError, RecursionError):
            return None
    return value if isinstance(value, dict) else None


def _error(data: bytes) -> Chunk:
    return {"error": parse(data) or {"message": data.decode(errors="replace")}}


def _extend(buffer: bytearray, more: bytes) -> None:
    if len(buffer) + len(more) > EVENT_BYTES:
        raise ModelError(f"The model's server sent more than {EVENT_BYTES // 2**20} MiB in one piece.")
    buffer += more
