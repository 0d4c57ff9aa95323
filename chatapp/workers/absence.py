"""While no worker is alive, a server tells those who wait why nothing happens."""

import asyncio
import logging
from contextlib import suppress

from django.db import Error as DatabaseFailure

from chatapp.core.errors import NotFound
from chatapp.events import log
from chatapp.events.records import origin_of
from chatapp.events.types import RunNotice
from chatapp.models import Run
from chatapp.models.transactions import borrow, writing
from chatapp.runs import leases
from chatapp.workers import queue

logger = logging.getLogger(__name__)

POLL_SECONDS = 2.0
NOTICE = "No worker is running. Your message is kept, and will be answered when one starts."


async def run() -> None:
    """Until cancelled. It takes two looks, since workers are slower than this to find a database again."""
    misses = 0
    while True:
        await asyncio.sleep(POLL_SECONDS)
        try:
            misses = 0 if await borrow(queue.live_workers) else misses + 1
            if misses == 2:
                logger.warning("No worker is alive, so messages wait. Start one with `chatapp worker`.")
            if misses >= 2:
                await borrow(_tell_those_who_wait)
        except DatabaseFailure:  # Others complain of that.
            misses = 0


def _tell_those_who_wait() -> None:
    """The claim of a run withdraws its notice."""
    unfinished = Run.objects.unfinished()
    told = unfinished.filter(notice=NOTICE).values_list("conversation", flat=True)
    for conversation_id in leases.unattended() - set(told):
        with suppress(NotFound), writing():
            conversation = log.lock(conversation_id)
            run = unfinished.filter(conversation=conversation_id).order_by("seq").first()
            if run and run.notice != NOTICE and not leases.is_held(run):
                log.record(conversation, RunNotice(**origin_of(run), code="no_worker", message=NOTICE))
