"""What a serving process does for this package."""

import asyncio
import logging

from chatapp.models.transactions import borrow
from chatapp.retention import expiry, guests, remnants

logger = logging.getLogger(__name__)

EVERY_SECONDS = 60
SWEEP_EVERY_SECONDS = 600


async def run() -> None:
    clock = asyncio.get_running_loop().time
    swept_at = clock()
    while True:
        try:
            while await borrow(expiry.erase_some):
                pass
            if clock() - swept_at >= SWEEP_EVERY_SECONDS:
                swept_at = clock()
                await borrow(guests.erase_idle)
                await borrow(remnants.clear)
        except Exception:
            logger.exception("Old conversations could not be erased")
        await asyncio.sleep(EVERY_SECONDS)
