"""Which checks are made, and the limit on their time."""

import threading
import time
from collections.abc import Iterator, Sequence
from functools import partial

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connection

from chatapp.core.errors import ChatError
from chatapp.doctor import cluster, configuration, database, files, models
from chatapp.doctor.findings import Check, Finding, Results, fail, first_line, skip
from chatapp.doctor.loading import Loaded

_AREAS = ["settings", "database", "redis", "workers", "model", "embeddings", "uploads", "disk", "traces"]
_BAD_SETTING = skip("Not checked, since a setting of it is wrong.")
_NO_DATABASE = skip("Not checked, since the database is not in order.")


class Examination:
    def __init__(self, loaded: Loaded, seconds: int) -> None:
        self.is_stuck = False
        self._loaded = loaded
        self._seconds = seconds

    def results(self) -> Results:
        """In two rounds, since the database says which models there are."""
        found = database.Found()
        results = self._together(list(self._first(found)))
        results += self._together(list(self._second(found)))
        return sorted(results, key=lambda result: _AREAS.index(result[0]))

    def _first(self, found: database.Found) -> Iterator[tuple[str, Check]]:
        loaded = self._loaded
        yield "settings", partial(configuration.check, loaded)
        yield "database", self._unless(partial(database.check, loaded, found), "CHATAPP_DATABASE")
        yield "redis", self._unless(cluster.redis, "CHATAPP_REDIS")
        yield "disk", partial(files.disk, loaded.folder)
        if settings.TRACES_ENDPOINT:
            yield "traces", self._unless(configuration.traces, "OTEL_")

    def _second(self, found: database.Found) -> Iterator[tuple[str, Check]]:
        if settings.REDIS_URL:
            yield "workers", cluster.workers if found.is_readable else lambda: [_NO_DATABASE]
        yield "model", self._unless(partial(models.own, found), "CHATAPP_MODEL")
        yield "embeddings", self._unless(partial(models.embeddings, found, None), "CHATAPP_EMBEDDING")
        yield from (("model", partial(models.ask, model)) for model in found.chat_models)
        yield from (
            ("embeddings", partial(models.embeddings, found, each)) for each in found.embedding_tenants
        )
        yield "uploads", self._unless(partial(files.uploads, found), "CHATAPP_S3")

    def _unless(self, check: Check, *prefixes: str) -> Check:
        return (lambda: [_BAD_SETTING]) if self._loaded.lacks(*prefixes) else check

    def _together(self, checks: Sequence[tuple[str, Check]]) -> Results:
        deadline = time.monotonic() + self._seconds
        begun = []
        for area, check in checks:
            findings: list[Finding] = []
            thread = threading.Thread(target=_make, args=[check, findings], daemon=True)
            thread.start()
            begun.append((area, thread, findings))
        results: Results = []
        for area, thread, findings in begun:
            thread.join(max(deadline - time.monotonic(), 0))
            is_late = thread.is_alive()
            results += [(area, finding) for finding in list(findings)]
            if is_late:
                self.is_stuck = True
                remedy = (
                    "See whether its server hangs or a firewall drops the packets. --timeout waits longer."
                )
                results.append((area, fail(f"No answer came within {self._seconds} s.", remedy)))
        return results


def _make(check: Check, findings: list[Finding]) -> None:
    try:
        for finding in check():
            findings.append(finding)  # One by one: the next may never come.
    except (ChatError, ImproperlyConfigured) as error:
        findings.append(fail(str(error)))
    except Exception as error:
        text = f"The check broke off with {type(error).__name__}: {first_line(error)}."
        findings.append(fail(text, "Mend the other failures, and try again."))
    finally:
        connection.close()
