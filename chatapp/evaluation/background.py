"""What a serving process does for this package."""

import asyncio

from chatapp.providers.builtin import BuiltinModel


async def run(builtin: BuiltinModel | None = None) -> None:
    await asyncio.Event().wait()
