"""Tools that must never run twice. Each notes its execution in a file, of which chatapp knows nothing."""

import asyncio
import os
from pathlib import Path

from chatapp.engine import tool

LEDGER = "SOAK_LEDGER"
SECONDS = 0.7
"""Between acting and returning, which is when a kill tempts to run a tool again."""


async def act(key: str) -> str:
    with Path(os.environ[LEDGER]).open("a") as ledger:  # noqa: ASYNC230
        ledger.write(f"{key}\n")
    await asyncio.sleep(SECONDS)
    return f"Done: {key}"


@tool()
async def record(key: str) -> str:
    """Make an entry."""
    return await act(key)


@tool()
async def pay(key: str) -> str:
    """Make a payment."""
    return await act(key)
