"""A process for each import, so that parsing takes neither time nor memory from the one that streams."""

import asyncio
import logging
import os
import sys
from contextlib import suppress
from uuid import UUID

from chatapp.core import outages
from chatapp.models.transactions import borrow
from chatapp.porting.importing import work

logger = logging.getLogger(__name__)

AT_ONCE = 2
POLL_SECONDS = 1
OUTAGE_PAUSE_SECONDS = 5
_RENEW_SECONDS = work.LEASE.total_seconds() / 5


async def run() -> None:
    """For a serving process, until cancelled."""
    places = asyncio.Semaphore(AT_ONCE)
    async with asyncio.TaskGroup() as group:
        while True:
            await places.acquire()
            group.create_task(_tend(await _next())).add_done_callback(lambda _: places.release())


async def _next() -> UUID:
    while True:
        try:
            if claim := await borrow(work.claim):
                return claim
        except Exception:
            logger.exception("No import could be claimed")
        await asyncio.sleep(POLL_SECONDS)


async def _tend(claim: UUID) -> None:
    status = 0
    try:
        status = await _exit_status(claim)
    except Exception as failure:
        status = outages.EXIT_STATUS if outages.met(failure) else 1
        logger.exception("An import could not be run")
    finally:
        with suppress(Exception):  # Its lease will lapse.
            await borrow(work.release, claim, crashed=status not in (0, outages.EXIT_STATUS))
    if status == outages.EXIT_STATUS:
        await asyncio.sleep(OUTAGE_PAUSE_SECONDS)


async def _exit_status(claim: UUID) -> int:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "chatapp.porting.importing", str(claim)),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        process_group=0,  # Ctrl+C is for its parent, which then hands the import back.
    )
    try:
        while await borrow(work.renew, claim):
            with suppress(TimeoutError):
                status = await asyncio.wait_for(process.wait(), _RENEW_SECONDS)
                if status:
                    logger.warning("An import's process ended with status %s.", status)
                return status
        return 0
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.communicate()
