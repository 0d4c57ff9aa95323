"""The passages that a turn has retrieved, as the engine knows them and as they are stored."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self
from uuid import UUID

from chatapp.engine.citations import Passage, Retrieved
from chatapp.events import sources
from chatapp.events.records import SourceRecord
from chatapp.models import Conversation, Source


@dataclass
class TurnSources:
    conversation_id: UUID
    question_id: UUID
    retrieved: Retrieved = field(default_factory=Retrieved)
    by_number: dict[int, SourceRecord] = field(default_factory=dict)

    @classmethod
    def load(cls, conversation: Conversation, question_id: UUID) -> Self:
        """Those of a run that was retried count too: its tools do not run again."""
        if not conversation.has_sources:
            return cls(conversation.id, question_id)
        own = sources.of_turn(question_id)
        numbers = dict(conversation.sources.values_list("key", "number"))
        return cls(conversation.id, question_id, Retrieved(numbers, set(own)), own)

    def add(self, passages: Iterable[Passage]) -> list[Source]:
        """Returns the rows to store."""
        turn = {"conversation_id": self.conversation_id, "question_id": self.question_id}
        rows = [Source(**turn, **vars(passage), key=passage.key) for passage in passages]
        self.by_number |= {row.number: SourceRecord.of(row) for row in rows}
        return rows
