"""chatapp's own export. A file can say anything, so all that the tables take for granted is checked."""

from collections import Counter
from collections.abc import Container, Iterator
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from chatapp.conversations.export import FORMAT, VERSION
from chatapp.core import limits
from chatapp.core.errors import Invalid
from chatapp.core.text import shorten
from chatapp.engine.messages import COUNCIL_TURN
from chatapp.porting import cuts
from chatapp.porting.record import Message, Record
from chatapp.porting.report import Loss

Check = tuple[bool, str]
"""Whether it holds, and the field to blame."""


def check_header(header: dict[str, Any]) -> None:
    if header.get("format") == FORMAT and header.get("version", VERSION) not in range(1, VERSION + 1):
        raise Invalid(
            _("The export is of format version %(given)s, and this chatapp reads up to %(known)s. Update it.")
            % {"given": shorten(repr(header["version"]), 20), "known": VERSION}
        )


def read(value: dict[str, Any], losses: Counter[Loss]) -> Record:
    record = cuts.settled(Record.model_validate(value))
    for checks in (_of_ids, _of_runs, _of_messages, _of_the_rest):
        for holds, field in checks(record):
            if not holds:
                raise Invalid(_("%(field)s: does not fit the rest of the conversation.") % {"field": field})
    losses[Loss.SETTINGS] += bool(value.get("always_approved"))
    return record


def _among(key: UUID | None, known: Container[UUID]) -> bool:
    return key is None or key in known


def _of_ids(record: Record) -> Iterator[Check]:
    for field in ("messages", "runs", "sessions", "sources", "attachments"):
        parts = getattr(record, field)
        yield len({part.id for part in parts}) == len(parts), field


def _of_runs(record: Record) -> Iterator[Check]:
    messages, sessions = {m.id: m for m in record.messages}, {session.id for session in record.sessions}
    depths: dict[UUID, int] = {}
    for position, run in enumerate(record.runs):
        question = messages.get(run.question_id)
        yield _among(run.parent_id, depths), f"runs.{position}.parent_id"
        yield _among(run.after_id, messages), f"runs.{position}.after_id"
        yield _among(run.session_id, sessions), f"runs.{position}.session_id"
        depths[run.id] = depths[run.parent_id] + 1 if run.parent_id else 0
        yield depths[run.id] <= limits.DEPTH + 1, f"runs.{position}.parent_id"
        role = "tool" if run.parent_id else "user"
        fits = question and question.role == role and run.parent_id in (None, question.run_id)
        yield bool(fits), f"runs.{position}.question_id"


def _of_messages(record: Record) -> Iterator[Check]:
    runs, sources = {run.id for run in record.runs}, {source.id for source in record.sources}
    earlier: dict[UUID, Message] = {}
    for position, message in enumerate(record.messages):
        where, previous = f"messages.{position}", message.previous_id and earlier.get(message.previous_id)
        yield _among(message.previous_id, earlier), f"{where}.previous_id"
        yield bool(message.parent_message_id or not previous or not previous.parent_message_id), where
        yield _among(message.parent_message_id, earlier), f"{where}.parent_message_id"
        yield message.run_id in runs or (message.role == "user" and not message.run_id), f"{where}.run_id"
        yield (message.role == "tool") == bool(message.tool_name) == bool(message.tool_status), where
        yield all(citation.id in sources for citation in message.citations), f"{where}.citations"
        if message.tool_name == COUNCIL_TURN:
            seat = message.tool_arguments or {}
            yield all(isinstance(seat.get(key), str) for key in ("label", "agent")), f"{where}.tool_arguments"
        earlier[message.id] = message


def _of_the_rest(record: Record) -> Iterator[Check]:
    messages = {message.id for message in record.messages}
    yield _among(record.head_id, {m.id for m in record.messages if not m.parent_message_id}), "head_id"
    sessions: set[UUID] = set()
    for position, session in enumerate(record.sessions):
        ends = session.starts_after_id, session.summary_after_id
        fits = _among(session.parent_id, sessions) and all(_among(end, messages) for end in ends)
        yield fits, f"sessions.{position}"
        sessions.add(session.id)
    for position, source in enumerate(record.sources):
        yield source.question_id in messages, f"sources.{position}.question_id"
    unrated = {m.id for m in record.messages if m.role == "assistant" and not m.parent_message_id}
    for position, rating in enumerate(record.ratings):
        yield rating.message_id in unrated, f"ratings.{position}.message_id"
        yield rating.rating == "down" or not rating.categories, f"ratings.{position}.categories"
        unrated.remove(rating.message_id)
