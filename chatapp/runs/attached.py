"""Getting a run's attachments ready for its models."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from uuid import UUID

from chatapp import engine
from chatapp.core.text import shorten
from chatapp.engine.job import Job
from chatapp.events.journal import Writer
from chatapp.events.types import AttachmentsUpdated, RunNotice
from chatapp.knowledge.attachments import reading
from chatapp.knowledge.attachments.reading import Attached
from chatapp.models import Attachment
from chatapp.models.transactions import borrow
from chatapp.runs.claims import Claim

WAIT_SECONDS = 120.0
_RECHECK_SECONDS = 0.2


async def ready(claim: Claim, writer: Writer) -> Attached:
    """Wait until the large ones can be searched, and record why any cannot."""
    if not any(record.path for own in claim.attached.values() for record in own):
        return claim.attached
    conversation_id = claim.attempt.conversation_id
    refused = await borrow(_enter, conversation_id, claim.attached)
    if paths := await borrow(reading.unread, conversation_id):
        notice = f"Reading {shorten(', '.join(paths), 200)}."
        writer.add(RunNotice(**claim.origin, code="reading", message=notice))
        with suppress(TimeoutError):
            async with asyncio.timeout(WAIT_SECONDS):
                while await borrow(reading.unread, conversation_id):  # noqa: ASYNC110 - another process reads.
                    await asyncio.sleep(_RECHECK_SECONDS)
        writer.add(RunNotice(**claim.origin))
    now = await borrow(reading.current, conversation_id, claim.attached, refused)
    for message_id, records in now.items():
        if records != claim.attached[message_id]:
            writer.add(AttachmentsUpdated(**claim.origin, message_id=message_id, attachments=tuple(records)))
    return now


async def give(job: Job, attached: Attached, *, sees: bool) -> None:
    """Add them to the job's messages."""
    loaded = await borrow(reading.load, attached, sees=sees, question_id=job.earlier[-1].id)

    def with_own(message: engine.Message) -> engine.Message:
        if isinstance(message, engine.UserMessage) and message.id in loaded:
            return replace(message, attachments=loaded[message.id])
        return message

    job.earlier = list(map(with_own, job.earlier))
    job.progress.messages = {key: with_own(message) for key, message in job.progress.messages.items()}


def _enter(conversation_id: UUID, attached: Attached) -> dict[UUID, str]:
    """An edited question's attachments belong to its first version."""
    rows = Attachment.objects.filter(pk__in=[record.id for own in attached.values() for record in own])
    return reading.enter(conversation_id, dict.fromkeys(rows.values_list("message", flat=True), ()))
