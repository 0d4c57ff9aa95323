"""A search of everybody's conversations, for staff. It looks only at the latest hits, and so stays quick."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from django.core.exceptions import EmptyResultSet
from django.db.models import QuerySet

from chatapp.conversations.search import index, indexing, words
from chatapp.models import Conversation

HITS = 1_000
HITS_TO_NARROW = 10_000
"""When filters will discard some."""
CATCH_UP_SECONDS = 0.5


@dataclass(frozen=True)
class Found:
    ids: list[UUID]
    has_more: bool = False
    """Older hits were not looked at."""
    indexing: bool = False


def find(
    search: str,
    among: QuerySet[Conversation],
    *,
    tenant_ids: Sequence[int],
    user_ids: Sequence[int] = (),
    narrowed: bool = False,
) -> Found:
    """Those with a title or a message that has all the words. They are the users', or else the tenants'."""
    stems = words.wanted_by(f"{search} ").stems  # The space says that the last word is whole.
    owners = [str(id) for id in user_ids] or [f"t{id}" for id in tenant_ids]
    if stems and owners:
        behind = not indexing.catch_up(seconds=CATCH_UP_SECONDS)
        limit = HITS_TO_NARROW if narrowed else HITS
        with suppress(EmptyResultSet):
            hits = index.latest(owners, stems, among, limit + 1)
            ids = list(dict.fromkeys(filter(None, hits[:limit])))
            return Found(ids[:HITS], len(hits) > limit or len(ids) > HITS, behind)
    return Found([])
