import asyncio

import pytest

from chatapp.events.redis_link import RedisLink
from chatapp.events.relay import Relay


@pytest.fixture
async def linked():
    """Gives a relay, as of another process, that has tried to reach a Redis and keeps what it has `heard`."""
    tasks = []

    async def link_to(url, installation):
        relay = Relay()
        relay.heard = []
        relay.on_news = relay.heard.append
        link = RedisLink(relay, url, installation)
        tasks.append(asyncio.create_task(link.run()))
        await link.tried.wait()
        return relay

    yield link_to
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
