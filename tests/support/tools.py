"""Tools whose timing and results a test decides. They work through files, so also across processes."""

import asyncio
import json
from contextlib import contextmanager
from pathlib import Path

from chatapp.engine import tool


async def _act(path):
    """Note the call in `path`, and wait until `path`.go exists."""
    with Path(path).open("a") as calls:  # noqa: ASYNC230
        calls.write("called\n")
    while not Path(f"{path}.go").exists():  # noqa: ASYNC110, ASYNC240
        await asyncio.sleep(0.005)
    return f"done {Path(path).name}"


@tool()
async def pay(path: str):
    """Must never run twice."""
    return await _act(path)


@tool(repeatable=True)
async def look(path: str):
    """May run twice."""
    return await _act(path)


@tool()
async def echo(value_json: str, times: int = 1):
    """Returns the value."""
    value = json.loads(value_json)
    return value * times if isinstance(value, str) else value


class Latch:
    """The test's end of `pay` and `look`."""

    def __init__(self, path):
        self.path = str(path)

    @property
    def calls(self):
        return len(Path(self.path).read_text().splitlines()) if Path(self.path).exists() else 0

    async def called(self, times=1):
        async with asyncio.timeout(30):
            while self.calls < times:  # noqa: ASYNC110
                await asyncio.sleep(0.005)

    def release(self):
        Path(f"{self.path}.go").touch()


@contextmanager
def offered(settings):
    from chatapp.tools import registry

    settings.TOOL_MODULES = [__name__]
    registry.available.cache_clear()
    yield
    registry.available.cache_clear()
