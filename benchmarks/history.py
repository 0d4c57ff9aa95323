"""`MESSAGES ROUNDS` fills an installation with seeded messages, and prints its searches' times as JSON."""

import os
import re
import sys
from collections.abc import Callable
from datetime import timedelta
from itertools import accumulate
from random import Random
from time import perf_counter
from typing import Any
from uuid import UUID

import django
import orjson

os.environ["DJANGO_SETTINGS_MODULE"] = "chatapp.settings"
django.setup()

from django.db import connection  # noqa: E402
from django.utils import timezone  # noqa: E402

from chatapp.accounts import users  # noqa: E402
from chatapp.conversations.search import hits, index, indexing, words  # noqa: E402
from chatapp.models import Conversation, Message, User  # noqa: E402
from chatapp.models.transactions import writing  # noqa: E402

WORDS_PER_MESSAGE = 40
PER_CONVERSATION = 100
AT_ONCE = 10_000
_RANKS = range(1, 30_001)
_ZIPF = list(accumulate(1 / rank for rank in _RANKS))
# From words that one message in 80 has, to those that one in 2,700 has. The last is half typed.
SEARCHES = [f"w{rank}z" for rank in (300, 1_000, 3_000, 10_000)] + ["w20z w50z", "w1z w200"]


def main(messages: int, rounds: int) -> dict[str, Any]:
    random = Random(0)
    texts = [
        " ".join(f"w{rank}z" for rank in random.choices(_RANKS, cum_weights=_ZIPF, k=WORDS_PER_MESSAGE))
        for _ in range(max(1, messages // 100))
    ]
    small = User.objects.get()
    large = users.add("large", small.tenant)
    _write(small, texts, range(len(texts)))
    rate = len(texts) / _seconds(lambda: indexing.catch_up(small, 3600))
    _settle()
    figures: dict[str, Any] = {"rate": rate, "alone": _times(small, SEARCHES, rounds)}
    # Working out the same terms for each copy would take minutes.
    made = [index.terms_of(large.pk, large.tenant_id, text) for text in texts]
    for start in range(len(texts), messages, AT_ONCE):
        _write(large, texts, range(start, min(start + AT_ONCE, messages)))
        with writing():
            index.fill({e.id: made[e.subject_id.int % len(made)] for e in index.waiting(large, AT_ONCE)})
    _settle()
    scan = Message.objects.filter(content__icontains="w3000z").order_by("-created_at").values_list("id")
    plan = _plan(large)
    scanned = any(re.search(r"SCAN (?!\w+_terms)|Seq Scan on chatapp_(entry|message)", line) for line in plan)
    return figures | {
        "among": _times(small, SEARCHES, rounds),
        "large": _times(large, SEARCHES, rounds),
        "common": _times(large, ["w1z"], rounds),
        "scan": [1000 * _seconds(lambda: list(scan[: hits.PAGE])) for _ in range(rounds)],
        "plan": plan,
        "indexed": not scanned
        and bool(re.search(r"INDEX \d+:M|Index Scan on chatapp_entry_terms", str(plan))),
    }


def _write(user: User, texts: list[str], numbers: range) -> None:
    began = timezone.now() - timedelta(days=365)
    with writing():
        conversations = Conversation.objects.bulk_create(
            Conversation(tenant_id=user.tenant_id, user=user) for _ in numbers[::PER_CONVERSATION]
        )
        Message.objects.bulk_create(
            Message(
                id=UUID(int=number),
                conversation=conversations[position // PER_CONVERSATION],
                seq=number,
                role="user",
                status="complete",
                content=texts[number % len(texts)],
                created_at=began + timedelta(seconds=number),
            )
            for position, number in enumerate(numbers)
        )


def _settle() -> None:
    """What the server, or autovacuum, would do in the middle of the timing."""
    index.compact()
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")


def _times(user: User, searches: list[str], rounds: int) -> list[float]:
    """The mean of each round, after one that warms the caches."""

    def search_all() -> None:
        if not sum(len(hits.find(user, search).items) for search in searches):
            raise SystemExit("Nothing was found.")

    return [1000 * _seconds(search_all) / len(searches) for _ in range(rounds + 1)][1:]


def _plan(user: User) -> list[str]:
    visible = Conversation.objects.visible_to(user)
    sql, parameters = index.statement(user, words.wanted_by(SEARCHES[2]), visible, None, hits.PAGE)
    explain = "EXPLAIN QUERY PLAN" if connection.vendor == "sqlite" else "EXPLAIN (COSTS OFF)"
    with connection.cursor() as cursor:
        cursor.execute(f"{explain} {sql}", parameters)
        return [row[-1] for row in cursor.fetchall()]


def _seconds(work: Callable[[], object]) -> float:
    began = perf_counter()
    work()
    return perf_counter() - began


if __name__ == "__main__":
    sys.stdout.buffer.write(orjson.dumps(main(*map(int, sys.argv[1:]))))
