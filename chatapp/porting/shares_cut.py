"""What of a branch may go into a link. What is cut here is never stored with it."""

import re
from collections.abc import Set
from dataclasses import dataclass
from uuid import UUID

from django.utils.translation import gettext as _

from chatapp.porting.record import Message, Record, Run, Source, Usage

_DOCUMENT_TOOLS = ("ls", "grep", "read", "search")
_PASSAGE = re.compile(r"^\[(\d{1,9})\] ", re.MULTILINE)


@dataclass(frozen=True, kw_only=True)
class Included:
    instructions: bool = False
    thinking: bool = False
    tools: bool = False


def cut(branch: Record, included: Included) -> Record:
    """Summaries go in any case, since they repeat what tools and documents said."""
    numbers = {source.number for source in branch.sources}
    messages: list[Message] = []
    # Each message's own ID or, if it is left out, that of the last one before it that stays.
    places: dict[UUID | None, UUID | None] = {None: None}
    for message in branch.messages:
        previous_id = places.get(message.previous_id)
        kept = _message(message.but(previous_id=previous_id), included, numbers)
        places[message.id] = kept.id if kept else previous_id
        messages += [kept] if kept else []
    runs = [
        _run(run).but(after_id=places.get(run.after_id))
        for run in branch.runs
        if places.get(run.question_id) == run.question_id
    ]
    run_ids = {run.id for run in runs}
    cited = {citation.id for message in messages for citation in message.citations}
    return Record(
        id=branch.id,
        title=branch.title,
        agent=branch.agent,
        model=branch.model,
        instructions=branch.instructions if included.instructions else "",
        created_at=branch.created_at,
        updated_at=branch.updated_at,
        head_id=places[branch.head_id],
        messages=tuple(m if m.run_id in run_ids else m.but(run_id=None) for m in messages),
        runs=tuple(runs),
        # Even a path may tell too much. Whoever may read the rest gets it from the conversation.
        sources=tuple(
            Source(id=source.id, question_id=source.question_id, number=source.number, path="")
            for source in branch.sources
            if source.id in cited
        ),
    )


def _message(message: Message, included: Included, numbers: Set[int]) -> Message | None:
    if not included.tools and (message.role == "tool" or message.parent_message_id):
        return None
    if not included.thinking:
        message = message.but(thinking="")
    if message.role == "assistant":
        return message if message.content.strip() or message.thinking else None
    if message.role == "user":
        return message.but(attachments=tuple(each.but(path=None) for each in message.attachments))
    quotes = any(int(number) in numbers for number in _PASSAGE.findall(message.content))
    if quotes or message.tool_name in _DOCUMENT_TOOLS:
        arguments = {name: value for name, value in (message.tool_arguments or {}).items() if name != "path"}
        note = _("What was read from documents is not shared.")
        return message.but(content=note, tool_arguments=arguments, truncated=False, images=(), output=None)
    return message


def _run(run: Run) -> Run:
    """An error may name the tenant's servers."""
    status = "cancelled" if run.status == "failed" else run.status
    return run.but(status=status, error=None, session_id=None, usage=Usage())
