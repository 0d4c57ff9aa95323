"""`/ws/v1/`."""

import asyncio
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from dataclasses import replace
from typing import Any
from uuid import UUID

from chatapp.accounts import tokens
from chatapp.api import context, credentials, feed
from chatapp.core.errors import ChatError, Unauthorized
from chatapp.models import User
from chatapp.runs.failures import explain
from chatapp.sockets import requests
from chatapp.sockets.consumer import Socket

AUTH_SECONDS = 10.0
_STRANGERS_FRAME_CHARS = 10_000
_HOW = 'Authenticate first, with an Authorization header or {"type": "auth", "token": ...}.'


class ApiSocket(Socket):
    _token_given = False
    _admitted = False

    async def connect(self) -> None:
        # A refused handshake could not say why.
        await self.accept()
        self._headers = credentials.headers_of(self.scope)
        self._credentials = credentials.from_headers(self._headers)
        if "authorization" not in self._headers:
            self.spawn(self._expect_auth())
            return
        try:
            await self.admit()
        except Exception as failure:
            await self.refuse(explain(failure))

    def authenticate(self) -> User:
        user = tokens.authenticate(self._credentials)
        self.is_eval = context.is_eval(self._headers)
        return user

    async def admit(self) -> None:
        self._token_given = True
        await super().admit()
        self._admitted = True

    async def refuse(self, error: ChatError, echo: Mapping[str, object] | None = None) -> None:
        """A socket has one try at being admitted, whichever way its token comes."""
        await super().refuse(error, echo)
        if self._token_given and not self._admitted:
            await self.hang_up(error)

    async def read(self, text: str | None) -> dict[str, Any]:
        if not self._admitted and len(text or "") > _STRANGERS_FRAME_CHARS:
            raise Unauthorized(_HOW)
        return await super().read(text)

    def parse(self, frame: dict[str, Any]) -> requests.Request:
        return context.fill_in(super().parse(frame), self._headers)

    async def serve(self, frame: dict[str, Any]) -> dict[str, object]:
        if self._admitted:
            return await super().serve(frame)
        if frame.get("type") != "auth" or not isinstance(token := frame.get("token"), str):
            raise Unauthorized(_HOW)
        self._credentials = replace(self._credentials, token=token)
        await self.admit()
        return {}

    async def feed(self, conversation_id: UUID, after: int | None) -> AsyncGenerator[list[str], None]:
        async with aclosing(feed.follow(conversation_id, after)) as batches:
            async for entries in batches:
                yield [entry.frame for entry in entries]

    async def _expect_auth(self) -> None:
        await asyncio.sleep(AUTH_SECONDS)
        if not self._admitted:
            await self.turn_away(Unauthorized(_HOW))
