"""A record's parts as rows that are not saved yet."""

from collections import deque
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from itertools import count
from uuid import UUID

from django.db.models import Model

from chatapp import models
from chatapp.core import jsontext
from chatapp.engine.citations import Passage
from chatapp.events.records import AttachmentRecord, SourceRecord
from chatapp.porting.record import Message, Rating, Record, Run, Session, Source


@dataclass
class Rows:
    messages: list[models.Message] = field(default_factory=list)
    runs: list[models.Run] = field(default_factory=list)
    sessions: list[models.Session] = field(default_factory=list)
    sources: list[models.Source] = field(default_factory=list)
    attachments: list[models.Attachment] = field(default_factory=list)
    ratings: list[models.Feedback] = field(default_factory=list)
    seq: int = 0
    """Past all of theirs."""

    def insert(self) -> None:
        """In any order: references are checked at the commit."""
        tables: list[list[Model]] = [[*rows] for rows in vars(self).values() if isinstance(rows, list)]
        for rows in filter(None, tables):
            type(rows[0])._default_manager.bulk_create(rows, batch_size=500)


def of(
    record: Record,
    conversation: models.Conversation,
    present: Set[UUID],
    attachments: Mapping[UUID, models.Attachment],
) -> Rows:
    """Of the parts that are not `present`. The record's IDs are the rows' own by now."""
    seqs = count(conversation.seq + 1)
    rows = Rows(attachments=list(attachments.values()))
    agents: dict[str, int] = {}
    if sessions := deque(session for session in record.sessions if session.id not in present):
        agents = dict(models.Agent.objects.visible_to(conversation.user).values_list("name", "pk"))
    sources = {source.id: _source(source, conversation) for source in record.sources}
    rows.sources = [row for row in sources.values() if row.id not in present]
    runs = _runs(record, conversation)
    unplaced = (run for run in runs.values() if run.id not in present)
    for message in (message for message in record.messages if message.id not in present):
        # A clearing of the history holds only for the questions that came after it.
        while sessions and sessions[0].created_at <= message.created_at:
            rows.sessions.append(_session(sessions.popleft(), conversation, next(seqs), agents))
        run = runs[message.run_id] if message.run_id and message.run_id not in present else None
        while run and not run.seq:  # As in a log, a run comes before its messages.
            rows.runs.append(_placed(next(unplaced), next(seqs)))
        rows.messages.append(row := _message(message, conversation, next(seqs)))
        row.citations = _json([SourceRecord.of(sources[each.id]) for each in message.citations] or None)
        own = [attachments[each.id] for each in message.attachments if each.id in attachments]
        row.attachments = _json([AttachmentRecord.of(each) for each in own] or None)
        if run:
            run.finished_seq = row.seq
    rows.runs += [_placed(run, next(seqs)) for run in unplaced]
    rows.sessions += [_session(each, conversation, next(seqs), agents) for each in sessions]
    rows.ratings = [_rating(each, conversation) for each in record.ratings if each.message_id not in present]
    rows.seq = next(seqs)
    return rows


def _json(value: object) -> str:
    return "" if value is None else jsontext.dump(value)


def _placed(run: models.Run, seq: int) -> models.Run:
    run.seq = run.finished_seq = seq
    return run


def _message(message: Message, conversation: models.Conversation, seq: int) -> models.Message:
    return models.Message(
        id=message.id,
        conversation_id=conversation.id,
        seq=seq,
        run_id=message.run_id,
        previous_id=message.previous_id,
        parent_message_id=message.parent_message_id,
        step_id=message.step_id,
        role=message.role,
        status=message.status,
        phase=message.phase or "",
        source=message.source,
        member_name=message.member_name or "",
        content=message.content,
        thinking=message.thinking,
        truncated=message.truncated,
        steered=message.steered,
        output=_json(message.output),
        images=_json([vars(image) for image in message.images] or None),
        tool_name=message.tool_name or "",
        tool_arguments=_json(message.tool_arguments),
        tool_status=message.tool_status or "",
        duration_ms=message.duration_ms,
        created_at=message.created_at,
    )


def _runs(record: Record, conversation: models.Conversation) -> dict[UUID, models.Run]:
    """Their `attempt` stays 0, which tells them from runs whose tokens were spent here."""
    voices = {message.run_id: message.source for message in record.messages if message.role != "user"}
    runs: dict[UUID, models.Run] = {}
    for run in record.runs:
        runs[run.id] = row = _run(run, conversation)
        row.source = voices.get(run.id, "team_member" if run.parent_id else "agent")
        if run.parent_id:
            row.root_id = runs[run.parent_id].root_id or run.parent_id
    return runs


def _run(run: Run, conversation: models.Conversation) -> models.Run:
    return models.Run(
        id=run.id,
        conversation_id=conversation.id,
        user_id=conversation.user_id,
        seq=0,
        question_id=run.question_id,
        after_id=run.after_id,
        parent_id=run.parent_id,
        session_id=run.session_id,
        status=run.status,
        error_code=run.error.code if run.error else "",
        error_message=run.error.message if run.error else "",
        agent_name=run.agent or "",
        model_name=run.model or "",
        fallback_name=run.fallback_model or "",
        input_tokens=run.usage.input_tokens,
        output_tokens=run.usage.output_tokens,
        usage_estimated=run.usage.estimated,
        created_at=run.created_at,
        started_at=run.started_at,
        finished_at=run.finished_at,
    )


def _session(
    session: Session, conversation: models.Conversation, seq: int, agents: Mapping[str, int]
) -> models.Session:
    fields = session.model_dump(exclude={"agent"})
    agent_id = agents.get(session.agent or "")
    return models.Session(**fields, conversation_id=conversation.id, seq=seq, agent_id=agent_id)


def _rating(rating: Rating, conversation: models.Conversation) -> models.Feedback:
    categories = " ".join(name for name in models.Feedback.Category.values if name in rating.categories)
    fields = rating.model_dump(exclude={"categories"})
    return models.Feedback(**fields, conversation_id=conversation.id, categories=categories)


def _source(source: Source, conversation: models.Conversation) -> models.Source:
    """It names no collection and no document: a record cannot say who may read them."""
    key = Passage(path=source.path, first_line=source.first_line, text=source.text).key
    return models.Source(**vars(source), conversation_id=conversation.id, key=key)
