"""Holding a response back until its run has settled.

A view cannot wait: Django keeps a thread for each request, even for an asynchronous view. So the view answers
202 with the state so far and leaves a note, and `patient` waits once Django has let go of the request.
"""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any
from uuid import UUID

from django.http import HttpResponse
from pydantic import Field

from chatapp.accounts import revocation
from chatapp.accounts.tokens import Caller
from chatapp.api import responses
from chatapp.api.responses import Application, Receive, Scope, Send
from chatapp.api.routing import Call
from chatapp.budgets import refusals
from chatapp.models.transactions import borrow
from chatapp.runs import outcomes
from chatapp.runs.failures import explain
from chatapp.runs.outcomes import Outcome, Turn
from chatapp.runs.queueing import Receipt
from chatapp.sockets.requests import Request

SECONDS = 300
MOST_SECONDS = 600
_NOTES = "chatapp.waiting"


class Patience(Request):
    wait: bool | None = None
    wait_seconds: Annotated[float, Field(gt=0, le=MOST_SECONDS)] = SECONDS


@dataclass(frozen=True)
class Accepted:
    """The run goes on in the background. Follow the conversation's events, or ask for the run."""

    conversation_id: UUID
    message_id: UUID
    run_id: UUID


STARTS_A_RUN = {200: Turn, 202: Accepted | Turn}


@dataclass(frozen=True)
class _Note:
    caller: Caller
    run_id: UUID
    outcome: Outcome
    seconds: float
    body: Callable[[Turn], object] = field(repr=False)

    def response(self, outcome: Outcome) -> HttpResponse:
        response = responses.success(self.body(outcome.turn), 200 if outcome.settled else 202)
        response["X-Session-Id"] = str(outcome.turn.conversation_id)
        error = outcome.turn.error
        if error and error.code == "over_budget" and (seconds := refusals.retry_after(error.message)):
            response["Retry-After"] = seconds
        return response


def after_start(request: Call, receipt: Receipt, patience: Patience) -> HttpResponse:
    if patience.wait:
        return for_run(request, receipt.run_id, patience.wait_seconds)
    response = responses.success(Accepted(receipt.conversation_id, receipt.message_id, receipt.run_id), 202)
    response["X-Session-Id"] = str(receipt.conversation_id)
    return response


def for_run(
    request: Call, run_id: UUID, seconds: float, body: Callable[[Turn], object] = lambda turn: turn
) -> HttpResponse:
    note = _Note(request.caller, run_id, outcomes.take(run_id), seconds, body)
    # Only a request that came through `patient` has a place for it.
    if not note.outcome.settled and (notes := getattr(request, "scope", {}).get(_NOTES)) is not None:
        notes.append(note)
    return note.response(note.outcome)


def patient(django: Application) -> Application:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        notes: list[_Note] = []
        held: list[Mapping[str, Any]] = []

        async def send_or_hold(message: Mapping[str, Any]) -> None:
            if notes:
                held.append(message)
            else:
                await send(message)

        await django({**scope, _NOTES: notes}, receive, send_or_hold)
        if not held:
            return
        note, so_far = notes[0], notes[0].response(notes[0].outcome)
        try:
            response = await _final(note, receive)
        except (
            asyncio.CancelledError
        ):  # The server is stopping. The caller should learn which run to ask for.
            await responses.deliver(send, so_far)
            raise
        except Exception as failure:
            response = responses.failure(explain(failure))
        if response:
            for name, value in held[0]["headers"]:  # What the middleware added.
                if name != b"Content-Length":
                    response.headers.setdefault(name.decode(), value.decode("latin-1"))
            response["Content-Length"] = len(response.content)
            await responses.deliver(send, response)

    return serve


async def _final(note: _Note, receive: Receive) -> HttpResponse | None:
    """None if the caller has left."""
    settled = asyncio.create_task(outcomes.until_settled(note.run_id, note.outcome))
    void = asyncio.create_task(revocation.until_void(note.caller))
    gone = asyncio.create_task(responses.until_gone(receive))
    tasks: list[asyncio.Task[Any]] = [settled, void, gone]
    try:
        done, _ = await asyncio.wait(tasks, timeout=note.seconds, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
    if void in done:
        raise void.result()
    if settled in done:
        return note.response(settled.result())
    return None if gone in done else note.response(await borrow(outcomes.take, note.run_id))
