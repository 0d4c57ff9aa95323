"""A cursor into a conversation's log, which outlasts the lines that serve it."""

import time
from collections.abc import AsyncGenerator
from typing import TYPE_CHECKING, Any

from chatapp.client import events
from chatapp.client.backoff import LONGEST_SECONDS, Backoff
from chatapp.client.errors import NotFound, Unavailable
from chatapp.client.events import ConversationDeleted, Event, Snapshot

if TYPE_CHECKING:
    from chatapp.client.transport import Transport


class Subscription:
    def __init__(
        self, transport: "Transport", conversation_id: str, after: int | None, *, existed: bool = False
    ) -> None:
        """If the conversation is known to have `existed`, its absence is its deletion and not an error."""
        self.conversation_id = conversation_id
        self.after = after
        self._transport = transport
        self._existed = existed

    async def events(self) -> AsyncGenerator[Event, None]:
        """Each event after the cursor, once. Ends only with the conversation."""
        backoff = Backoff()
        subscribe: dict[str, object] = {"type": "subscribe", "conversation_id": self.conversation_id}
        while True:
            opened = None
            try:
                async with await self._transport.line() as line:
                    await line.request(subscribe | {"after": self.after})
                    self._existed, opened = True, time.monotonic()
                    while True:
                        if (event := self._new(await line.receive())) is None:
                            continue
                        self.after = event.seq
                        backoff.reset()
                        yield event
                        if isinstance(event, ConversationDeleted):
                            return
            except NotFound:
                if not self._existed:
                    raise
                gone = {"conversation_id": self.conversation_id, "seq": (self.after or 0) + 1}
                yield events.read({"type": "conversation_deleted", **gone})
                return
            except Unavailable as error:
                # A line that held was good, though nothing happened. One that is cut at once is not.
                if opened and time.monotonic() - opened > LONGEST_SECONDS:
                    backoff.reset()
                await self._transport.pause(backoff, error)

    def _new(self, frame: dict[str, Any]) -> Event | None:
        if "seq" not in frame or "conversation_id" not in frame:
            return None  # A later server's frame that is no part of the log.
        event = events.read(frame)
        seen = self.after is not None and event.seq <= self.after
        return None if seen and not isinstance(event, Snapshot | ConversationDeleted) else event
