"""What keeps this process from serving, and what only makes it worse. Anyone may read these sentences."""

import shutil
from dataclasses import dataclass, field

from django.conf import settings
from django.db import connection

from chatapp import service
from chatapp.api.bounded import Bounded
from chatapp.events.relay import relay
from chatapp.installation import schema
from chatapp.workers import queue

FULL_BYTES = 2**20
LOW_BYTES = 500 * 2**20


@dataclass
class Report:
    not_ready: dict[str, str] = field(default_factory=dict)
    degraded: dict[str, str] = field(default_factory=dict)
    """Messages are still taken and kept, and another process would do no better."""
    workers: int | None = None
    free_bytes: int | None = None


async def survey() -> Report:
    report = Report()
    if stored := await _database.ask():
        _judge_database(report, *stored)
    else:
        report.not_ready["database"] = "The database does not answer."
    _judge_disk(report)
    _judge_service(report, service.current())
    return report


def _read_database() -> tuple[schema.State, int | None]:
    return schema.state(), queue.live_workers() if settings.REDIS_URL else None


_database = Bounded(_read_database)


def _judge_database(report: Report, state: schema.State, workers: int | None) -> None:
    if state.pending:
        report.not_ready["migrations"] = "The database lacks migrations. A restart applies them."
    elif state.unknown:  # As all are in a rolling upgrade, once its first process has started.
        report.degraded["migrations"] = "The database is newer than this program. Upgrade it."
    report.workers = workers
    if workers == 0:
        report.degraded["workers"] = "No worker is alive. Messages are kept, and wait for one."


def _judge_disk(report: Report) -> None:
    harm = report.not_ready if connection.vendor == "sqlite" else report.degraded
    try:
        report.free_bytes = shutil.disk_usage(settings.DATA_DIR).free
    except OSError:
        harm["disk"] = "The data folder cannot be reached."
        return
    if report.free_bytes < FULL_BYTES:
        harm["disk"] = "The disk is full."
    elif report.free_bytes < LOW_BYTES:
        report.degraded["disk"] = "The disk is nearly full."


def _judge_service(report: Report, running: service.Service | None) -> None:
    if running is None or running.stopping:
        report.not_ready["stopping"] = "The process is stopping."
        return
    for name in running.dead_jobs:
        report.not_ready[f"job:{name}"] = f"The background job '{name}' has ended. Restart the process."
    if settings.REDIS_URL and not relay.connected:
        report.degraded["redis"] = "Redis does not answer. Answers stream from the database, more slowly."
    if (state := running.builtin_status.state) == "failed":
        report.degraded["model"] = "The built-in model cannot start."
    elif state not in ("idle", "ready"):
        report.degraded["model"] = f"The built-in model is starting ({state})."
