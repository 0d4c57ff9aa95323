"""One tool call, from what the model wrote to the result that it reads. No call's failure fails the run."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from chatapp.core import jsontext, limits
from chatapp.core.errors import Invalid
from chatapp.core.text import clean, shorten
from chatapp.engine import citations, results, shielding
from chatapp.engine.events import ApprovalRequested, ResultRequested, ToolCompleted, ToolStarted
from chatapp.engine.job import Job
from chatapp.engine.messages import RESERVED_NAMES, ToolMessage
from chatapp.engine.model import Call, ToolSpec
from chatapp.engine.tool import Tool, ToolError, ToolResult

logger = logging.getLogger(__name__)

OUTCOME_UNKNOWN = (
    "The server stopped while this tool was running, so its outcome is unknown. It was not run again."
)
NO_APPROVER = "This call needs approval, which cannot be given here, so it was not run."


@dataclass(frozen=True)
class Delegation:
    """A tool that is another agent's run. It keeps its own time, and after a crash goes on where it was."""

    spec: ToolSpec
    run: Callable[[Job, ToolMessage], Awaitable[ToolMessage]]
    at_once: int
    needs_approval: bool = False
    repeatable = True


@dataclass(frozen=True)
class ClientTool:
    """One that the caller runs."""

    spec: ToolSpec
    needs_approval = False
    repeatable = False


Tools = Mapping[str, Tool | Delegation | ClientTool]


def of_caller(job: Job) -> Tools:
    return {} if job.no_tools else {spec.name: ClientTool(spec) for spec in job.wishes.tools}


def start(job: Job, calls: Sequence[Call], step_id: UUID, tools: Tools, memo: str = "") -> None:
    """Announce a response's calls. One fails at once if it is not among `tools`, or cannot be read."""
    read = [_read(call, step_id, tools) for call in calls]
    read[0] = replace(read[0][0], memo=memo), read[0][1]
    for message, _ in read:
        job.emit(ToolStarted(message))
    for message, problem in read:
        tool = tools.get(message.name)
        if problem:
            complete(job, results.failure(message, problem))
        elif tool is None:  # The agent may have it all the same, and it would run without approval.
            complete(job, results.failure(message, _no_such_tool(message.name, tools)))
        elif isinstance(tool, ClientTool):
            job.emit(ResultRequested(replace(message, status="waiting")))
        elif tool.needs_approval and not job.host.trusts(message.name):
            if all(each.wishes.can_approve for each in job.lineage()):
                job.emit(ApprovalRequested(replace(message, status="waiting")))
            else:
                complete(job, results.failure(message, NO_APPROVER))


def record(job: Job, ended: ToolMessage) -> None:
    """Add a message that chatapp writes itself."""
    job.emit(ToolStarted(replace(ended, status="running", content="", output=None)))
    complete(job, ended)


def complete(job: Job, ended: ToolMessage, seconds: float = 0) -> None:
    if ended.id in job.progress.members:
        raise Invalid("The agent's members were changed while they were at work. Retry to go on.")
    job.emit(ToolCompleted(ended, seconds))


def give_up_unrepeatable(job: Job, tools: Tools) -> None:
    """Of the calls that were in flight at a crash, end those that must not simply be made again."""
    for call in job.calls:
        if call.status == "running" and not (call.name in tools and tools[call.name].repeatable):
            complete(job, results.failure(call, OUTCOME_UNKNOWN))


async def run(job: Job, call: ToolMessage, tools: Tools) -> None:
    began = time.monotonic()
    match tools.get(call.name):
        case None | ClientTool():  # It was withdrawn since it was called.
            ended = results.failure(call, _no_such_tool(call.name, tools))
        case Delegation() as delegation:
            ended = await delegation.run(job, call)
        case tool:
            await job.host.checkpoint()
            began = time.monotonic()
            ended = await shielding.result(job, await _act(job, call, tool))
    complete(job, ended, time.monotonic() - began)


def _read(call: Call, step_id: UUID, tools: Tools) -> tuple[ToolMessage, str | None]:
    name = clean(call.name)[: limits.NAME_CHARS]
    if name in RESERVED_NAMES and name not in tools:
        # Stored under that name, a model's call would pass for one of chatapp's own messages.
        return ToolMessage(f"unknown_{name}", {}, step_id=step_id), _no_such_tool(name, tools)
    message = ToolMessage(name, {}, step_id=step_id)
    try:
        return replace(message, arguments=jsontext.parse_object(call.arguments.strip() or "{}")), None
    except Invalid as error:
        return message, f"Bad arguments. {error} They were: {shorten(call.arguments, 300)}"


def _no_such_tool(name: str, tools: Tools) -> str:
    return f"There is no tool named {name!r}. The tools: {', '.join(tools)}."


async def _act(job: Job, call: ToolMessage, tool: Tool) -> ToolMessage:
    if (seconds := min(tool.timeout, job.seconds_left)) <= 0:
        return results.failure(call, "The tool was not run, because the run's time is up.")
    try:
        async with asyncio.timeout(seconds) as limit:
            value = await tool.call(call.arguments, job.context)
        if isinstance(value, ToolResult) and value.passages:
            shown = citations.for_model(job.retrieve(await shielding.passages(job, value.passages)))
            value = replace(value, text=f"{shown}\n\n{value.text}".strip())
        return results.success(call, value)
    except ToolError as error:
        return results.failure(call, str(error))
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        if limit.expired():
            return results.failure(call, f"The tool timed out after {seconds:.3g} seconds.")
        logger.warning("The tool %s raised", call.name, exc_info=True)
        return results.failure(call, f"{type(error).__name__}: {error}")
