"""The routes. They speak ASGI themselves, since a Django view would hold a thread for a whole answer."""

import asyncio
from contextlib import aclosing, suppress

from django.http import HttpResponse

from chatapp.accounts import revocation, tokens
from chatapp.accounts.tokens import Caller
from chatapp.agents import queries as agents
from chatapp.api import credentials, responses
from chatapp.api.completions import errors, request, writing
from chatapp.api.completions.answer import Answer
from chatapp.api.responses import Receive, Scope, Send
from chatapp.core import limits
from chatapp.core.errors import Invalid, NotFound, TooLarge, Unavailable
from chatapp.core.text import clean, shorten
from chatapp.models import Agent, User
from chatapp.models.transactions import borrow
from chatapp.runs import actions
from chatapp.runs.failures import explain
from chatapp.runs.supplied import asking, files, history

KEEP_ALIVE_SECONDS = 15.0
_READ_ON_THE_LOOP = 20_000


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    headers = credentials.headers_of(scope)
    try:
        caller = await borrow(tokens.identify, credentials.from_headers(headers))
        match scope["method"], scope["path"].strip("/").split("/", 2)[1:]:
            case "GET", ["models", *name]:
                caller.require("chat", "read")
                await responses.deliver(send, await borrow(_models, caller.user, *name))
                return
            case "POST", ["chat", "completions"]:
                caller.require("chat")
            case _, (["models", *_] | ["chat", "completions"]) as route:
                await responses.deliver(send, _wrong_method("GET" if route[0] == "models" else "POST"))
                return
            case _:
                path = shorten(clean(scope["path"]), 200)
                raise NotFound(f"There is no route {path}. There are /v1/chat/completions and /v1/models.")
        text = await _body(receive)
        quick = len(text) < _READ_ON_THE_LOOP and b"json_schema" not in text
        asked = request.read(text, headers) if quick else await asyncio.to_thread(request.read, text, headers)
        answer = Answer(await _begin(caller.user, asked), asked.prompt.wishes.parameters.max_tokens)
    except Exception as failure:
        await responses.deliver(send, errors.response(explain(failure)))
    else:
        await _respond(caller, asked, answer, receive, send)


def _models(user: User, name: str | None = None) -> HttpResponse:
    listed = {agent.name: _as_model(user, agent) for agent in agents.choices(user)}
    if name is None:
        return responses.success({"object": "list", "data": list(listed.values())})
    if name not in listed:
        raise NotFound(f"model: there is no agent named {shorten(clean(name), 80)!r}.")
    return responses.success(listed[name])


def _as_model(user: User, agent: Agent) -> dict[str, object]:
    usual = {"id": agent.name, "object": "model", "created": int(user.tenant.created_at.timestamp())}
    return usual | {"owned_by": user.tenant.slug, "description": agent.description, "kind": agent.kind}


def _wrong_method(allowed: str) -> HttpResponse:
    response = errors.response(Invalid(f"This route takes only {allowed}."))
    response.status_code, response["Allow"] = 405, allowed
    return response


async def _body(receive: Receive) -> bytes:
    body = bytearray()
    while True:
        message = await receive()
        if message["type"] != "http.request":
            raise Invalid("The request was cut off.")
        body += message.get("body", b"")
        if len(body) > limits.REQUEST_BYTES:
            raise TooLarge(f"A request holds up to {limits.REQUEST_BYTES:,} bytes.")
        if not message.get("more_body"):
            return bytes(body)


async def _begin(user: User, asked: request.Request) -> asking.Begun:
    prompt = asked.prompt
    if asked.conversation_id:
        async with files.uploaded(user, history.news(prompt.history)) as news:
            return await borrow(asking.go_on, user, asked.conversation_id, prompt, news)
    has_results = any(isinstance(said, history.Returned) for said in history.news(prompt.history))
    if has_results and (resumed := await borrow(asking.resume, user, prompt)):
        return resumed
    async with files.uploaded(user, prompt.history) as ready:
        return await borrow(asking.begin, user, prompt, ready)


async def _respond(
    caller: Caller, asked: request.Request, answer: Answer, receive: Receive, send: Send
) -> None:
    out = (
        writing.Streamed(send, answer, with_usage=asked.stream_usage)
        if asked.stream
        else writing.Whole(send, answer)
    )
    relay, gone = asyncio.create_task(_relay(answer, out)), asyncio.create_task(responses.until_gone(receive))
    void = asyncio.create_task(revocation.until_void(caller))
    tasks = relay, gone, void
    try:
        while not (
            await asyncio.wait(tasks, timeout=KEEP_ALIVE_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        )[0]:
            await out.keep_alive()
        if relay.done():
            relay.result()
            await out.finish()
            return
        relay.cancel()
        if not asked.conversation_id:  # Hanging up is how these clients say Stop.
            with suppress(NotFound):
                await borrow(actions.cancel, caller.user, answer.receipt.run_id)
        if void.done():
            raise void.result()
    except Exception as failure:
        await out.fail(explain(failure))
    except asyncio.CancelledError:
        if not gone.done():
            await out.fail(Unavailable("The server is stopping. The answer will go on in its conversation."))
        raise
    finally:
        for task in tasks:
            task.cancel()


async def _relay(answer: Answer, out: writing.Whole) -> None:
    async with aclosing(answer.pieces()) as batches:
        async for pieces in batches:
            await out.write(pieces)
