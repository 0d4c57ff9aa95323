"""Tools of the capped server's that go past limits."""

import time
from pathlib import Path

from chatapp.engine import Image, ToolResult, tool


@tool()
async def pictures(sizes: list[int]):
    """Gives one of each size."""
    return ToolResult("Here.", images=tuple(Image("image/png", "A" * size) for size in sizes))


@tool(timeout=600)
def block(path: str):
    """Notes the call, and holds its thread until `path`.go exists."""
    with Path(path).open("a") as calls:
        calls.write("called\n")
    while not Path(f"{path}.go").exists():
        time.sleep(0.2)
    return "Done."
