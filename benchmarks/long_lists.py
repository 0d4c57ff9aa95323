"""`ROUNDS COUNT...` gives a user that many conversations each, and prints their sidebars' times as JSON."""

import os
import sys
from collections.abc import Callable
from datetime import timedelta
from statistics import median
from time import perf_counter

import django
import orjson

os.environ["DJANGO_SETTINGS_MODULE"] = "chatapp.settings"
django.setup()

from django.db import connection  # noqa: E402
from django.test import Client  # noqa: E402
from django.utils import timezone  # noqa: E402

from chatapp.accounts import users  # noqa: E402
from chatapp.conversations import cursors, folders, listing  # noqa: E402
from chatapp.models import Conversation, Tenant  # noqa: E402
from chatapp.web.shelves import LiveShelves  # noqa: E402

VISITS = 15
Jobs = dict[str, Callable[[], object]]


def main(rounds: int, *counts: int) -> dict[str, list[list[float]]]:
    jobs = [_jobs(count) for count in counts]
    if connection.vendor == "postgresql":  # As autovacuum soon would.
        connection.cursor().execute("ANALYZE")
    figures = {}
    for label in jobs[0]:
        times = [[_milliseconds(each[label]) for each in jobs] for _ in range(rounds * VISITS)]
        figures[label] = [[median(own[n::rounds]) for n in range(rounds)] for own in zip(*times, strict=True)]
    return figures


def _jobs(count: int) -> Jobs:
    """Five are pinned, a tenth archived, a fifth in five folders, and the latest twenty unread."""
    user, now = users.add(f"user{count}", Tenant.objects.get()), timezone.now()
    own = [folders.create(user, f"Folder {number}") for number in range(5)]
    rows = Conversation.objects.bulk_create(
        Conversation(
            user=user,
            tenant_id=user.tenant_id,
            title=f"Conversation number {number}",
            updated_at=now - timedelta(hours=3 * number),
            pinned=number % (count // 5) == 2,
            archived=number % 10 == 1,
            folder=own[number // 5 % 5] if number % 5 == 3 else None,
            unread=number < 20,
        )
        for number in range(count)
    )
    client = Client(headers={"Host": "localhost"})
    client.force_login(user)

    def get(path: str) -> None:
        if (status := client.get(path).status_code) != 200:
            sys.exit(f"{path} answered with {status}.")

    live, cursor = LiveShelves(""), cursors.after(rows[-80].updated_at, rows[-80].id)
    return {
        "a new chat's page": lambda: get("/"),
        "the sidebar": lambda: get("/sidebar/"),
        "its queries alone": lambda: listing.take(user),
        "a page near its end": lambda: get(f"/sidebar/shelves/recent/?cursor={cursor}"),
        "a live change": lambda: live.apply(listing.update(user, [rows[0].id])),
    }


def _milliseconds(job: Callable[[], object]) -> float:
    start = perf_counter()
    job()
    return 1000 * (perf_counter() - start)


if __name__ == "__main__":
    print(orjson.dumps(main(*map(int, sys.argv[1:]))).decode())
