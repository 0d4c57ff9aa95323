"""Carries the relay's announcements over channels-redis, and connects again for as long as it takes."""

import asyncio
import logging
from contextlib import suppress
from time import monotonic
from typing import Any

from channels_redis.pubsub import RedisPubSubChannelLayer, RedisPubSubLoopLayer

from chatapp.events.relay import EVERYONE, Relay

logger = logging.getLogger(__name__)

BEAT_SECONDS = 2.0
PATIENCE_SECONDS = 3.0
RETRY_SECONDS = 1.0


class RedisLink:
    def __init__(self, relay: Relay, url: str, installation: str) -> None:
        """Redis has one set of channels for all its databases. `installation` keeps ours apart."""
        self.tried = asyncio.Event()
        """Set once the first try has succeeded or failed."""
        self._relay = relay
        self._options = {"hosts": [url], "prefix": f"chatapp:{installation}:"}
        self._was_lost = False
        self._echo_at = 0.0
        # It would log a traceback for each second of an outage.
        logging.getLogger("channels_redis.pubsub").setLevel(logging.CRITICAL)

    async def run(self) -> None:
        while not _is_cancelled():
            # A new one each time, since a layer that has failed is wrong about what it has subscribed to. The
            # outer layer would keep each of them until the loop closes.
            layer = RedisPubSubLoopLayer(**self._options, channel_layer=RedisPubSubChannelLayer())
            try:
                await self._carry(layer)
            except Exception as error:
                if not self._was_lost:
                    cause = error if str(error) else "timed out"
                    logger.warning("Redis does not answer. Streams go on from the log, slower: %s", cause)
                self._was_lost = True
                self.tried.set()
            if not _is_cancelled():
                await asyncio.sleep(RETRY_SECONDS)

    async def _carry(self, layer: Any) -> None:
        receiving = None
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                await layer.group_add(EVERYONE, channel := await layer.new_channel())
                # Only an answer shows that Redis is there: one that hangs still accepts connections.
                await layer.group_send(EVERYONE, {"sender": channel, "items": []})
            receiving = asyncio.create_task(self._receive(layer, channel))
            with self._relay.carried() as due:
                if self._was_lost:
                    logger.warning("Redis answers again.")
                self._was_lost = False
                self.tried.set()
                await self._send(layer, channel, due)
        finally:
            with suppress(Exception):
                async with asyncio.timeout(RETRY_SECONDS):
                    await layer.flush()
            if receiving:
                receiving.cancel()

    async def _send(self, layer: Any, channel: str, due: asyncio.Event) -> None:
        beat_at, unheard = 0.0, 0
        while not _is_cancelled():
            if monotonic() - beat_at >= BEAT_SECONDS:
                # Counted in beats, not seconds, so that a process that was held up does not blame Redis.
                unheard = unheard + 1 if self._echo_at < beat_at else 0
                if unheard > 1:
                    raise TimeoutError("What is sent does not arrive.")
                beat_at = monotonic()
                self._relay.beat()
            due.clear()
            for destination, items in self._relay.take().items():
                send = layer.group_send if destination == EVERYONE else layer.send
                async with asyncio.timeout(PATIENCE_SECONDS):
                    await send(destination, {"sender": channel, "items": items})
            with suppress(TimeoutError):
                async with asyncio.timeout(beat_at + BEAT_SECONDS - monotonic()):
                    await due.wait()

    async def _receive(self, layer: Any, channel: str) -> None:
        with suppress(Exception):  # The sender then misses its echo, and starts afresh.
            while True:
                message = await layer.receive(channel)
                if message["sender"] == channel:
                    self._echo_at = monotonic()
                else:
                    self._relay.receive(message["sender"], message["items"])


def _is_cancelled() -> bool:
    """The layer swallows a cancellation that comes while it closes."""
    return bool((task := asyncio.current_task()) and task.cancelling())
