"""The page of metrics: what the process has counted, and what is read for each scrape."""

import asyncio
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import version

from django.db import connection
from django.db.models import Count, Exists, Min, OuterRef
from django.http import HttpResponse
from django.utils import timezone
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric

from chatapp import service
from chatapp.api import readiness
from chatapp.api.bounded import Bounded
from chatapp.models import Run
from chatapp.telemetry import metrics

_CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_VERSION = version("chatapp")
_UNFINISHED = Run.Status.QUEUED, Run.Status.RUNNING, Run.Status.WAITING


@dataclass(frozen=True)
class _Backlog:
    counts: Mapping[str, int]
    oldest_queued_seconds: float


def _read_backlog() -> _Backlog:
    # Asking for no parent would have SQLite read every run that has none.
    unfinished = Run.objects.filter(finished_seq=None)
    counts = dict(unfinished.values_list("status").annotate(own=Count("pk") - Count("parent")))
    # A follow-up may rightly wait for a day, behind a run that waits for an approval.
    ahead = unfinished.filter(conversation=OuterRef("conversation"), seq__lt=OuterRef("seq"))
    due = unfinished.filter(~Exists(ahead), status=Run.Status.QUEUED)
    oldest = due.aggregate(at=Min("created_at"))["at"]
    return _Backlog(counts, max((timezone.now() - oldest).total_seconds(), 0) if oldest else 0)


_backlog = Bounded(_read_backlog)


async def page() -> HttpResponse:
    instruments = metrics.current()
    assert instruments, "The token that opens this page also turns them on."
    reading = _Reading(*await asyncio.gather(readiness.survey(), _backlog.ask()))
    body = generate_latest(instruments.registry) + generate_latest(reading)
    return HttpResponse(body, content_type=_CONTENT_TYPE, headers={"Cache-Control": "no-store"})


@dataclass(frozen=True)
class _Reading:
    """What cannot be read is left out, and never given as 0."""

    report: readiness.Report
    backlog: _Backlog | None

    def collect(self) -> Iterator[Metric]:
        report, running = self.report, service.current()
        info = GaugeMetricFamily("chatapp_info", "Always 1.", labels=["version", "role"])
        info.add_metric([_VERSION, running.role if running else ""], 1)
        yield info
        yield _gauge("ready", "Whether /readyz answers 200.", not report.not_ready)
        yield _gauges("not_ready", "What /readyz fails for.", "part", dict.fromkeys(report.not_ready, 1))
        yield _gauges("degraded", "What /readyz calls degraded.", "part", dict.fromkeys(report.degraded, 1))
        if report.free_bytes is not None:
            yield _gauge("disk_free_bytes", "Where the data folder is.", report.free_bytes)
        if report.workers is not None:
            yield _gauge("workers", "Live workers of the cluster.", report.workers)
        if backlog := self.backlog:
            counts = {status.value: backlog.counts.get(status, 0) for status in _UNFINISHED}
            yield _gauges("runs", "Unfinished runs of all processes.", "status", counts)
            meaning = "The age of the oldest run that only lacks a process to start it."
            yield _gauge("oldest_queued_run_seconds", meaning, backlog.oldest_queued_seconds)
        if pool := getattr(connection, "pool", None):
            stats = pool.get_stats()
            idle = stats["pool_available"]
            states = {"busy": stats["pool_size"] - idle, "idle": idle}
            yield _gauges("db_connections", "Of this process's pool.", "state", states)
            yield _gauge("db_connections_max", "The pool's limit.", stats["pool_max"])
            yield _gauge("db_connections_waiting", "Threads that wait for one.", stats["requests_waiting"])


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"chatapp_{name}", meaning, value=float(value))


def _gauges(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"chatapp_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
