"""What the server and its child say to each other, as one JSON object a line.

The server writes one `Job` to the child's standard input and keeps that open: the child exits when it
closes. The child writes reports to its standard output, and its log to its standard error.
"""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import TypeAdapter

from chatapp.providers.builtin.sources import Source


@dataclass(frozen=True)
class Job:
    source: Source
    api_key: str = field(repr=False)


@dataclass(frozen=True)
class Progress:
    state: Literal["downloading", "converting", "loading"]
    done_bytes: int = 0
    total_bytes: int = 0


@dataclass(frozen=True)
class Listening:
    address: str
    context_tokens: int
    supports_tools: bool


@dataclass(frozen=True)
class Failure:
    reason: str


Report = Progress | Listening | Failure

JOB = TypeAdapter(Job)
REPORT: TypeAdapter[Report] = TypeAdapter(Report)
