"""Tool calls, from what the model wrote to the result that it reads. No call's failure fails the run."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import replace
from uuid import UUID

from pydantic_core import to_json

from chatapp.core import jsontext, limits
from chatapp.core.errors import Invalid
from chatapp.core.text import clean, shorten
from chatapp.engine.context import RunContext
from chatapp.engine.events import ToolCompleted, ToolStarted
from chatapp.engine.messages import ToolMessage, ToolStatus
from chatapp.engine.model import Call
from chatapp.engine.tool import Tool, ToolError

logger = logging.getLogger(__name__)

OUTCOME_UNKNOWN = (
    "The server stopped while this tool was running, so its outcome is unknown. It was not run again."
)


def start(call: Call, step_id: UUID) -> tuple[ToolStarted, ToolCompleted | None]:
    """A call whose arguments cannot be read has failed as soon as it has started."""
    message = ToolMessage(clean(call.name)[: limits.NAME_CHARS], {}, step_id=step_id)
    try:
        arguments = jsontext.parse_object(call.arguments.strip() or "{}")
    except Invalid as error:
        problem = f"Bad arguments. {error} They were: {shorten(call.arguments, 300)}"
        return ToolStarted(message), _ended(message, "failed", problem)
    return ToolStarted(replace(message, arguments=arguments)), None


def give_up_unrepeatable(calls: Sequence[ToolMessage], tools: Mapping[str, Tool]) -> list[ToolCompleted]:
    """Of the calls that were in flight at a crash, end those that must not simply be made again."""
    return [
        _ended(call, "failed", OUTCOME_UNKNOWN)
        for call in calls
        if not (call.name in tools and tools[call.name].repeatable)
    ]


async def run_all(
    calls: Sequence[ToolMessage], tools: Mapping[str, Tool], seconds_left: float
) -> AsyncGenerator[ToolCompleted, None]:
    """Run the calls at once, and yield each as it ends."""
    tasks = [asyncio.create_task(_run(call, tools, seconds_left)) for call in calls]
    try:
        for completion in asyncio.as_completed(tasks):
            yield await completion
    finally:
        for task in tasks:
            task.cancel()


async def _run(call: ToolMessage, tools: Mapping[str, Tool], seconds_left: float) -> ToolCompleted:
    tool = tools.get(call.name)
    if tool is None:
        return _ended(call, "failed", f"There is no tool named {call.name!r}. The tools: {', '.join(tools)}.")
    began = time.monotonic()
    seconds = min(tool.timeout, seconds_left)
    status: ToolStatus = "failed"
    try:
        async with asyncio.timeout(seconds) as limit:
            result = _as_text(await tool.call(call.arguments, RunContext()))
        status = "success"
    except ToolError as error:
        result = str(error)
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        if limit.expired():
            result = f"The tool timed out after {seconds:.3g} seconds."
        else:
            logger.warning("The tool %s raised", call.name, exc_info=True)
            result = f"{type(error).__name__}: {error}"
    return _ended(call, status, result, time.monotonic() - began)


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else to_json(_cleaned(value), serialize_unknown=True).decode()


def _cleaned(value: object) -> object:
    """The JSON writer refuses lone surrogates and stray bytes."""
    match value:
        case str():
            return clean(value)
        case bytes():
            return value.decode(errors="replace")
        case list() | tuple():
            return [_cleaned(item) for item in value]
        case dict():
            return {clean(k) if isinstance(k, str) else k: _cleaned(item) for k, item in value.items()}
    return value


def _ended(call: ToolMessage, status: ToolStatus, result: str, seconds: float = 0) -> ToolCompleted:
    truncated = len(result) > limits.TOOL_RESULT_CHARS
    if truncated:
        mark = f"\n[Cut: the result was truncated from {len(result):,} characters.]"
        result = result[: limits.TOOL_RESULT_CHARS - len(mark)] + mark
    return ToolCompleted(replace(call, status=status, content=clean(result), truncated=truncated), seconds)
