"""What a serving process does for this package."""

import asyncio


async def run() -> None:
    await asyncio.Event().wait()
