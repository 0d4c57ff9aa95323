"""`/readyz`."""

import asyncio
import threading
from types import SimpleNamespace

import pytest
from django.db import OperationalError

from chatapp import service
from chatapp.api import bounded, readiness
from chatapp.installation import schema
from chatapp.models.transactions import borrow
from chatapp.providers.builtin import Status
from tests.support.api import over_asgi
from tests.telemetry.scraping import scrape


@pytest.fixture(autouse=True)
def disk(measured, served, monkeypatch):
    usage = SimpleNamespace(free=2**40)
    monkeypatch.setattr(readiness, "shutil", SimpleNamespace(disk_usage=lambda path: usage))
    return usage


async def probe():
    response = await over_asgi("GET", "/readyz")
    body = response.json()
    assert response.status_code == (503 if "not_ready" in body else 200)
    return body["status"], list(body.get("not_ready", ())), list(body.get("degraded", ()))


async def test_all_is_well():
    assert (await over_asgi("GET", "/readyz")).json() == {"status": "ok"}


async def test_a_database_that_fails_is_named_without_its_words(monkeypatch):
    def fail():
        raise OperationalError("db.internal refuses the user chat")

    monkeypatch.setattr(schema, "state", fail)
    response = await over_asgi("GET", "/readyz")
    assert response.json()["error"] == {"code": "unavailable", "message": "The database does not answer."}
    assert b"db.internal" not in response.content
    assert (await scrape())("not_ready", part="database") == 1
    assert (await over_asgi("GET", "/healthz")).status_code == 200


async def test_probes_are_answered_while_the_database_hangs_and_share_one_query(monkeypatch):
    real, queries, wake = schema.state, [], threading.Event()
    monkeypatch.setattr(schema, "state", lambda: queries.append(1) or (wake.wait(60) and real()))
    monkeypatch.setattr(bounded, "SECONDS", 0.01)
    try:
        for _ in range(10):
            assert await probe() == ("not_ready", ["database"], [])
        assert len(queries) <= 1
    finally:
        wake.set()
    monkeypatch.setattr(bounded, "SECONDS", 60)
    assert await probe() == ("ok", [], [])


async def test_a_process_whose_threads_are_all_busy_does_not_blame_its_database(monkeypatch):
    monkeypatch.setattr(bounded, "SECONDS", 20)
    free = threading.Event()
    busy = asyncio.gather(*(borrow(free.wait, 60) for _ in range(20)))
    try:
        assert await probe() == ("ok", [], [])
    finally:
        free.set()
        await busy


async def test_missing_migrations_fail_it_and_newer_ones_do_not(monkeypatch):
    one, none = frozenset([("chatapp", "9999_later")]), frozenset()
    monkeypatch.setattr(schema, "state", lambda: schema.State(none, pending=one, unknown=none))
    assert await probe() == ("not_ready", ["migrations"], [])
    monkeypatch.setattr(schema, "state", lambda: schema.State(one, pending=none, unknown=one))
    assert await probe() == ("degraded", [], ["migrations"])


async def test_each_dead_job_is_named():
    tasks = [service.current()._tasks[name] for name in ("evaluations", "hub")]
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    assert await probe() == ("not_ready", ["job:evaluations", "job:hub"], [])


async def test_a_stop_is_named():
    service.current().stopping = True
    assert await probe() == ("not_ready", ["stopping"], [])


async def test_a_full_disk_fails_it_only_if_the_database_is_there(disk, settings):
    disk.free = readiness.LOW_BYTES - 1
    assert await probe() == ("degraded", [], ["disk"])
    disk.free = 0
    assert await probe() == (
        ("degraded", [], ["disk"]) if settings.ON_POSTGRESQL else ("not_ready", ["disk"], [])
    )


@pytest.mark.parametrize("state", ["loading", "failed"])
async def test_the_model_only_degrades_it(monkeypatch, state):
    monkeypatch.setattr(service.Service, "builtin_status", Status(state, reason="/private/path"))
    assert await probe() == ("degraded", [], ["model"])
    assert b"private" not in (await over_asgi("GET", "/readyz")).content
