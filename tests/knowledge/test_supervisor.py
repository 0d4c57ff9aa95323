"""When a worker is started, with a program in its place that only exits."""

import subprocess
import sys

import pytest

from chatapp.knowledge import collections, vectors
from chatapp.knowledge.ingest import queue, supervisor
from tests.support.documents import add

pytestmark = pytest.mark.usefixtures("uploads")


@pytest.fixture
def started(monkeypatch):
    """The names of the workers. Each has failed by the time that it is looked at, and no time passes."""
    names, popen = [], subprocess.Popen

    def start(command, **options):
        names.append(command[-1])
        process = popen([sys.executable, "-S", "-c", "raise SystemExit(1)"], **options)
        process.wait()
        return process

    monkeypatch.setattr(supervisor.subprocess, "Popen", start)
    monkeypatch.setattr(supervisor, "monotonic", lambda: 1_000)
    return names


def test_a_worker_starts_only_for_work_and_its_death_frees_its_document_at_once(owner, started):
    keeper = supervisor.Supervisor()
    keeper.tend()
    assert started == []
    add(collections.shared(owner.tenant_id, "handbook"), "a.md", "A")
    keeper.tend()
    queue.claim(started[0])
    keeper.tend()
    assert (queue.claim(started[1]).crashes, keeper.failures) == (1, 0)
    keeper.close()
    keeper.tend()
    assert (len(started), queue.claim("next").crashes) == (2, 1)


def test_a_worker_that_dies_over_no_document_is_not_started_again_at_once(db, started, monkeypatch):
    monkeypatch.setattr(vectors, "pending", lambda: True)
    keeper = supervisor.Supervisor()
    for _ in range(3):
        keeper.tend()
    assert (len(started), keeper.failures) == (1, 1)
    monkeypatch.setattr(supervisor, "monotonic", lambda: 1_001)
    keeper.tend()
    keeper.close()
    assert len(started) == 2
