"""A member's run, as the result of the call that asked for it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from chatapp.core import limits
from chatapp.engine import results
from chatapp.engine.agent import ChatAgent
from chatapp.engine.clock import Clock
from chatapp.engine.events import Finished, Started
from chatapp.engine.job import Job, Progress
from chatapp.engine.messages import Message, ToolMessage
from chatapp.engine.model import ModelError

Work = Callable[[Job], Awaitable[ToolMessage]]


async def delegate(
    job: Job, call: ToolMessage, member: ChatAgent, earlier: Sequence[Message], seconds: float, work: Work
) -> ToolMessage:
    """Do `work` in a child run. Its end and the call's are emitted together, so no crash parts them."""
    resumed = job.progress.members.pop(call.id, None)
    if not resumed and (refusal := _refusal(job, member)):
        return results.failure(call, refusal)
    progress = resumed or Progress()
    context = replace(
        job.context,
        agent=member.name,
        model=member.model.name,
        session_id=progress.id,
        depth=job.context.depth + 1,
    )
    child = job.members[call.id] = Job(
        host=job.host,
        context=context,
        agent=member,
        source="team_member",
        clock=Clock(min(seconds, member.time_limit)),
        depth_left=min(job.depth_left - 1, member.max_depth),
        earlier=list(earlier),
        progress=progress,
        no_tools=job.no_tools,
        redaction=job.redaction,
        parent=job,
        call_id=call.id,
        retrieved=job.retrieved,
    )
    for ancestor in job.lineage():
        ancestor.descendants += 1
    if not resumed:
        child.emit(Started())
    failure: ModelError | None = None
    try:
        ended = await work(child)
    except ModelError as error:
        failure, ended = error, results.failure(call, f"{member.name} failed. {error.message}")
    del job.members[call.id]
    child.emit(Finished(failure, progress.usage))
    return ended


async def answer(member: ChatAgent, call: ToolMessage, child: Job) -> ToolMessage:
    await member.work(child)
    if not (child.answer and child.answer.content.strip()):
        raise ModelError("The model wrote no answer.")
    return results.success(call, child.answer.content, output=child.answer.output)


def _refusal(job: Job, member: ChatAgent) -> str | None:
    lineage = list(job.lineage())
    if any(asker.agent is member for asker in lineage):
        chain = " → ".join([*(asker.context.agent for asker in reversed(lineage)), member.name])
        return f"Refused: {member.name} is already at work on this, so that would be a cycle ({chain})."
    if job.depth_left < 1:
        return f"Refused: members may not be nested deeper than this (depth {job.context.depth})."
    if lineage[-1].descendants >= limits.CHILD_RUNS:
        return f"Refused: one answer may ask members up to {limits.CHILD_RUNS:,} times."
    return None
