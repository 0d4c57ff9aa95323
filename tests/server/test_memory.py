import asyncio
from itertools import accumulate

import pytest

from chatapp.server import memory


@pytest.mark.parametrize(
    ("seconds", "tidied_after"),
    [
        ([0.01] * 50, []),
        ([0.9] * 50, []),
        ([0.9, 0.9, 0.01, 0.01, 0.01, 0.5, 0.01], [3, 7]),
    ],
)
async def test_memory_is_given_back_once_after_each_busy_time(monkeypatch, seconds, tidied_after):
    clock, looks, tidied = [0, *accumulate(seconds)], [], []

    async def sleep(_):
        if len(looks) == len(seconds):
            raise asyncio.CancelledError
        looks.append(None)

    with monkeypatch.context() as patch:
        patch.setattr(memory, "process_time", lambda: clock[len(looks)])
        patch.setattr(memory, "_tidy", lambda: tidied.append(len(looks)))
        patch.setattr(memory.asyncio, "sleep", sleep)
        with pytest.raises(asyncio.CancelledError):
            await memory.tidy_when_quiet()
    assert tidied == tidied_after
