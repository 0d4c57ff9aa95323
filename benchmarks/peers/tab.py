"""One browser tab on some product, and what it saw of one answer."""

import math
import time
from abc import ABC, abstractmethod

import aiohttp

DEFLATE = 15
"""Browsers offer to compress a websocket, so every tab does."""


class Tab(ABC):
    def __init__(self, http: aiohttp.ClientSession) -> None:
        self.http = http
        self.first_text_at = self.last_text_at = math.nan
        self.longest_pause = 0.0
        self.updates = 0

    @abstractmethod
    async def open(self) -> None:
        """Do what the page does before its user types. It is not measured."""

    @abstractmethod
    async def ask(self, prompt: str) -> None:
        """Returns when the answer has ended. Raises `ConnectionError` if it has failed."""

    @abstractmethod
    def shows(self, text: str) -> bool:
        """Whether what arrived adds up to this answer."""

    @abstractmethod
    async def close(self) -> None: ...

    def text_changed(self) -> None:
        now = time.monotonic()
        if self.updates:
            self.longest_pause = max(self.longest_pause, now - self.last_text_at)
        else:
            self.first_text_at = now
        self.last_text_at = now
        self.updates += 1
