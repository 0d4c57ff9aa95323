"""The `run_python` tool."""

from chatapp.core import isolation
from chatapp.core.errors import ChatError
from chatapp.core.slots import Slots
from chatapp.core.text import clean
from chatapp.engine.tool import ToolError, tool

CODE_CHARS = 100_000
SECONDS = 10
AT_ONCE = 4
# The sandbox's own limit comes first, as it keeps what was printed.
_GRACE_SECONDS = 10

_slots = Slots(AT_ONCE, "The sandbox is busy with other code. Try again shortly.")


@tool(repeatable=True)
async def run_python(code: str) -> str:
    """Run Python for up to 10 s. Returns what it prints and the last expression's value.
    No files, network or packages (no numpy or pandas), and nothing is kept between calls.
    Modules include math, statistics, decimal, random, datetime, json, csv, re, itertools, collections.
    Lacks fractions, heapq, io, string, yield, del, method decorators and subclasses of built-in types.
    """
    if not code.strip():
        raise ToolError("There is no code to run.")
    if len(code) > CODE_CHARS:
        raise ToolError(f"The code is longer than {CODE_CHARS:,} characters.")
    try:
        async with _slots.take():
            return await isolation.call(
                "chatapp.tools.sandbox:run",
                clean(code).encode(),
                seconds=SECONDS + _GRACE_SECONDS,
                limit=SECONDS,
            )
    except TimeoutError:
        raise ToolError(f"The code was stopped: it may run for {SECONDS} seconds.") from None
    except isolation.Crashed as error:
        raise ToolError(f"The sandbox failed. {error}") from None
    except ChatError as error:
        raise ToolError(error.message) from None
