"""An agent's own text, piece by piece, whichever events bring it."""

from dataclasses import dataclass

from chatapp.client.events import Event, MessageChunk, MessageComplete, Snapshot
from chatapp.client.records import Message


@dataclass(frozen=True)
class Piece:
    message_id: str
    text: str
    ended: Message | None = None
    """The whole message, with its last piece."""


class Pieces:
    """A snapshot or a whole message repeats what chunks brought before. This leaves that out."""

    def __init__(self) -> None:
        self._lengths: dict[str, int] = {}
        self._ended: set[str] = set()

    def of(self, event: Event, run_id: str) -> list[Piece]:
        match event:
            case MessageChunk(message_id=id, content=text) if event.run_id == run_id:
                self._lengths[id] = self._lengths.get(id, 0) + len(text)
                return [Piece(id, text)]
            case MessageComplete(message=message):
                messages = [message]
            case Snapshot(conversation=conversation):
                messages = conversation.messages
            case _:
                return []
        own = [m for m in messages if m.role == "assistant" and m.run_id == run_id]
        return [self._rest(message) for message in own if message.id not in self._ended]

    def _rest(self, message: Message) -> Piece:
        text = message.content[self._lengths.get(message.id, 0) :]
        self._lengths[message.id] = len(message.content)
        if message.status == "streaming":
            return Piece(message.id, text)
        self._ended.add(message.id)
        return Piece(message.id, text, message)
