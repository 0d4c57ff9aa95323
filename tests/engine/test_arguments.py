import pytest

from chatapp.engine.context import RunContext
from chatapp.engine.tool import ToolError, tool


@tool()
async def listing(name: str, path: str = "/", depth: int | None = 1) -> list:
    """List a folder."""
    return [name, path, depth]


async def test_null_means_the_default_unless_the_argument_takes_it():
    assert await listing.call({"name": "a", "path": None, "depth": None}, RunContext()) == ["a", "/", None]
    with pytest.raises(ToolError, match="name"):
        await listing.call({"name": None}, RunContext())
