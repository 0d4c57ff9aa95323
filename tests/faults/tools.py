"""A tool that says which process runs it."""

import asyncio
import os
from pathlib import Path

from chatapp.engine import tool


@tool()
async def transfer(path: str, until: str = ""):
    """Must never run twice. It notes its process in `path`, and returns once the file `until` exists."""
    with Path(path).open("a") as calls:  # noqa: ASYNC230
        calls.write(f"{os.getpid()}\n")
    while until and not Path(until).exists():  # noqa: ASYNC110, ASYNC240
        await asyncio.sleep(0.02)
    return "Transferred."
