"""`/ws/v1/`."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from typing import Any
from uuid import UUID

from chatapp.accounts import revocation, tokens
from chatapp.accounts.grants import Scope
from chatapp.api import context, credentials, feed
from chatapp.core.errors import ChatError, Unauthorized
from chatapp.models import User
from chatapp.models.transactions import borrow
from chatapp.runs.failures import explain
from chatapp.sockets import parsing, replies, requests
from chatapp.sockets.consumer import Socket
from chatapp.sockets.outbox import Batch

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
            await self._admit()
        except Exception as failure:
            await self.turn_away(explain(failure))

    def authenticate(self, *any_of: Scope) -> User:
        return tokens.authenticate(self._credentials, *any_of)

    def is_fatal(self, error: ChatError) -> bool:
        """A socket has one try at being admitted."""
        return super().is_fatal(error) or (self._token_given and not self._admitted)

    async def read(self, text: str | None) -> dict[str, Any]:
        if not self._admitted and len(text or "") > _STRANGERS_FRAME_CHARS:
            raise Unauthorized(_HOW)
        return await super().read(text)

    async def serve(self, frame: dict[str, Any]) -> replies.Ok:
        if self._admitted:
            return await self.perform(context.fill_in(parsing.parse(frame), self._headers))
        if frame.get("type") != "auth" or not isinstance(frame.get("token"), str):
            raise Unauthorized(_HOW)
        self._token_given = True
        auth = parsing.parse(frame)
        assert isinstance(auth, requests.Auth)
        self._headers = context.with_fields_of(auth, self._headers)
        self._credentials = replace(credentials.from_headers(self._headers), token=auth.token)
        await self._admit()
        return replies.Ok()

    async def feed(self, conversation_id: UUID, after: int | None) -> AsyncGenerator[Batch, None]:
        async with aclosing(feed.follow(self.user, conversation_id, after)) as batches:
            async for entries in batches:
                yield Batch([entry.frame for entry in entries], entries[-1].seq)
                del entries

    def list_feed(self, user: User) -> AsyncGenerator[str, None]:
        return feed.follow_list(user)

    async def _admit(self) -> None:
        caller = await borrow(tokens.identify, self._credentials)
        self.is_eval = context.is_eval(self._headers)
        self._admitted = True
        self.spawn(self._close_when_void(caller))

    async def _close_when_void(self, caller: tokens.Caller) -> None:
        await self.turn_away(await revocation.until_void(caller))

    async def _expect_auth(self) -> None:
        await asyncio.sleep(AUTH_SECONDS)
        if not self._token_given:
            await self.turn_away(Unauthorized(_HOW))
