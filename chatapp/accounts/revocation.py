"""Telling open sockets and streams that their credentials have stopped being good.

A process checks all that it holds together, once a second, which finds what other processes have done. An
announcement only makes it check sooner.
"""

import asyncio
import logging
from collections.abc import Collection, Iterator
from contextlib import suppress
from contextvars import Context
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from django.db import Error as DatabaseFailure
from django.db import transaction
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver
from django.utils import timezone

from chatapp.accounts import tokens
from chatapp.accounts.tokens import Caller, Credentials
from chatapp.core.errors import ChatError, Forbidden, Unauthorized
from chatapp.events.relay import relay
from chatapp.models import ApiToken, User
from chatapp.models.transactions import borrow

logger = logging.getLogger(__name__)

POLL_SECONDS = 1.0
REST_SECONDS = 0.05
_IDS_PER_QUERY = 900


@dataclass(frozen=True)
class _Access:
    token_id: int
    end_user_id: int | None
    """The row and not the name, under which a deleted end user would be created again."""


class _Watch:
    """Checks for as long as anyone waits."""

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.due = asyncio.Event()
        self._waiting: dict[asyncio.Future[ChatError], _Access] = {}
        self._task: asyncio.Task[None] | None = None

    async def until_void(self, access: _Access) -> ChatError:
        void: asyncio.Future[ChatError] = self.loop.create_future()
        self._waiting[void] = access
        # It outlives the request that starts it, so it must not hold that one's context.
        self._task = self._task or self.loop.create_task(self._run(), context=Context())
        try:
            return await void
        finally:
            del self._waiting[void]
            if not self._waiting:
                self._task.cancel()
                self._task = None

    async def _run(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await self.due.wait()
            self.due.clear()
            try:
                verdicts = await borrow(_void_among, set(self._waiting.values()))
            except DatabaseFailure as error:
                logger.warning("The tokens of open sockets cannot be checked: %s", error)
            else:
                for void, access in self._waiting.items() if verdicts else ():
                    if access in verdicts and not void.done():
                        void.set_result(verdicts[access])
            await asyncio.sleep(REST_SECONDS)


_watch: _Watch | None = None


async def until_void(who: Credentials | Caller) -> ChatError:
    """Returns why they are no longer good. A `Caller` saves the query that identifies them."""
    global _watch
    try:
        caller = who if isinstance(who, Caller) else await borrow(tokens.identify, who)
    except ChatError as error:
        return error
    if _watch is None or _watch.loop is not asyncio.get_running_loop():
        _watch = _Watch()
    token, user = caller.token, caller.user
    try:
        async with asyncio.timeout(_seconds_until(token.expires_at)):
            return await _watch.until_void(_Access(token.pk, None if user.pk == token.user_id else user.pk))
    except TimeoutError:
        return Unauthorized(tokens.EXPIRED)


def announce() -> None:
    """In a transaction that may void credentials. Saving or deleting a token or a user calls it."""
    transaction.on_commit(_check_now)
    transaction.on_commit(partial(relay.tell, "credentials"))


@receiver([post_save, post_delete], sender=ApiToken)
@receiver([post_save, post_delete], sender=User)
def _changed(instance: ApiToken | User, signal: object, **details: Any) -> None:
    if signal is post_delete or (
        not instance.is_active if isinstance(instance, User) else instance.revoked_at
    ):
        announce()


def _check_now() -> None:
    if watch := _watch:
        with suppress(RuntimeError):  # The loop has closed.
            watch.loop.call_soon_threadsafe(watch.due.set)


relay.listen("credentials", _check_now)


def _void_among(held: Collection[_Access]) -> dict[_Access, ChatError]:
    expiries: dict[int, datetime | None] = {}
    for ids in _in_parts({access.token_id for access in held}):
        expiries.update(ApiToken.objects.unrevoked().filter(pk__in=ids).values_list("pk", "expires_at"))
    active: set[int] = set()
    for ids in _in_parts({access.end_user_id for access in held if access.end_user_id}):
        active.update(User.objects.filter(pk__in=ids, is_active=True).values_list("pk", flat=True))
    now = timezone.now()
    verdicts: dict[_Access, ChatError] = {}
    for access in held:
        if access.token_id not in expiries:
            verdicts[access] = Unauthorized(tokens.UNKNOWN)
        elif (expiry := expiries[access.token_id]) and expiry <= now:  # A timer stands still in a suspend.
            verdicts[access] = Unauthorized(tokens.EXPIRED)
        elif access.end_user_id and access.end_user_id not in active:
            verdicts[access] = Forbidden("X-User-Id: this user is disabled or deleted.")
    return verdicts


def _in_parts(ids: Collection[int]) -> Iterator[list[int]]:
    listed = list(ids)
    return (listed[start : start + _IDS_PER_QUERY] for start in range(0, len(listed), _IDS_PER_QUERY))


def _seconds_until(moment: datetime | None) -> float | None:
    return (moment - timezone.now()).total_seconds() if moment else None
