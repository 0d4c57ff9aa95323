"""Prints the console's pages as a line of JSON. For each that it is then sent, prints its ms and queries."""

import os
import sys
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import cache
from time import perf_counter, process_time
from typing import Any

import django
import orjson

os.environ["DJANGO_SETTINGS_MODULE"] = "chatapp.settings"
django.setup()

from django.db import connection  # noqa: E402
from django.test import Client  # noqa: E402
from django.urls import reverse  # noqa: E402

from benchmarks.installation import USER  # noqa: E402
from chatapp.admin import console  # noqa: E402
from chatapp.figures.periods import today  # noqa: E402
from chatapp.models import User  # noqa: E402

VIEWERS = USER, "large-administrator"
SEARCHES = "common", "frequent3+seldom7", "unique4321", "absent", "user10"


def pages() -> Iterator[tuple[str, str]]:
    """Each with the name of who opens it."""
    for viewer in VIEWERS:
        yield from ((viewer, path) for path in (reverse("admin:index"), *_dashboards(), *_lists(viewer)))
        yield from ((viewer, path) for path in _conversations(viewer))


def _dashboards() -> list[str]:
    path = reverse("admin:dashboard")
    return [f"{path}?days={days}&by={by}" for days in (30, 365) for by in ("day", "agent", "model", "user")]


def _lists(viewer: str) -> list[str]:
    paths = [reverse(f"admin:chatapp_{model._meta.model_name}_changelist") for model in console._registry]
    return [path for path in paths if _client(viewer).get(path).status_code != 403]


def _conversations(viewer: str) -> Iterator[str]:
    """Searches, and every choice of every filter."""
    path = reverse("admin:chatapp_conversation_changelist")
    shown = (_client(viewer).get(path).context_data or {})["cl"]
    typed = "user=user10", f"since={today() - timedelta(90)}", f"until={today() - timedelta(90)}", "p=5"
    yield from (f"{path}?{query}" for query in (*(f"q={words}" for words in SEARCHES), *typed))
    for spec in shown.filter_specs:
        yield from (path + each["query_string"] for each in spec.choices(shown) if not each["selected"])


def visit(viewer: str, path: str) -> tuple[float, int]:
    """CPU time, which other work on the machine hardly changes, plus the wait for PostgreSQL."""
    client, waits = _client(viewer), []

    def timed(execute: Callable[..., Any], *arguments: Any) -> Any:
        began, used = perf_counter(), process_time()
        result = execute(*arguments)
        waits.append(perf_counter() - began - (process_time() - used))
        return result

    with connection.execute_wrapper(timed):
        began = process_time()
        status = client.get(path).status_code
        seconds = process_time() - began
    if status != 200:
        sys.exit(f"{path} answered {viewer} with {status}.")
    if connection.vendor == "sqlite":
        connection.close()  # The server's requests begin with an empty cache of pages too.
    else:
        seconds += sum(waits)
    return 1000 * seconds, len(waits)


@cache
def _client(viewer: str) -> Client:
    client = Client(headers={"Host": "localhost"})
    client.force_login(User.objects.get(username=viewer))
    return client


if __name__ == "__main__":
    print(orjson.dumps(list(pages())).decode(), flush=True)
    for line in sys.stdin:
        print(orjson.dumps(visit(*orjson.loads(line))).decode(), flush=True)
