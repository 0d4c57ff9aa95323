"""Less of a record: what has come to rest, or one branch."""

from uuid import UUID

from django.utils.translation import gettext as _

from chatapp.core.errors import NotFound
from chatapp.porting.record import Message, Record, Run, Session

_UNDER_WAY = ("queued", "running", "waiting")


def settled(record: Record) -> Record:
    """As if it had been stopped, and without the messages that never had their turn."""
    messages = [_stopped(m) for m in record.messages if m.role != "user" or m.status == "complete"]
    unasked = {m.id for m in record.messages} - {m.id for m in messages}
    runs = [
        run.but(status="cancelled", finished_at=record.updated_at) if run.status in _UNDER_WAY else run
        for run in record.runs
        if run.question_id not in unasked
    ]
    return record.but(messages=tuple(messages), runs=tuple(runs))


def branch(record: Record, last: UUID | None = None) -> Record:
    """The messages that lead to `last`, or else to the head, with their members' work.

    How the owner filed and rated the conversation stays behind.
    """
    top = {m.id: m for m in record.messages if m.parent_message_id is None}
    if last and last not in top:
        raise NotFound(_("message: there is no such message in this conversation."))
    kept: set[UUID | None] = set()
    step = head_id = last or record.head_id
    while step:
        kept.add(step)
        step = top[step].previous_id
    for message in record.messages:
        if message.parent_message_id in kept:
            kept.add(message.id)
    runs = _runs(record, kept)
    run_ids, first_run = {run.id for run in runs}, {run.question_id: run.id for run in reversed(runs)}
    messages = [
        m if m.run_id in run_ids else m.but(run_id=first_run.get(m.id))
        for m in record.messages
        if m.id in kept
    ]
    sessions = _sessions(record, kept, {run.session_id for run in runs})
    session_ids = {session.id for session in sessions}
    attached = {attachment.id for message in messages for attachment in message.attachments}
    return record.but(
        archived=False,
        pinned=False,
        folder=None,
        ratings=(),
        head_id=head_id,
        messages=tuple(messages),
        runs=tuple(run if run.session_id in session_ids else run.but(session_id=None) for run in runs),
        sessions=tuple(sessions),
        sources=tuple(source for source in record.sources if source.question_id in kept),
        attached_texts={key: text for key, text in record.attached_texts.items() if key in attached},
    )


def _stopped(message: Message) -> Message:
    if message.tool_status in _UNDER_WAY:
        return message.but(status="cancelled", tool_status="failed")
    return message.but(status="cancelled") if message.status in ("queued", "streaming") else message


def _runs(record: Record, kept: set[UUID | None]) -> list[Run]:
    """One that wrote nothing is on no branch. It stays if it is all that its question got."""
    answers = [m for m in record.messages if m.role != "user" or m.steered]
    wrote, wrote_here = {m.run_id for m in answers}, {m.run_id for m in answers if m.id in kept}
    answered = {run.question_id for run in record.runs if run.id in wrote}
    return [
        run
        for run in record.runs
        if run.id in wrote_here
        or ({run.question_id, run.after_id or run.question_id} <= kept and run.question_id not in answered)
    ]


def _sessions(record: Record, kept: set[UUID | None], used: set[UUID | None]) -> list[Session]:
    """Neither a summary nor a clearing of another branch, or of what comes later, goes along."""
    sessions: dict[UUID, Session] = {}
    for session in record.sessions:
        if session.parent_id and not (session.id in used and session.parent_id in sessions):
            continue
        if session.summary_after_id not in kept:
            session = session.but(summary="", summary_after_id=None)
        if session.starts_after_id is None or session.starts_after_id in kept:
            sessions[session.id] = session
    return list(sessions.values())
