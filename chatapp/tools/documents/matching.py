"""The tool `grep`. Text is fetched in batches, and matched off the event loop with no connection held."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any
from uuid import UUID

import regex

from chatapp.core import patterns
from chatapp.core.errors import Invalid, RateLimited
from chatapp.core.slots import Slots
from chatapp.engine import Passage, RunContext, ToolError, ToolResult, tool
from chatapp.models import Chunk
from chatapp.models.transactions import borrow
from chatapp.tools.documents import places

MATCHES = 50
SECONDS = 10.0
AT_ONCE = 2
LINE_CHARS = 400
_BATCH = 500
_JOINED_CHARS = 100_000

_slots = Slots(AT_ONCE, "The server is busy with other greps. Try again, or use search.")


@tool(repeatable=True)
async def grep(context: RunContext, pattern: str, path: str = "") -> ToolResult:
    """Find the lines of the documents that match a regular expression, in any case. `path` narrows it."""
    if not pattern:
        raise ToolError("The pattern is empty.")
    try:
        compiled = patterns.prepare(pattern, regex.IGNORECASE | regex.MULTILINE)
        async with _slots.take():
            return await _grep(compiled, await borrow(_documents, context, path))
    except (Invalid, RateLimited) as error:
        raise ToolError(error.message) from None


async def _grep(pattern: "regex.Pattern[str]", paths: dict[UUID, str]) -> ToolResult:
    found: list[Passage] = []
    deadline = time.monotonic() + SECONDS
    try:
        async for blocks in _blocks(paths):
            matches = islice(_matches(pattern, blocks, deadline), MATCHES + 1 - len(found))
            await asyncio.to_thread(found.extend, matches)
            if len(found) > MATCHES:
                more = f"Those are the first {MATCHES} matches. Narrow the pattern or the path for the rest."
                return ToolResult(more, passages=found[:MATCHES])
    except TimeoutError:
        stopped = f"The search was stopped after {SECONDS:g} seconds. Use a simpler pattern, or a path."
        if not found:
            raise ToolError(stopped) from None
        return ToolResult(stopped, passages=found)
    return ToolResult("" if found else "No line matches.", passages=found)


def _matches(pattern: "regex.Pattern[str]", blocks: Sequence[Passage], deadline: float) -> Iterator[Passage]:
    for block in blocks:
        text, start, line = block.text, 0, block.first_line
        while start < len(text):
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            match = pattern.search(text, start, timeout=left, concurrent=True)
            if not match or match.start() == len(text):
                break
            line += text.count("\n", start, match.start())
            begin = text.rfind("\n", 0, match.start()) + 1
            start = text.find("\n", match.start()) + 1 or len(text)
            end = start - text.endswith("\n", 0, start)
            if match.end() > end:  # `\s` and `[^,]` run on into later lines. This one must match alone.
                match = pattern.search(text, begin, end, timeout=left, concurrent=True)
            if match:
                if end - begin > LINE_CHARS:
                    begin = max(begin, match.start() - LINE_CHARS // 2)
                shown = text[begin : min(end, begin + LINE_CHARS)]
                yield replace(block, text=shown, first_line=line, last_line=line, heading="")
            line += 1


async def _blocks(paths: dict[UUID, str]) -> AsyncIterator[list[Passage]]:
    """The documents' chunks in order. Those that part a line are joined again."""
    documents = list(paths)
    for group in (documents[at : at + _BATCH] for at in range(0, len(documents), _BATCH)):
        ids = await borrow(_chunk_ids, group)
        blocks: list[Passage] = []
        for at in range(0, len(ids), _BATCH):
            for fields in await borrow(_chunks, ids[at : at + _BATCH]):
                block = Passage(path=paths[fields["document_id"]], **fields)
                if blocks and _continues(blocks[-1], block):
                    blocks[-1] = replace(blocks[-1], text=blocks[-1].text + block.text)
                else:
                    blocks.append(block)
            yield blocks[:-1]
            blocks = blocks[-1:]
        yield blocks


def _continues(block: Passage, following: Passage) -> bool:
    same = (block.document_id, block.page) == (following.document_id, following.page)
    return same and not block.text.endswith("\n") and len(block.text) < _JOINED_CHARS


def _documents(context: RunContext, path: str) -> dict[UUID, str]:
    place = places.find(context, path)
    folders = {each.pk: each.folder for each in place.collections}
    rows = place.documents().values_list("pk", "collection", "path")
    paths = {pk: f"{folders[collection]}/{inside}" for pk, collection, inside in rows}
    return dict(sorted(paths.items(), key=lambda item: item[1]))


def _chunk_ids(documents: list[UUID]) -> list[int]:
    rank = {pk: at for at, pk in enumerate(documents)}
    rows = Chunk.objects.filter(document__in=documents, collection__isnull=False)
    places_and_ids = rows.values_list("document", "position", "pk")
    return [pk for *_, pk in sorted((rank[document], at, pk) for document, at, pk in places_and_ids)]


def _chunks(ids: list[int]) -> list[dict[str, Any]]:
    fields = "pk", "document_id", "collection_id", "text", "first_line", "page"
    rows = Chunk.objects.filter(pk__in=ids, collection__isnull=False).values(*fields)
    by_id = {row.pop("pk"): row for row in map(dict[str, Any], rows)}
    return [by_id[pk] for pk in ids if pk in by_id]
