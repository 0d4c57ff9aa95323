"""Redacting all that a run takes in, before it is stored or a model reads it."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

from chatapp.engine import results
from chatapp.engine.citations import Passage
from chatapp.engine.events import Place, Shielded
from chatapp.engine.job import Job
from chatapp.engine.messages import AssistantMessage, Attachment, Message, ToolMessage, UserMessage
from chatapp.engine.model import ModelError
from chatapp.engine.redaction import Rule, Sweep, TooSlow

T = TypeVar("T")

# Apart, so that a slow pattern delays only other slow work.
_quick = ThreadPoolExecutor(2, thread_name_prefix="shield")
_slow = ThreadPoolExecutor(2, thread_name_prefix="slow-shield")


async def swept(job: Job, place: Place, value: T, how: Callable[[Sweep, T], T]) -> T:
    """Raises `ModelError` rather than let anything pass unchecked."""
    if not (job.redaction and value):
        return value
    run = asyncio.get_running_loop().run_in_executor

    def sweep(rules: Sequence[Rule], quick: bool) -> tuple[T, Sweep]:
        return how(each := Sweep(rules, quick=quick), value), each

    try:
        try:
            value, done = await run(_quick, sweep, job.redaction, True)
        except TooSlow:
            value, done = await run(_slow, sweep, job.redaction, False)
    except TooSlow as slow:
        job.emit(Shielded(slow.rule, place, failed=True))
        raise ModelError(f"The agent's shield took too long to check the {place}.", "timeout") from None
    for rule, count in done.hits.items():
        job.emit(Shielded(rule, place, count))
    return value


async def history(job: Job) -> None:
    """It may be older than the shield, or have been written for another agent."""
    job.earlier = await swept(job, "history", job.earlier, _earlier)
    job.summary = replace(job.summary, text=await swept(job, "history", job.summary.text, Sweep.text))


async def interjections(job: Job, given: Sequence[UserMessage]) -> list[UserMessage]:
    return await swept(job, "message", list(given), lambda sweep, all: [_asked(sweep, m) for m in all])


async def passages(job: Job, found: Sequence[Passage]) -> list[Passage]:
    return await swept(job, "documents", list(found), lambda sweep, all: [_passage(sweep, p) for p in all])


async def result(job: Job, ended: ToolMessage) -> ToolMessage:
    try:
        return replace(ended, content=await swept(job, "tool result", ended.content, Sweep.text))
    except ModelError as error:
        return replace(
            results.failure(ended, f"The tool ran, but its result is withheld. {error}"), images=()
        )


def _earlier(sweep: Sweep, given: list[Message]) -> list[Message]:
    changed = [_message(sweep, each) for each in given]
    # A vendor's memo may repeat what was removed.
    return (
        [m if isinstance(m, UserMessage) else replace(m, memo="") for m in changed] if sweep.hits else given
    )


def _message(sweep: Sweep, message: Message) -> Message:
    match message:
        case UserMessage():
            return _asked(sweep, message)
        case AssistantMessage():
            return replace(
                message, content=sweep.text(message.content), thinking=sweep.text(message.thinking)
            )
    return replace(message, arguments=sweep.json(message.arguments), content=sweep.text(message.content))


def _asked(sweep: Sweep, message: UserMessage) -> UserMessage:
    attached = tuple(_attachment(sweep, each) for each in message.attachments)
    return replace(message, content=sweep.text(message.content), attachments=attached)


def _attachment(sweep: Sweep, attached: Attachment) -> Attachment:
    name, path, text = map(sweep.text, (attached.name, attached.path, attached.text))
    return replace(attached, name=name, path=path, text=text)


def _passage(sweep: Sweep, passage: Passage) -> Passage:
    path, heading, text = map(sweep.text, (passage.path, passage.heading, passage.text))
    return replace(passage, path=path, heading=heading, text=text)
