import asyncio
import threading

import pytest
from django.db import IntegrityError, OperationalError, connection, transaction

from chatapp.core.errors import Invalid
from chatapp.models import Group, Tenant, lane
from chatapp.models.transactions import borrow, writing

pytestmark = pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite shares commits.")


class Burst:
    """Puts all of its jobs into one batch, and notes what they do."""

    def __init__(self):
        self.story = []

    def add(self, slug, then=lambda: None):
        def work():
            with writing():
                Tenant.objects.create(slug=slug)
                self.story.append(f"wrote {slug}")
                transaction.on_commit(lambda: self.story.append(f"announced {slug}"))
                then()
            return slug

        return work

    async def run(self, *jobs, cancel=None):
        lane._thread.submit((queued := threading.Event()).wait)
        try:
            tasks = [asyncio.create_task(lane.through(job)) for job in jobs]
            await asyncio.sleep(0)
            if cancel is not None:
                tasks[cancel].cancel()
                await asyncio.wait([tasks[cancel]])
        finally:
            queued.set()
        outcomes = await asyncio.gather(*tasks, return_exceptions=True)
        stored = await borrow(lambda: "".join(Tenant.objects.values_list("slug", flat=True)))
        return [each if isinstance(each, str) else type(each) for each in outcomes], stored


@pytest.fixture
def burst(transactional_db, monkeypatch):
    monkeypatch.setattr(lane, "BATCH_SECONDS", 60)
    Tenant.objects.all().delete()
    return Burst()


def refuse():
    raise Invalid("No.")


def leave_an_orphan():
    Group.objects.create(tenant_id=10**6, name="orphans")


def fill_the_disk():
    connection.connection.rollback()
    raise OperationalError("database or disk is full")


async def test_writes_that_wait_together_share_a_commit(burst):
    assert await burst.run(burst.add("a"), burst.add("b")) == (["a", "b"], "ab")
    assert burst.story == ["wrote a", "wrote b", "announced a", "announced b"]


async def test_a_batch_that_has_taken_long_is_committed(burst, monkeypatch):
    monkeypatch.setattr(lane, "BATCH_SECONDS", 0)
    assert await burst.run(burst.add("a"), burst.add("b")) == (["a", "b"], "ab")
    assert burst.story == ["wrote a", "announced a", "wrote b", "announced b"]


@pytest.mark.parametrize(
    ("mishap", "error"),
    [(refuse, Invalid), (leave_an_orphan, IntegrityError), (fill_the_disk, OperationalError)],
)
async def test_one_failure_costs_the_others_nothing(burst, mishap, error):
    jobs = burst.add("a"), burst.add("b", mishap), burst.add("c")
    assert await burst.run(*jobs) == (["a", error, "c"], "ac")
    assert [line for line in burst.story if "announced" in line] == ["announced a", "announced c"]


async def test_nobody_is_told_of_success_if_the_commit_fails(burst, monkeypatch):
    def break_the_commit():
        monkeypatch.setattr(connection, "_commit", fill_the_disk)

    outcomes = await burst.run(burst.add("a"), burst.add("b", break_the_commit))
    await asyncio.wrap_future(lane._thread.submit(monkeypatch.undo))
    assert outcomes == ([OperationalError] * 2, "")
    assert burst.story == ["wrote a", "wrote b"]


async def test_work_that_nobody_waits_for_any_longer_is_not_begun(burst):
    assert await burst.run(burst.add("a"), burst.add("b"), cancel=0) == ([asyncio.CancelledError, "b"], "b")
