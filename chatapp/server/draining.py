"""Letting the requests that are under way end before a server does."""

import asyncio

from chatapp.api.responses import Application, Receive, Scope, Send


class Draining:
    """Wraps an application. Sockets and event streams are not waited for: they resume by their cursors."""

    def __init__(self, application: Application) -> None:
        self._application = application
        self._under_way = 0
        self._idle = asyncio.Event()
        self._idle.set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].endswith("/events"):
            return await self._application(scope, receive, send)
        self._under_way += 1
        self._idle.clear()
        try:
            return await self._application(scope, receive, send)
        finally:
            self._under_way -= 1
            if not self._under_way:
                self._idle.set()

    async def idle(self) -> None:
        await self._idle.wait()
