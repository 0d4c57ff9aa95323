"""Asking for a run, so that a dropped line neither loses the request nor has it carried out twice."""

from contextlib import aclosing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from chatapp.client import events, reading
from chatapp.client.backoff import Backoff
from chatapp.client.calls import turn_of
from chatapp.client.errors import Invalid, Unavailable
from chatapp.client.subscription import Subscription

if TYPE_CHECKING:
    from chatapp.client.transport import Transport


@dataclass(frozen=True)
class Receipt:
    conversation_id: str
    message_id: str
    run_id: str


@dataclass(frozen=True)
class Start:
    receipt: Receipt
    after: int | None
    """The cursor from which the run's events follow, or None if the log no longer has them."""
    request: dict[str, Any]


async def start(transport: "Transport", request: dict[str, Any]) -> Start:
    """The line is not kept, so a run that no one loops over holds nothing open."""
    backoff, repeated = Backoff(), False
    while True:
        try:
            async with await transport.line() as line:
                receipt = reading.read(Receipt, await line.request(request))
                if request["type"] == "send":
                    # A deleted conversation forgets its client_ids, and a repeat would then start a new one.
                    request = request | {"conversation_id": receipt.conversation_id}
                first = events.read(await line.receive())
                return Start(receipt, None if isinstance(first, events.Snapshot) else first.seq - 1, request)
        except Unavailable as error:
            await transport.pause(backoff, error)
            repeated = True
        except Invalid:
            if repeated and request["type"] == "retry" and (found := await _retried(transport, request)):
                return found
            raise


async def _retried(transport: "Transport", request: dict[str, Any]) -> Start | None:
    """A retry has no `client_id`. If its reply was lost, the repeat is refused and the new run is there."""
    old = await turn_of(transport, request["run_id"])
    async with aclosing(Subscription(transport, old.conversation_id, None).events()) as log:
        first = await anext(log)
    runs = first.conversation.runs if isinstance(first, events.Snapshot) else []
    match [run for run in runs if run.question_id == old.message_id]:
        case [*_, before, new] if before.id == old.run_id:
            return Start(Receipt(old.conversation_id, old.message_id, new.id), before.finished_seq, request)
    return None
