"""Seeing an evaluation through from a command. It does the work itself if no server does."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import datetime
from functools import partial
from uuid import UUID

from django.conf import settings
from django.db import connection

from chatapp.core.errors import NotFound
from chatapp.core.http import close_sessions
from chatapp.evaluation import background, results
from chatapp.events.hub import hub
from chatapp.events.journal import Journal
from chatapp.models import CaseResult, Evaluation
from chatapp.models.transactions import borrow
from chatapp.providers.builtin import BuiltinModel
from chatapp.runs import leases
from chatapp.runs.runner import Runner
from chatapp.tools import catalogue

PATIENCE_SECONDS = 5.0
"""For a sign of a server. If one was only slow, both then work on the evaluation, which does no harm."""


async def see_through(evaluation_id: int, show: Callable[[results.Tally], None]) -> None:
    """Returns when it has finished or was stopped."""
    async with AsyncExitStack() as stack:
        examiner, last_tended = None, None
        deadline = time.monotonic() + (PATIENCE_SECONDS if _may_be_served() else 0)
        while True:
            status, tended_at, tally = await borrow(_look, evaluation_id)
            show(tally)
            if status != Evaluation.Status.RUNNING:
                return
            if tended_at != last_tended:
                last_tended, deadline = tended_at, time.monotonic() + PATIENCE_SECONDS
            if examiner is None and time.monotonic() >= deadline:
                examiner = await stack.enter_async_context(_working(evaluation_id))
            if examiner:
                await examiner.tend([evaluation_id])
            await asyncio.sleep(background.BUSY_SECONDS)


def _may_be_served() -> bool:
    return connection.vendor != "sqlite" or (settings.DATA_DIR / "serve.lock").exists()


def _look(evaluation_id: int) -> tuple[str, datetime | None, results.Tally]:
    if not (found := Evaluation.objects.filter(pk=evaluation_id).values_list("status", "tended_at").first()):
        raise NotFound("The evaluation was deleted meanwhile.")
    return *found, results.tallies([evaluation_id])[evaluation_id]


@asynccontextmanager
async def _working(evaluation_id: int) -> AsyncIterator[background.Examiner]:
    """As much of a server as this one evaluation needs. Other people's runs are left for a real one."""
    builtin, journal = BuiltinModel(settings.LOCAL_MODEL), Journal()
    runner = Runner(journal, builtin, unattended=partial(_unattended, evaluation_id))
    tasks = [asyncio.create_task(job) for job in (runner.run(), journal.run(), hub.run())]
    try:
        async with background.Examiner(builtin) as examiner:
            yield examiner
    finally:
        for task in tasks:  # In turn: the runner needs the journal to hand its runs over.
            task.cancel()
            await asyncio.wait([task])
        await builtin.stop()
        await catalogue.close()
        await close_sessions()


def _unattended(evaluation_id: int) -> set[UUID]:
    own = CaseResult.objects.filter(evaluation=evaluation_id, status="answering")
    return leases.unattended() & set(own.values_list("conversation", flat=True))
