import asyncio

import pytest

from chatapp.core import slots
from chatapp.core.errors import RateLimited


async def test_work_beyond_the_limit_waits_its_turn():
    limit, working, counts = slots.Slots(2, "Busy."), set(), []

    async def work(number):
        async with limit.take():
            working.add(number)
            await asyncio.sleep(0)
            counts.append(len(working))
            working.remove(number)

    await asyncio.gather(*map(work, range(7)))
    assert (len(counts), max(counts)) == (7, 2)


async def test_waiting_ends_with_a_refusal_and_costs_no_slot(monkeypatch):
    monkeypatch.setattr(slots, "WAIT_SECONDS", 0.01)
    limit = slots.Slots(1, "Busy.")
    for _ in range(2):
        async with limit.take():
            with pytest.raises(RateLimited, match="Busy"):
                await limit.take().__aenter__()
