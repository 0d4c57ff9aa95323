"""`CONVERSATIONS` fills an installation, and prints how many changes of figures it sums a second."""

import os
import sys
from math import inf
from time import process_time

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "chatapp.settings"
django.setup()

from django.db import connection  # noqa: E402

from benchmarks.console.bulk import execute  # noqa: E402
from benchmarks.console.rows import Rows  # noqa: E402
from chatapp.conversations.search import index  # noqa: E402
from chatapp.figures import summing  # noqa: E402
from chatapp.models.figures import FigureChange  # noqa: E402
from chatapp.models.transactions import writing  # noqa: E402

AT_ONCE = 20_000
_WAITING = """
    SELECT entry.id, entry.user_id, chat.tenant_id, coalesce(said.content, chat.title)
    FROM chatapp_entry AS entry JOIN chatapp_conversation AS chat ON chat.id = entry.conversation_id
    LEFT JOIN chatapp_message AS said ON said.id = entry.subject_id AND NOT entry.is_title
    WHERE entry.id > %s ORDER BY entry.id LIMIT %s
"""


def main(conversations: int) -> float:
    if connection.vendor == "sqlite":
        execute("PRAGMA synchronous = OFF")
        execute("PRAGMA cache_size = -1000000")
    Rows(conversations).write()
    _analyze()
    _index()
    changes, began = FigureChange.objects.count(), process_time()
    summing.catch_up(inf)
    rate = changes / (process_time() - began)
    _analyze()
    return rate


def _index() -> None:
    """As the server does, but in far larger batches."""
    rows = [(0, 0, 0, "")]
    while True:
        with writing(), connection.cursor() as cursor:
            cursor.execute(_WAITING, [rows[-1][0], AT_ONCE])
            if not (rows := cursor.fetchall()):
                break
            index.fill({id: index.terms_of(*rest) for id, *rest in rows})
    index.compact()


def _analyze() -> None:
    """As autovacuum soon would. Nothing gives SQLite statistics, so it gets none here."""
    if connection.vendor == "postgresql":
        execute("VACUUM ANALYZE")


if __name__ == "__main__":
    print(main(int(sys.argv[1])))
