"""Working off what the triggers have queued: before a search, and as a periodic job."""

from itertools import accumulate
from time import monotonic

from chatapp.conversations.search import index
from chatapp.knowledge.ingest.pacing import paced
from chatapp.models import Conversation, Message, User

BATCH = 200
BATCH_CHARS = 200_000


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


def _index(entries: list[index.Waiting]) -> None:
    titled = Conversation.with_deleted.filter(
        pk__in=[entry.subject_id for entry in entries if entry.is_title]
    )
    said = Message.objects.filter(pk__in=[entry.subject_id for entry in entries if not entry.is_title])
    texts = dict(titled.values_list("pk", "title")) | dict(said.values_list("pk", "content"))
    made = {e.id: index.terms_of(e.user_id, e.tenant_id, texts.get(e.subject_id, "")) for e in entries}
    with paced():
        index.fill(made)
