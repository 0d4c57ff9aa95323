"""`/ws/page/`: the API's requests under the visitor's session, with htmx partials in place of events."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings
from django.contrib import auth
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest
from django.http.request import split_domain_port, validate_host
from django.utils import timezone, translation

from chatapp.conversations import listing, snapshots
from chatapp.core import jsontext
from chatapp.core.errors import ChatError, NotFound, Unauthorized
from chatapp.events.hub import hub
from chatapp.events.replay import Pruned
from chatapp.models import User
from chatapp.models.transactions import borrow
from chatapp.rendering import turns
from chatapp.runs import tidying
from chatapp.runs.failures import explain
from chatapp.sockets.consumer import Socket
from chatapp.web import locale
from chatapp.web.live import LivePage
from chatapp.web.shelves import LiveShelves


class PageSocket(Socket):
    _is_staff = False
    _time_zone = "UTC"
    _list: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in self.scope["headers"]}
        if not _is_our_page(headers.get("origin", "").lower(), headers.get("host", "").lower()):
            await self.close()
            return
        await self.accept()
        try:
            await self.admit()
            # Once, so that no chunk pays for it. Both hold for this task and those that it starts.
            translation.activate(
                locale.language_of(headers.get("accept-language", ""), self.scope["cookies"])
            )
            timezone.activate(self._time_zone)
        except Exception as failure:
            await self.turn_away(explain(failure))

    def wording(self, error: ChatError) -> str:
        return translation.gettext(error.message)

    def authenticate(self) -> User:
        request = HttpRequest()
        request.session = SessionStore(self.scope["cookies"].get(settings.SESSION_COOKIE_NAME))
        user = auth.get_user(request)
        if not isinstance(user, User):
            raise Unauthorized("You are signed out.")
        self._is_staff, self._time_zone = user.is_staff, user.time_zone
        return user

    async def serve(self, frame: dict[str, Any]) -> dict[str, object]:
        match frame:
            case {"type": "subscribe_list", "digest": str(digest)}:
                user = await borrow(self.authenticate)
                if self._list:
                    self._list.cancel()
                self._list = self.spawn(self._relay_list(user, LiveShelves(digest)))
            case {"type": "seen", "conversation_id": str(seen)}:
                await self._as_caller(lambda user: tidying.mark_seen(user, seen))
            case _:
                return await super().serve(frame)
        return {}

    async def _relay_list(self, user: User, shelves: LiveShelves) -> None:
        try:
            async with aclosing(listing.follow(user.pk, self._subscriptions)) as feed:
                async for news in feed:
                    partials = await locale.borrow(shelves.apply, news)
                    async with self._turn:
                        if self._closed:
                            return
                        if partials:
                            await self.send(partials)
        except Exception as failure:
            await self.turn_away(explain(failure))

    async def feed(self, conversation_id: UUID, after: int | None) -> AsyncGenerator[list[str], None]:
        cursor = after or 0
        try:
            while True:
                page, seq, redrawn = await locale.borrow(self._open, conversation_id, cursor)
                if redrawn:
                    yield [redrawn]
                with suppress(Pruned):
                    async with aclosing(hub.follow(conversation_id, seq)) as batches:
                        async for entries in batches:
                            if page.is_outdated_by(entries):
                                cursor = entries[0].seq - 1
                                break
                            if partials := page.apply(entries):
                                yield [partials]
        except NotFound:
            yield [jsontext.dump({"type": "conversation_deleted"})]

    def _open(self, conversation_id: UUID, cursor: int) -> tuple[LivePage, int, str]:
        snapshot = snapshots.take(conversation_id, turns=turns.TURNS_AT_ONCE)
        page = LivePage(snapshot, is_staff=self._is_staff)
        return page, snapshot.seq, page.catch_up(cursor)


def _is_our_page(origin: str, host: str) -> bool:
    """The port counts too: another program on this machine is another site, yet is sent our cookies."""
    if settings.PUBLIC_URL and origin == settings.PUBLIC_URL:
        return True
    with suppress(ValueError):
        return urlsplit(origin).netloc == host and validate_host(
            split_domain_port(host)[0], settings.ALLOWED_HOSTS
        )
    return False
