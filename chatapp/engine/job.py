"""One agent's work on one question, and what that work needs from the outside."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol
from uuid import UUID, uuid4

from chatapp.engine import events, wishes
from chatapp.engine.citations import Passage, Retrieved
from chatapp.engine.clock import Clock
from chatapp.engine.context import RunContext
from chatapp.engine.messages import (
    Answered,
    AssistantMessage,
    Decision,
    Message,
    Source,
    Summary,
    ToolMessage,
    UserMessage,
)
from chatapp.engine.model import Model, ModelError, Output, Purpose, Request, Usage
from chatapp.engine.redaction import Rule
from chatapp.engine.tool import Tool
from chatapp.engine.wishes import Wishes


class Host(Protocol):
    """Whoever runs an agent: the server, which stores all that it is told, or `ChatAgent.chat`."""

    def emit(self, job: "Job", event: events.Event) -> None:
        """What is emitted with no `await` in between must be kept together or lost together."""

    def stream(
        self, job: "Job", model: Model, request: Request, purpose: Purpose
    ) -> AsyncGenerator[Output, None]:
        """Make a model call. Here a host counts it, or refuses it with a `ModelError`."""

    async def checkpoint(self) -> None:
        """A tool is about to act. Return once all that was emitted is safe."""

    def trusts(self, tool: str) -> bool:
        """Whether the user has approved all calls of this tool."""

    def decision(self, job: "Job", call: ToolMessage) -> asyncio.Future[Decision | Answered]: ...

    def idle(self, job: "Job") -> None:
        """Nothing can go on without a decision. The work may be cancelled, and resumed from its events."""

    async def interjections(self) -> Sequence[UserMessage]:
        """What the user has asked to add since the last step."""


@dataclass
class Progress:
    """All that a run has done. Its next step is a function of this, so it can go on in any process."""

    id: UUID = field(default_factory=uuid4)
    messages: dict[UUID, Message] = field(default_factory=dict)
    usage: Usage = field(default_factory=Usage)
    members: dict[UUID, "Progress"] = field(default_factory=dict)
    """The unfinished runs of members, by the call that asked, until they are resumed."""


@dataclass(eq=False, kw_only=True)
class Job:
    host: Host
    context: RunContext
    agent: object
    """Only its identity counts, to find a cycle."""
    source: Source
    clock: Clock
    depth_left: int
    earlier: list[Message]
    """The conversation, up to the question."""
    summary: Summary = field(default_factory=Summary)
    progress: Progress = field(default_factory=Progress)
    no_tools: bool = False
    more_tools: Sequence[Tool] = ()
    """For this question only."""
    wishes: Wishes = wishes.NONE
    redaction: Sequence[Rule] = ()
    parent: "Job | None" = None
    call_id: UUID | None = None
    retrieved: Retrieved = field(default_factory=Retrieved)
    passages: str = ""
    """Precedes the question."""
    guidance: str = ""
    """Follows the agent's instructions."""
    brief: str = ""
    """Follows the question."""

    fell_back: bool = False
    left_out: bool = False
    """Whether turns that could not be summarised are missing from `earlier`."""
    room: int | None = None
    """Tokens of history, once the model's context has proved smaller than stated."""
    members: dict[UUID, "Job"] = field(default_factory=dict)
    """Those at work, by the call that asked."""
    descendants: int = 0
    blocked: Callable[[], bool] | None = None
    """Set while it waits for its calls: whether they all wait for the user."""

    @property
    def own(self) -> list[Message]:
        return list(self.progress.messages.values())

    @property
    def calls(self) -> list[ToolMessage]:
        return [message for message in self.own if isinstance(message, ToolMessage)]

    @property
    def answer(self) -> AssistantMessage | None:
        match self.own:
            case [*_, AssistantMessage(status="complete", phase="complete" | "post") as answer]:
                return answer
        return None

    @property
    def seconds_left(self) -> float:
        return min(job.clock.left for job in self.lineage())

    def lineage(self) -> Iterator["Job"]:
        """Itself, and then each that it works for."""
        job: Job | None = self
        while job:
            yield job
            job = job.parent

    def check_time(self) -> float:
        """The seconds that are left, if any are."""
        clock = min((job.clock for job in self.lineage()), key=lambda clock: clock.left)
        if (left := clock.left) <= 0:
            raise ModelError(f"The run reached its time limit of {clock.seconds:g} seconds.", "timeout")
        return left

    def emit(self, event: events.Event) -> None:
        match event:
            case (
                events.MessageCompleted(message)
                | events.ToolStarted(message)
                | events.ApprovalRequested(message)
                | events.ResultRequested(message)
                | events.ToolRunning(message)
                | events.ToolCompleted(message)
            ):
                self.progress.messages[message.id] = message
            case events.Spent(usage):
                for job in self.lineage():
                    job.progress.usage += usage
        self.host.emit(self, event)

    def retrieve(self, passages: Sequence[Passage]) -> list[Passage]:
        """Number these, so that they can be cited."""
        numbered, new = self.retrieved.add(passages)
        if new:
            self.emit(events.PassagesRetrieved(new))
        return numbered

    def set_waiting(self, blocked: Callable[[], bool] | None) -> None:
        """Stop the clock of each run that now waits for the user alone, and start the others'."""
        self.blocked = blocked
        for job in self.lineage():
            job.clock.hold(paused := job.is_blocked())
            if paused and job.parent is None:
                self.host.idle(job)

    def is_blocked(self) -> bool:
        return self.blocked is not None and self.blocked()

    async def listen(self) -> None:
        """Between steps, take in what the user has added."""
        if self.parent is None:
            for message in await self.host.interjections():
                self.progress.messages[message.id] = message
