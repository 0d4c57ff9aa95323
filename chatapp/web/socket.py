"""`/ws/page/`: the API's requests under the visitor's session, with htmx partials in place of events."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings
from django.db import Error as DatabaseFailure
from django.http.request import split_domain_port, validate_host
from django.utils import timezone, translation

from chatapp.accounts.grants import Scope
from chatapp.budgets import standing
from chatapp.conversations import listing, snapshots
from chatapp.core import jsontext
from chatapp.core.errors import ChatError, NotFound, Unauthorized
from chatapp.events.hub import hub
from chatapp.events.replay import Pruned
from chatapp.events.types import Entry
from chatapp.models import Conversation, User, lane
from chatapp.models.transactions import borrow
from chatapp.rendering import turns
from chatapp.runs import tidying
from chatapp.runs.failures import explain
from chatapp.runs.queueing import Receipt
from chatapp.sockets import replies
from chatapp.sockets.consumer import Socket
from chatapp.sockets.outbox import Batch
from chatapp.web import locale, visitors
from chatapp.web.live import LivePage
from chatapp.web.shelves import LiveShelves

logger = logging.getLogger(__name__)

RECHECK_SECONDS = 30.0
_DRAWN_ON_THE_LOOP = 3


class PageSocket(Socket):
    _is_staff = False
    _time_zone = "UTC"

    def __init__(self) -> None:
        super().__init__()
        self._begun: dict[UUID, snapshots.Snapshot] = {}
        """The conversations that this socket has made, until it follows them."""

    async def connect(self) -> None:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in self.scope["headers"]}
        if not _is_our_page(headers.get("origin", "").lower(), headers.get("host", "").lower()):
            await self.close()
            return
        await self.accept()
        try:
            await borrow(self.authenticate)
            self.spawn(self._recheck())
            # Once, so that no chunk pays for it. Both hold for this task and those that it starts.
            translation.activate(
                locale.language_of(headers.get("accept-language", ""), self.scope["cookies"])
            )
            timezone.activate(self._time_zone)
        except Exception as failure:
            await self.turn_away(explain(failure))

    def wording(self, error: ChatError) -> str:
        return translation.gettext(error.message)

    def authenticate(self, *any_of: Scope) -> User:
        """A session has every scope."""
        user = visitors.of_session(self.scope["cookies"].get(settings.SESSION_COOKIE_NAME))
        if user is None:
            raise Unauthorized("You are signed out.")
        self._is_staff, self._time_zone = user.has_role(User.Role.ADMINISTRATOR), user.time_zone
        return user

    async def serve(self, frame: dict[str, Any]) -> replies.Ok:
        match frame:
            case {"type": "subscribe_list", "digest": str(digest)}:
                self.follow_list(self.list_feed(await borrow(self.authenticate), digest))
            case {"type": "seen", "conversation_id": str(seen)}:
                await lane.through(lambda: tidying.mark_seen(self.authenticate(), seen))
            case _:
                return await super().serve(frame)
        return replies.Ok()

    async def list_feed(self, user: User, digest: str = "") -> AsyncGenerator[str, None]:
        shelves = LiveShelves(digest)
        async with aclosing(listing.follow(user.pk, self._subscriptions)) as feed:
            async for news in feed:
                is_small = isinstance(news, listing.Update) and len(news.changed) <= _DRAWN_ON_THE_LOOP
                if partials := shelves.apply(news) if is_small else await locale.borrow(shelves.apply, news):
                    yield partials

    async def feed(self, conversation_id: UUID, after: int | None) -> AsyncGenerator[Batch, None]:
        cursor = after or 0
        try:
            while True:
                if blank := self._begun.pop(conversation_id, None):  # Its few events cost less to draw.
                    page = LivePage(blank, is_staff=self._is_staff)
                    seq, redrawn = blank.seq, page.begin()
                else:
                    page, seq, redrawn = await locale.borrow(self._open, conversation_id, cursor)
                redrawn += await self._warning(page)
                yield Batch([redrawn] if redrawn else [], seq)
                with suppress(Pruned):
                    async with aclosing(hub.follow(conversation_id, seq)) as batches:
                        async for entries in batches:
                            if page.is_outdated_by(entries):
                                cursor = entries[0].seq - 1
                                break
                            if partials := await self._draw(page, entries):
                                yield Batch([partials], entries[-1].seq)
        except NotFound:
            yield Batch([jsontext.dump({"type": "conversation_deleted"})], cursor)

    def _follow_up(self, receipt: Receipt) -> replies.RunReply:
        if receipt.blank:
            self._begun[receipt.conversation_id] = receipt.blank
        return super()._follow_up(receipt)

    async def _draw(self, page: LivePage, entries: Sequence[Entry]) -> str:
        drawn = page.apply(entries) if page.is_quick(entries) else await locale.borrow(page.apply, entries)
        return drawn + await self._warning(page) if page.has_spent else drawn

    async def _warning(self, page: LivePage) -> str:
        if page.has_spent:
            with suppress(DatabaseFailure):  # The next batch tries again.
                return page.warn(self.user, await borrow(standing.of_user, self.user))
        return ""

    async def _recheck(self) -> None:
        """A socket that only listens must not outlive its session."""
        while not self._closed:
            await asyncio.sleep(RECHECK_SECONDS)
            try:
                await borrow(self.authenticate)
            except Unauthorized as error:
                await self.turn_away(error)
            except DatabaseFailure as error:
                logger.warning("A socket's session cannot be checked: %s", error)

    def _open(self, conversation_id: UUID, cursor: int) -> tuple[LivePage, int, str]:
        own = Conversation.objects.visible_to(self.user)
        snapshot = snapshots.take(conversation_id, turns=turns.TURNS_AT_ONCE, among=own)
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
