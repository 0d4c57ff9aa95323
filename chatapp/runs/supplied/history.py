"""A supplied history, and how it becomes a conversation's first messages."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any
from uuid import uuid4

from chatapp.core import jsontext
from chatapp.core.errors import Invalid
from chatapp.core.text import shorten
from chatapp.engine import phases
from chatapp.engine.messages import RESERVED_NAMES, Phase
from chatapp.engine.redaction import Sweep
from chatapp.events import statements
from chatapp.models import Conversation, Message


@dataclass(frozen=True)
class File:
    name: str
    url: str = field(repr=False)
    """A `data:` URL, or one to fetch."""


@dataclass(frozen=True)
class Asked:
    text: str
    files: tuple[File, ...] = ()
    uploads: tuple[str, ...] = ()
    """The ids of those files, once they are stored."""


@dataclass(frozen=True)
class Call:
    key: str
    name: str
    arguments: Mapping[str, Any]


@dataclass(frozen=True)
class Replied:
    text: str
    calls: tuple[Call, ...] = ()
    thinking: str = ""


@dataclass(frozen=True)
class Returned:
    key: str
    text: str


Said = Asked | Replied | Returned


def digest(*parts: object) -> str:
    return hashlib.sha256(jsontext.dump(parts).encode()).hexdigest()


def news(history: Sequence[Said]) -> Sequence[Said]:
    """All that follows the model's last reply."""
    replies = [index for index, said in enumerate(history) if isinstance(said, Replied)]
    return history[replies[-1] + 1 :] if replies else history


def swept(sweep: Sweep, history: Sequence[Said]) -> list[Said]:
    def one(said: Said) -> Said:
        if isinstance(said, Replied):
            calls = tuple(replace(call, arguments=sweep.json(call.arguments)) for call in said.calls)
            return Replied(sweep.text(said.text), calls, sweep.text(said.thinking))
        return replace(said, text=sweep.text(said.text))

    return list(map(one, history))


def rows(history: Sequence[Said]) -> list[Message]:
    """One for each question and each call, and for each reply that has text."""
    made: list[Message] = []
    for asks, group in groupby(history, lambda said: isinstance(said, Asked)):
        stretch = list(group)
        made += [_row("user", content=said.text) for said in stretch] if asks else _answer(stretch)
    return made


def store(conversation: Conversation, messages: Sequence[Message]) -> None:
    """Into a new conversation. No events are written, so a cursor before them gets a snapshot."""
    for message in messages:
        conversation.seq += 1
        message.conversation, message.seq = conversation, conversation.seq
        message.previous_id, conversation.head_id = conversation.head_id, message.id
    Message.objects.bulk_create(messages, batch_size=500)
    seq = conversation.pruned_seq = conversation.seq
    statements.update(Conversation, conversation.id, seq=seq, pruned_seq=seq, head=conversation.head_id)


def _answer(stretch: Sequence[Said]) -> Iterator[Message]:
    awaited: dict[str, Message] = {}
    streams_as: Phase = phases.while_streaming(after_tools=False)
    for said in stretch:
        if isinstance(said, Returned):
            if (row := awaited.pop(said.key, None)) is None:
                key = shorten(said.key, 80)
                raise Invalid(
                    f"messages: the tool message {key!r} answers no call that comes just before it."
                )
            row.content = said.text
        elif isinstance(said, Replied):
            _check_answered(awaited)
            step_id = uuid4()
            if said.text.strip() or said.thinking.strip():
                phase = phases.once_complete(streams_as, before_tools=bool(said.calls))
                yield _row(
                    "assistant", content=said.text, thinking=said.thinking, phase=phase, step_id=step_id
                )
            for call in said.calls:
                if call.key in awaited:
                    raise Invalid(
                        f"messages: two calls of one message have the id {shorten(call.key, 80)!r}."
                    )
                awaited[call.key] = _row(
                    "tool",
                    # Under such a name it would pass for one of chatapp's own messages.
                    tool_name=f"unknown_{call.name}" if call.name in RESERVED_NAMES else call.name,
                    tool_arguments=jsontext.dump(call.arguments),
                    tool_status="success",
                    step_id=step_id,
                )
                streams_as = phases.while_streaming(after_tools=True)
            yield from awaited.values()
    _check_answered(awaited)


def _check_answered(awaited: Mapping[str, Message]) -> None:
    if awaited:
        raise Invalid(
            f"messages: the call {shorten(min(awaited), 80)!r} is not followed by its tool message."
        )


def _row(role: str, **fields: object) -> Message:
    return Message(role=role, status="complete", **fields)
