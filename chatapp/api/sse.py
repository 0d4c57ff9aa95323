"""The websocket's subscriptions as server-sent events. A streaming Django view would hold a thread."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from contextlib import aclosing
from typing import Any
from urllib.parse import parse_qs
from uuid import UUID

from django.http import HttpResponse

from chatapp.accounts import revocation, tokens
from chatapp.accounts.tokens import Caller
from chatapp.api import context, credentials, feed, responses
from chatapp.api.responses import Receive, Scope, Send
from chatapp.conversations import queries
from chatapp.core import jsontext
from chatapp.core.errors import ChatError, Invalid
from chatapp.models.transactions import borrow
from chatapp.runs.failures import explain
from chatapp.sockets import replies, requests

KEEP_ALIVE_SECONDS = 15.0

Blocks = AsyncGenerator[str, None]


async def events(scope: Scope, receive: Receive, send: Send) -> None:
    """A conversation's."""

    async def find(caller: Caller, headers: Mapping[str, str]) -> Blocks:
        caller.require(*requests.Subscribe.any_scope)
        query = parse_qs(scope["query_string"].decode("latin-1"))
        after = _cursor(headers.get("last-event-id") or query.get("after", [""])[0])
        wanted = scope["url_route"]["kwargs"]["conversation_id"]
        found = await borrow(queries.find_to_follow, caller.user, wanted, after)
        return _event_blocks(caller, found, after)

    await _serve(scope, receive, send, find)


async def list_events(scope: Scope, receive: Receive, send: Send) -> None:
    """The caller's list of conversations. It has no cursor: each stream begins with a snapshot."""

    async def find(caller: Caller, headers: Mapping[str, str]) -> Blocks:
        caller.require(*requests.SubscribeList.any_scope)
        return _list_blocks(caller)

    await _serve(scope, receive, send, find)


async def _serve(
    scope: Scope, receive: Receive, send: Send, find: Callable[[Caller, Mapping[str, str]], Awaitable[Blocks]]
) -> None:
    if scope["method"] != "GET":
        await responses.deliver(send, responses.wrong_method("GET"))
        return
    headers = credentials.headers_of(scope)
    try:
        caller = await borrow(tokens.identify, credentials.from_headers(headers))
        context.is_eval(headers)
        blocks = await find(caller, headers)
    except Exception as failure:
        await responses.deliver(send, responses.failure(explain(failure)))
        return

    no_buffering = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    await responses.start(send, HttpResponse(content_type="text/event-stream", headers=no_buffering))
    await _write(send, ": open\n\n")
    jobs = (
        _relay(send, blocks),
        revocation.until_void(caller),
        _keep_alive(send),
        responses.until_gone(receive),
    )
    tasks: list[asyncio.Task[Any]] = [asyncio.create_task(job) for job in jobs]
    last_words = ""
    try:
        if isinstance(cause := await next(asyncio.as_completed(tasks)), ChatError):
            last_words = f"data: {jsontext.dump(replies.Error(code=cause.code, message=cause.message))}\n\n"
    finally:
        for task in tasks:
            task.cancel()
        await send({"type": "http.response.body", "body": last_words.encode()})


def _cursor(text: str) -> int | None:
    if not text:
        return None
    if not (text.isascii() and text.isdecimal() and len(text) < 19):
        raise Invalid("after, or Last-Event-ID: must be the seq of an event.")
    return int(text)


async def _event_blocks(caller: Caller, conversation_id: UUID, after: int | None) -> Blocks:
    async with aclosing(feed.follow(caller.user, conversation_id, after)) as batches:
        async for entries in batches:
            yield "".join(f"id: {entry.seq}\ndata: {entry.frame}\n\n" for entry in entries)
            del entries


async def _list_blocks(caller: Caller) -> Blocks:
    async with aclosing(feed.follow_list(caller.user)) as frames:
        async for frame in frames:
            yield f"data: {frame}\n\n"


async def _relay(send: Send, blocks: Blocks) -> ChatError | None:
    try:
        async with aclosing(blocks):
            async for block in blocks:
                await _write(send, block)
                del block  # An idle stream would hold its last one.
    except Exception as failure:
        return explain(failure)
    return None


async def _keep_alive(send: Send) -> None:
    while True:
        await asyncio.sleep(KEEP_ALIVE_SECONDS)
        await _write(send, ": keep-alive\n\n")


async def _write(send: Send, text: str) -> None:
    await send({"type": "http.response.body", "body": text.encode(), "more_body": True})
