"""Keeping the sums up to date, so that little is left to do when the dashboard is opened."""

import asyncio
import logging

from chatapp.figures import summing
from chatapp.models.transactions import borrow

logger = logging.getLogger(__name__)

IDLE_SECONDS = 30
BUSY_SECONDS = 0.2


async def run() -> None:
    done = True
    while True:
        await asyncio.sleep(IDLE_SECONDS if done else BUSY_SECONDS)
        try:
            done = await borrow(summing.catch_up)
        except Exception:
            logger.exception("The dashboard's figures could not be added up")
            done = True
