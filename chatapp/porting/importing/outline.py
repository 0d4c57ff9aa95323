"""What the other products' conversations have in common: a tree of nodes, each saying some things."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from chatapp.core import jsontext
from chatapp.core.errors import Invalid
from chatapp.porting.record import EARLIEST, LATEST


class Foreign(BaseModel):
    """A part of another product's file. What is null there is as good as absent."""

    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        return {k: v for k, v in given.items() if v is not None} if isinstance(given, dict) else given


def _or_unknown(given: object, validate: ValidatorFunctionWrapHandler) -> object:
    try:
        return validate(given)
    except ValidationError:
        return None


def _plausible(time: datetime | None) -> datetime | None:
    time = time.replace(tzinfo=UTC) if time and not time.tzinfo else time
    return time.astimezone(UTC) if time and EARLIEST < time < LATEST else None


Moment = Annotated[datetime | None, WrapValidator(_or_unknown), AfterValidator(_plausible)]
"""ISO 8601, or seconds or milliseconds since 1970."""


@dataclass
class Text:
    text: str


@dataclass
class Thinking:
    text: str


@dataclass
class Call:
    name: str
    arguments: dict[str, Any]
    result: str = ""
    failed: bool = False


Step = Text | Thinking | Call


@dataclass
class Node:
    """One without a role is left out, and its children take its place."""

    key: str
    parent: str | None
    role: Literal["user", "assistant"] | None = None
    time: datetime | None = None
    steps: list[Step] = field(default_factory=list)
    model: str = ""
    status: Literal["complete", "cancelled", "failed"] = "complete"
    texts: list[tuple[str, str]] = field(default_factory=list)
    """Attached, by name."""
    lost_parts: bool = False


@dataclass
class Outline:
    product: str
    key: str
    title: str
    created_at: datetime | None
    updated_at: datetime | None
    nodes: list[Node]
    current: str | None
    archived: bool = False
    instructions: str = ""
    pinned: bool = False


def arguments(given: object) -> dict[str, Any]:
    """A call's, which come as an object, as its JSON, or as code."""
    if not given:
        return {}
    text = given if isinstance(given, str) else jsontext.dump(given)
    with suppress(Invalid):
        return jsontext.parse_object(text)
    return {"input": text}


def words(given: object) -> str:
    """Of a result, which is a text, a list of parts, or any JSON."""
    match given:
        case None:
            return ""
        case str(text) | {"text": str(text)}:
            return text
        case list():
            return "\n\n".join(filter(None, map(words, given)))
    return jsontext.dump(given)
