"""A user's list of conversations: as it stands, and as it changes.

Each conversation stands on one shelf, and each shelf has an index of its own, so no read grows with the list.
"""

import asyncio
from collections.abc import AsyncGenerator, Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db.models import Q, QuerySet
from django.utils import timezone

from chatapp.accounts import users
from chatapp.conversations import folders, queries
from chatapp.conversations.queries import Page, Summary
from chatapp.core.errors import Unauthorized
from chatapp.events.lists import watchers
from chatapp.models import Conversation, User
from chatapp.models.prepared import first, prepared
from chatapp.models.transactions import borrow, reading

REST_SECONDS = 0.2
_SHELVES = {
    "archive": Q(archived=True),
    "pinned": Q(archived=False, pinned=True),
    "recent": Q(archived=False, pinned=False, folder=None),
}


@dataclass(frozen=True)
class FolderSummary:
    """It waits, runs or is unread if a conversation in it is."""

    id: UUID
    name: str
    waiting: bool
    running: bool
    unread: bool


@dataclass(frozen=True)
class Listing:
    """In place of all that came before. The archive, and what folders hold, are read with `shelf`."""

    time_zone: str
    folders: list[FolderSummary]
    pinned: Page
    recent: Page


@dataclass(frozen=True)
class Update:
    """These are new or have changed, on whichever shelf."""

    time_zone: str
    folders: list[FolderSummary]
    changed: list[Summary]
    deleted: list[UUID]


def shelf_of(item: Summary) -> str:
    """`archive`, `pinned`, `recent` or a folder's ID."""
    return "archive" if item.archived else "pinned" if item.pinned else str(item.folder_id or "recent")


def shelf(user: User, name: str, cursor: str | None = None, limit: int = queries.PAGE) -> Page:
    on_it = _SHELVES.get(name) or Q(archived=False, pinned=False, folder=folders.find(user, name))
    return queries.page_of(_listed(user).filter(on_it), cursor, limit)


def take(user: User) -> Listing:
    with reading():
        return Listing(user.time_zone, folder_summaries(user), shelf(user, "pinned"), shelf(user, "recent"))


def update(user: User, ids: Collection[UUID]) -> Update:
    with reading():
        changed = queries.summaries_from(_among(user, list(ids)))
        deleted = sorted(set(ids) - {item.id for item in changed})
        return Update(user.time_zone, folder_summaries(user), changed, deleted)


def folder_summaries(user: User) -> list[FolderSummary]:
    if not (own := folders.of(user)):
        return []
    lively = Conversation.objects.filter(
        Q(running=True) | Q(unread=True), folder__in=own, archived=False, pinned=False, is_eval=False
    )
    states = set(lively.values_list("folder", "waiting", "running", "unread").distinct())
    return [
        FolderSummary(each.id, each.name, *(any(s[n] for s in states if s[0] == each.id) for n in (1, 2, 3)))
        for each in own
    ]


async def follow(user_id: int, also: Collection[UUID] = ()) -> AsyncGenerator[Listing | Update, None]:
    """A `Listing`, then without end what changes. Another comes when much has, and with each new day.

    An `Update` follows each `Listing` for the conversations then in `also`, which it may lack.
    """
    with watchers.watching(user_id) as watcher:
        changed: set[UUID] | None = None
        while True:
            news = await borrow(_read, user_id, changed)
            if changed is None:
                midnight = _next_midnight(news.time_zone)
                for conversation_id in also:
                    watcher.tell(conversation_id)
            yield news
            await asyncio.sleep(REST_SECONDS)
            changed = None
            with suppress(TimeoutError):
                async with asyncio.timeout((midnight - timezone.now()).total_seconds()):
                    changed = await watcher.changes()


def _read(user_id: int, changed: set[UUID] | None) -> Listing | Update:
    if (user := first(users.with_id(user_id))) is None:
        raise Unauthorized("This account has been deleted.")
    return take(user) if changed is None else update(user, changed)


def _next_midnight(zone_name: str) -> datetime:
    zone = ZoneInfo(zone_name)
    return datetime.combine(timezone.localdate(timezone=zone) + timedelta(1), time.min, zone)


@prepared
def _among(user: User, ids: list[UUID]) -> QuerySet[Conversation, tuple[Any, ...]]:
    return queries.summary_rows(_listed(user).filter(pk__in=ids))


def _listed(user: User) -> QuerySet[Conversation]:
    return Conversation.objects.visible_to(user).filter(is_eval=False)
