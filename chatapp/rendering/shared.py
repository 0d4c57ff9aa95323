"""A link's record arranged as its page shows it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from uuid import UUID

from chatapp.engine.messages import Image
from chatapp.events.records import AttachmentRecord, MessageRecord, RunRecord, SourceRecord
from chatapp.porting.record import Message, Record, Source
from chatapp.rendering.markdown import render
from chatapp.rendering.turns import Answer, Shown

MESSAGES_AT_ONCE = 200
CHARS_AT_ONCE = 200_000


@dataclass
class Turn:
    answer: Answer
    """Its question is its first step."""
    sources: dict[UUID, Source] = field(default_factory=dict)


def messages(record: Record) -> list[MessageRecord]:
    sources = _sources(record)
    return [_message(message, sources) for message in record.messages]


def pages(record: Record) -> list[list[Message]]:
    """Each has whole turns, and ends with the one that fills it."""
    pages: list[list[Message]] = [[]]
    chars = 0
    for message in record.messages:
        if _is_question(message) and (len(pages[-1]) >= MESSAGES_AT_ONCE or chars >= CHARS_AT_ONCE):
            pages.append([])
            chars = 0
        pages[-1].append(message)
        chars += len(message.content) + len(message.thinking) + sum(len(i.base64) for i in message.images)
    return pages


def arrange(record: Record, page: Sequence[Message]) -> list[Turn]:
    sources, texts = _sources(record), {source.id: source for source in record.sources}
    turns: list[Turn] = []
    steps: dict[UUID | None, Shown] = {}
    for message in page:
        if not turns or _is_question(message):
            turns.append(Turn(_answer(message.id)))
        answer = turns[-1].answer
        if call := steps.get(message.parent_message_id):
            answer = call.member = call.member or _answer(call.message.id, answer.run.id)
        cited = {each.id: texts[each.id] for each in message.citations}
        turns[-1].sources |= cited
        addresses = {source.number: f"#source-{source.id}" for source in cited.values()}
        html = render(message.content, addresses) if message.role == "assistant" else None
        steps[message.id] = answer.add(Shown(_message(message, sources), html))
    return turns


def _is_question(message: Message) -> bool:
    return message.role == "user" and not message.steered and message.parent_message_id is None


def _answer(asked_by: UUID, parent_run_id: UUID | None = None) -> Answer:
    return Answer(
        RunRecord(id=asked_by, question_id=asked_by, parent_run_id=parent_run_id, status="completed")
    )


def _sources(record: Record) -> dict[UUID, SourceRecord]:
    return {source.id: SourceRecord(**source.model_dump(exclude={"text"})) for source in record.sources}


def _message(message: Message, sources: Mapping[UUID, SourceRecord]) -> MessageRecord:
    return replace(
        MessageRecord(**vars(message)),
        tool_execution_id=message.id if message.role == "tool" else None,
        images=tuple(Image(**vars(image)) for image in message.images),
        citations=tuple(sources[each.id] for each in message.citations),
        attachments=tuple(AttachmentRecord(**vars(each)) for each in message.attachments),
    )
