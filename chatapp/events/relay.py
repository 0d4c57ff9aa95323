"""Announcements to the other processes of a cluster. Outside one, and in a command, they go nowhere.

They are only a shortcut. Whoever misses one finds the same in the database within a second or two, so
nothing here waits, fails or tries again.
"""

import asyncio
import logging
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, Literal
from uuid import UUID

logger = logging.getLogger(__name__)

Topic = Literal["runs", "lists", "credentials", "documents", "model", "model.restart"]
News = tuple[bytes, int | None, str | None]
"""A conversation's id, how far its log goes (None: it is gone), and that entry's frame if it comes along."""

EVERYONE = "everyone"
FRAME_CHARS = 64_000
"""A longer frame is left to be read from the log."""
UNSENT_CHARS = 8_000_000
FORGET_SECONDS = 20
_ITEM_CHARS = 100


@dataclass
class _Peer:
    watches: set[bytes] = field(default_factory=set)
    heard_at: float = 0


class Relay:
    """Each process tells the others which conversations it watches, once however many sockets do.

    So a commit costs one message for each process that watches any of it. A group for each conversation would
    cost one for each stream, and that is as much again as all the rest of a token's way.
    """

    def __init__(self) -> None:
        self.on_news: Callable[[Sequence[News]], None] = lambda news: None
        self._listeners: dict[str, Callable[..., object]] = {}
        self._watched: set[bytes] = set()
        self._peers: dict[str, _Peer] = {}
        self._forwarded: deque[dict[bytes, int | None]] = deque([{}], maxlen=2)
        """How far each log went that was announced here, during this beat and the last."""
        self._unsent: defaultdict[str, list[Sequence[Any]]] = defaultdict(list)
        self._unsent_chars = 0
        self._line: tuple[asyncio.AbstractEventLoop, asyncio.Event] | None = None

    @property
    def connected(self) -> bool:
        return self._line is not None

    def listen(self, topic: Topic, listener: Callable[..., object]) -> None:
        """It is called on the loop, with the arguments that another process gave to `tell`."""
        self._listeners[topic] = listener

    def tell(self, topic: Topic, *arguments: object) -> None:
        """From any thread."""
        if line := self._line:
            with suppress(RuntimeError):  # The loop has closed.
                line[0].call_soon_threadsafe(self._post, EVERYONE, (topic, *arguments))

    def watch(self, conversation_id: UUID) -> None:
        self._watched.add(conversation_id.bytes)
        self._post(EVERYONE, ("watch", conversation_id.bytes))

    def unwatch(self, conversation_id: UUID) -> None:
        self._watched.discard(conversation_id.bytes)
        self._post(EVERYONE, ("unwatch", conversation_id.bytes))

    def forward(self, news: Iterable[tuple[UUID, int | None, str | None]]) -> None:
        """To each process what it watches."""
        if not self._line:
            return
        short = [(id.bytes, seq, None if len(text or "") > FRAME_CHARS else text) for id, seq, text in news]
        self._forwarded[-1].update((key, seq) for key, seq, _ in short)
        for channel, peer in self._peers.items():
            if wanted := [each for each in short if each[0] in peer.watches]:
                self._post(channel, ("news", wanted), sum(len(frame or "") for _, _, frame in wanted))

    # What follows is for the link that carries them.

    @contextmanager
    def carried(self) -> Iterator[asyncio.Event]:
        """For as long as a link works. The event is set when there is something to `take`."""
        self._line = asyncio.get_running_loop(), (due := asyncio.Event())
        self._post(EVERYONE, ("hello",))
        try:
            yield due
        finally:
            self._line = None
            self._peers.clear()
            self.take()

    def take(self) -> dict[str, list[Sequence[Any]]]:
        """What is to be sent, by the channel of its process or under `EVERYONE`."""
        unsent, self._unsent, self._unsent_chars = self._unsent, defaultdict(list), 0
        return unsent

    def beat(self) -> None:
        """Say anew all that is watched, in case a word was lost, and forget those who have not."""
        self._post(EVERYONE, ("watching", list(self._watched)))
        self._forwarded.append({})
        long_ago = monotonic() - FORGET_SECONDS
        self._peers = {channel: peer for channel, peer in self._peers.items() if peer.heard_at > long_ago}

    def receive(self, sender: str, items: Iterable[Sequence[Any]]) -> None:
        for item in items:
            try:
                self._heed(sender, item)
            except Exception as error:
                logger.warning("An announcement could not be followed: %r", error)

    def _heed(self, sender: str, item: Sequence[Any]) -> None:
        match item:
            case ["news", news]:
                self.on_news(news)
            case ["watch", key]:
                self._peers.setdefault(sender, _Peer(heard_at=monotonic())).watches.add(key)
                # It may have read the log just before a commit, and its word have come just after.
                if seq := max(positions.get(key) or 0 for positions in self._forwarded):
                    self._post(sender, ("news", [(key, seq, None)]))
            case ["unwatch", key] if sender in self._peers:
                self._peers[sender].watches.discard(key)
            case ["watching", []]:
                self._peers.pop(sender, None)
            case ["watching", keys]:
                self._peers[sender] = _Peer(set(keys), monotonic())
            case ["hello"]:
                self._post(sender, ("watching", list(self._watched)))
            case [topic, *arguments] if topic in self._listeners:
                self._listeners[topic](*arguments)

    def _post(self, destination: str, item: Sequence[Any], chars: int = 0) -> None:
        if self._line and self._unsent_chars < UNSENT_CHARS:
            self._unsent[destination].append(item)
            self._unsent_chars += chars + _ITEM_CHARS
            self._line[1].set()


relay = Relay()
