"""Working off what the triggers have queued: before a search, and now and then in the server."""

import asyncio
import logging
from itertools import accumulate
from time import monotonic

from chatapp.conversations.search import index
from chatapp.knowledge.ingest.pacing import paced
from chatapp.models import Conversation, Message, User
from chatapp.models.transactions import borrow

logger = logging.getLogger(__name__)

BATCH = 200
BATCH_CHARS = 200_000
IDLE_SECONDS = 10
BUSY_SECONDS = 0.1
COMPACT_SECONDS = 3600


def catch_up(user: User | None = None, seconds: float = 0) -> bool:
    """Index one batch, and more while there is time. Returns whether nothing is left."""
    deadline = monotonic() + seconds
    entries = index.waiting(user, BATCH)
    while entries:
        totals = accumulate(entry.size for entry in entries)
        _index(entries[: max(1, sum(total <= BATCH_CHARS for total in totals))])
        entries = index.waiting(user, BATCH)
        if monotonic() >= deadline:
            break
    return not entries


async def run() -> None:
    done, compacted = True, monotonic()
    while True:
        await asyncio.sleep(IDLE_SECONDS if done else BUSY_SECONDS)
        try:
            done = await borrow(catch_up)
            if done and monotonic() - compacted > COMPACT_SECONDS:
                compacted = monotonic()
                await borrow(index.compact)
        except Exception:
            logger.exception("Messages could not be indexed")
            done = True


def _index(entries: list[index.Waiting]) -> None:
    titled = Conversation.with_deleted.filter(
        pk__in=[entry.subject_id for entry in entries if entry.is_title]
    )
    said = Message.objects.filter(pk__in=[entry.subject_id for entry in entries if not entry.is_title])
    texts = dict(titled.values_list("pk", "title")) | dict(said.values_list("pk", "content"))
    made = {e.id: index.terms_of(e.user_id, e.tenant_id, texts.get(e.subject_id, "")) for e in entries}
    with paced():
        index.fill(made)
