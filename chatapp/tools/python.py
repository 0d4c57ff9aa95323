"""The `run_python` tool."""

from chatapp.engine.tool import tool


@tool(repeatable=True)
async def run_python(code: str) -> str:
    """Run Python in a sandbox."""
    from chatapp.tools import sandbox  # Its native library is large, and most servers never need it.

    return await sandbox.run(code)
