"""When to try again, and when to give up."""

import asyncio
import logging
import random
import time

from chatapp.client.errors import ChatError

logger = logging.getLogger("chatapp.client")

FIRST_SECONDS = 0.2
LONGEST_SECONDS = 5.0


class Backoff:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._since: float | None = None
        self._longest = FIRST_SECONDS
        self._failures = 0

    async def pause(self, error: ChatError, patience: float) -> None:
        """Raises `error` once the failures have lasted for `patience` seconds."""
        if self._since is None:
            self._since = time.monotonic()
        left = self._since + patience - time.monotonic()
        if left <= 0:
            raise error
        # At random, or all the clients of a restarted server would come back at the same moment.
        seconds = min(random.uniform(self._longest / 2, self._longest), left)
        self._longest = min(2 * self._longest, LONGEST_SECONDS)
        self._failures += 1
        logger.info("%s Trying again in %.1f s.", error.message, seconds, extra={"failures": self._failures})
        await asyncio.sleep(seconds)
