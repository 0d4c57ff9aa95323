"""The sources of a turn."""

from collections.abc import Mapping
from uuid import UUID

from django.db.models import QuerySet

from chatapp.engine import citations
from chatapp.events.records import SourceRecord
from chatapp.models import Source


def records(rows: QuerySet[Source]) -> list[SourceRecord]:
    return [SourceRecord(**fields) for fields in rows.values(*SourceRecord.__dataclass_fields__)]


def of_turn(question_id: UUID) -> dict[int, SourceRecord]:
    return {source.number: source for source in records(Source.objects.filter(question=question_id))}


def cited(text: str, sources: Mapping[int, SourceRecord]) -> tuple[SourceRecord, ...]:
    return tuple(sources[number] for number in citations.cited(text, sources))
