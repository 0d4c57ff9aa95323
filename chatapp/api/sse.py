"""A conversation's events as server-sent events. A streaming Django view would hold a thread throughout."""

import asyncio
from contextlib import aclosing, suppress
from urllib.parse import parse_qs
from uuid import UUID

from django.http import HttpResponse

from chatapp.accounts import tokens
from chatapp.api import context, credentials, feed, responses
from chatapp.api.responses import Receive, Scope, Send
from chatapp.conversations import queries
from chatapp.core.errors import Forbidden, Invalid, Unauthorized
from chatapp.models.transactions import borrow
from chatapp.runs.failures import explain

KEEP_ALIVE_SECONDS = 15.0


async def events(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["method"] != "GET":
        await responses.deliver(send, responses.wrong_method("GET"))
        return
    headers = credentials.headers_of(scope)
    caller = credentials.from_headers(headers)
    try:
        user = await borrow(tokens.authenticate, caller)
        context.is_eval(headers)
        query = parse_qs(scope["query_string"].decode("latin-1"))
        after = _cursor(headers.get("last-event-id") or query.get("after", [""])[0])
        wanted = scope["url_route"]["kwargs"]["conversation_id"]
        conversation_id = await borrow(queries.find_to_follow, user, wanted, after)
    except Exception as failure:
        await responses.deliver(send, responses.failure(explain(failure)))
        return

    no_buffering = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    await responses.start(send, HttpResponse(content_type="text/event-stream", headers=no_buffering))
    await _write(send, ": open\n\n")
    jobs = _relay(send, conversation_id, after), _keep_alive(send, caller), _until_gone(receive)
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        await next(asyncio.as_completed(tasks))
    finally:
        for task in tasks:
            task.cancel()
        await send({"type": "http.response.body"})


def _cursor(text: str) -> int | None:
    if not text:
        return None
    if not (text.isascii() and text.isdecimal() and len(text) < 19):
        raise Invalid("after, or Last-Event-ID: must be the seq of an event.")
    return int(text)


async def _relay(send: Send, conversation_id: UUID, after: int | None) -> None:
    async with aclosing(feed.follow(conversation_id, after)) as batches:
        async for entries in batches:
            await _write(send, "".join(f"id: {entry.seq}\ndata: {entry.frame}\n\n" for entry in entries))


async def _keep_alive(send: Send, caller: tokens.Credentials) -> None:
    """Returns when the token is no longer good."""
    with suppress(Unauthorized, Forbidden):
        while True:
            await asyncio.sleep(KEEP_ALIVE_SECONDS)
            await borrow(tokens.authenticate, caller)
            await _write(send, ": keep-alive\n\n")


async def _until_gone(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


async def _write(send: Send, text: str) -> None:
    await send({"type": "http.response.body", "body": text.encode(), "more_body": True})
