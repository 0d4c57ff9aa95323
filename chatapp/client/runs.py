"""One run, from its request to its end."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

from chatapp.client import events
from chatapp.client.calls import Calls, turn_of
from chatapp.client.errors import NotFound, RunFailed
from chatapp.client.events import Event
from chatapp.client.records import Turn, Usage
from chatapp.client.starting import Start
from chatapp.client.subscription import Subscription
from chatapp.client.text import Pieces
from chatapp.client.tools import Toolbox

if TYPE_CHECKING:
    from chatapp.client.asynchronous import AsyncClient
    from chatapp.client.transport import Transport


class AsyncRun:
    """Loop over it for its events. A later loop goes on where an earlier one was left."""

    def __init__(self, client: "AsyncClient", transport: "Transport", start: Start, toolbox: Toolbox) -> None:
        self.id = start.receipt.run_id
        self.conversation_id = start.receipt.conversation_id
        self.message_id = start.receipt.message_id
        self._client = client
        self._transport = transport
        self._toolbox = toolbox
        self._calls = Calls(transport, self.id, toolbox)
        self._subscription = Subscription(transport, self.conversation_id, start.after, existed=True)
        self._mcp_headers = start.request.get("mcp_headers")
        self._answering = self.id
        """The run that answers the message: another's, once the message has been steered into it."""
        self._active = False
        self._waiting = False
        self._snapshot: events.Snapshot | None = None
        """One that may hide the run's end."""
        self._finished: events.RunFinished | None = None
        self._end_told = False
        self._pieces = Pieces()
        self._writing: str | None = None

    def __repr__(self) -> str:
        return f"<run {self.id} of conversation {self.conversation_id}>"

    async def __aiter__(self) -> AsyncGenerator[Event, None]:
        """Its events and its members', each once. The last is its own `RunFinished`."""
        async with aclosing(self._subscription.events()) as log:
            while not self._finished:
                await self._calls.serve()
                event = await self._end_behind_snapshot() or await anext(log)
                if self._take(event) and not self._finished:
                    yield event
        # Only now that the line is closed, since many a loop is left at this event.
        if not self._end_told:
            self._end_told = True
            yield self._finished

    async def text(self) -> AsyncGenerator[str, None]:
        """The agent's own text as it is written, with a blank line between messages. Raises `RunFailed`."""
        async with aclosing(aiter(self)) as own:
            async for event in own:
                text = ""
                for piece in self._pieces.of(event, self._answering):
                    if piece.text:
                        text += ("" if self._writing in (None, piece.message_id) else "\n\n") + piece.text
                        self._writing = piece.message_id
                if text:
                    yield text
        if self._finished and self._finished.status == "failed":
            await self.wait()

    async def wait(self) -> Turn:
        """The turn, once it has finished or waits for the caller's word. Raises `RunFailed`."""
        async with aclosing(aiter(self)) as own:
            while not self._finished:
                if self._waiting and self._waits_for_caller(turn := await self._served_turn()):
                    return turn
                await anext(own, None)
        turn = await turn_of(self._transport, self._answering)
        if turn.status == "failed":
            raise RunFailed(turn.error.message if turn.error else "The run failed.", turn)
        return turn

    async def cancel(self) -> str:
        """Stop the run, or withdraw its message if that still waits. Returns the run's status."""
        return await self._client.cancel(self._answering)

    async def steer(self) -> str:
        """Hand its message, which waits, to the run under way. That run's events then follow in this loop."""
        return await self._client.steer(self.id)

    async def retry(self) -> "AsyncRun":
        """A new run, with the same tools, that goes on from where this one failed or was stopped."""
        return await self._client.retry(
            self._answering, tools=self._toolbox.tools, mcp_headers=self._mcp_headers
        )

    def _take(self, event: Event) -> bool:
        """Whether the event is this run's."""
        match event:
            case events.ConversationDeleted():
                raise NotFound("The conversation was deleted.")
            case events.Snapshot():
                self._catch_up(event)
                return True
            case events.MessageComplete(message=message) if message.id == self.message_id and message.steered:
                self._answering, self._active = message.run_id or self.id, True
                return True
        # A conversation has one active run, so any member at work is that run's.
        if event.run_id != self._answering and not (self._active and event.parent_message_id):
            return False
        match event:
            case events.ClientToolRequested() if self._answering == self.id:
                self._calls.note(event.tool_execution_id, event.tool_name)
            case events.RunStarted():
                self._active = True
            case events.RunWaiting() | events.RunResumed():
                self._waiting = isinstance(event, events.RunWaiting)
            case events.RunFinished() if event.run_id == self._answering:
                self._finished = event
        return True

    def _catch_up(self, snapshot: events.Snapshot) -> None:
        self._snapshot = snapshot
        for message in snapshot.conversation.messages:
            if message.id == self.message_id and message.steered:
                self._answering = message.run_id or self.id
        status = next((run.status for run in snapshot.conversation.runs if run.id == self._answering), None)
        self._active, self._waiting = status in ("running", "waiting"), status == "waiting"
        if self._active and self._answering == self.id:
            for call in snapshot.conversation.client_calls:
                self._calls.note(call.tool_execution_id, call.tool_name)
        if self._active or status == "queued":
            self._snapshot = None

    async def _end_behind_snapshot(self) -> Event | None:
        """The `run_finished` that was pruned. The snapshot need not hold the run, so it is asked for."""
        if (snapshot := self._snapshot) is None:
            return None
        turn = await turn_of(self._transport, self._answering)
        self._snapshot, self._answering = None, turn.run_id
        if not turn.finished:
            return None
        turn = replace(turn, usage=turn.usage or Usage())
        outcome = {
            name: value for name, value in asdict(turn).items() if name in ("status", "error", "usage")
        }
        place = {"conversation_id": self.conversation_id, "seq": snapshot.seq, "run_id": self._answering}
        return events.read({"type": "run_finished", **place, **outcome})

    async def _served_turn(self) -> Turn:
        await self._calls.serve()
        return await turn_of(self._transport, self._answering)

    def _waits_for_caller(self, turn: Turn) -> bool:
        ours = self._answering == self.id
        by_hand = ours and any(call.tool_name not in self._toolbox for call in turn.client_calls)
        return turn.status == "waiting" and bool(turn.approvals or by_hand)
