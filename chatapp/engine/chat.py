"""The library's interface: an agent that keeps its own history in memory."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, cast

from chatapp.core import jsontext
from chatapp.core.text import clean
from chatapp.engine.context import RunContext
from chatapp.engine.events import Event, Finished, FromMember, MessageCompleted
from chatapp.engine.history import with_result
from chatapp.engine.job import Job
from chatapp.engine.messages import (
    Answered,
    AssistantMessage,
    Decision,
    Message,
    Summary,
    ToolMessage,
    UserMessage,
)
from chatapp.engine.model import Model, Output, Purpose, Request, Usage
from chatapp.engine.tool import Tool, check_tools

if TYPE_CHECKING:
    from chatapp.engine.agent import ChatAgent

Approver = Callable[[ToolMessage], Awaitable[bool | Decision]]
Given = str | Message | Mapping[str, str]


@dataclass(frozen=True)
class Status:
    name: str
    kind: str
    model: str
    running: bool
    messages: int
    usage: Usage


@dataclass
class _Memory:
    messages: list[Message] = field(default_factory=list)
    summary: Summary = field(default_factory=Summary)
    usage: Usage = field(default_factory=Usage)
    passage_numbers: dict[str, int] = field(default_factory=dict)
    running: bool = False


@dataclass(eq=False, repr=False, kw_only=True)
class Chat:
    approver: Approver | None = None
    """Decides the calls that need approval, its members' too. Without one they are denied."""
    context: RunContext = field(default_factory=RunContext)
    _memory: _Memory = field(default_factory=_Memory, init=False)

    @property
    def history(self) -> list[Message]:
        return list(self._memory.messages)

    @property
    def status(self) -> Status:
        agent, memory = cast("ChatAgent", self), self._memory
        return Status(
            agent.name, agent.kind, agent.model.name, memory.running, len(memory.messages), memory.usage
        )

    def reset(self) -> None:
        """Forget the history and the usage. The model, instructions and tools stay."""
        self._memory = _Memory()

    async def chat(
        self,
        messages: Given | Sequence[Given],
        tools: Sequence[Tool] | None = None,
        reset_chat: bool = False,
        clear_history: bool = False,
    ) -> AsyncGenerator[Event | FromMember, None]:
        """Add `messages` to the history and answer the last. `tools` are offered for this answer only.

        `clear_history` first forgets the history; `reset_chat` also the usage. Closing the stream stops
        the work.
        """
        agent = cast("ChatAgent", self)
        if self._memory.running:
            raise RuntimeError(f"{agent.name} is still answering. Finish or close that stream first.")
        added, instructions = _read(messages)
        check_tools(tools or ())
        if instructions is not None:
            agent.instructions = instructions
        if reset_chat or clear_history:
            self._memory = _Memory(usage=Usage() if reset_chat else self._memory.usage)
        memory = self._memory
        memory.messages += added
        host = _Host(self.approver)
        job = agent.job(host, _unsummarised(memory), self.context)
        job.summary, job.more_tools, memory.running = memory.summary, tools or (), True
        job.retrieved.numbers = memory.passage_numbers
        work = asyncio.create_task(agent.run(job))
        work.add_done_callback(lambda _: host.events.put_nowait(None))
        try:
            while not isinstance(event := await host.next(), Finished | None):
                yield event
        finally:
            work.cancel()
            memory.messages += [with_result(m) if isinstance(m, ToolMessage) else m for m in job.own]
            memory.summary, memory.running = job.summary, False
            memory.usage += job.progress.usage
        if event is None:
            work.result()
        else:
            yield event

    async def chat_simple(self, text: str) -> str:
        """The answer's text, which is JSON if there is an output schema. A failure raises `ModelError`."""
        answer, structured = "", cast("ChatAgent", self).output_schema is not None
        async with aclosing(self.chat(text)) as events:
            async for event in events:
                match event:
                    case MessageCompleted(AssistantMessage(phase="complete" | "post") as message):
                        answer = jsontext.dump(message.output) if structured else message.content
                    case Finished(error) if error:
                        raise error
        return answer


class _Host:
    def __init__(self, approver: Approver | None) -> None:
        self.events: asyncio.Queue[Event | FromMember | None] = asyncio.Queue()
        self._approver = approver
        self._unread = False

    async def next(self) -> Event | FromMember | None:
        if self._unread:  # The reader is back for more, so it has dealt with the last.
            self.events.task_done()
        self._unread = True
        return await self.events.get()

    def emit(self, job: Job, event: Event) -> None:
        nested = job.call_id and FromMember(event, job.context.agent, job.call_id, job.context.depth)
        self.events.put_nowait(nested or event)

    def stream(
        self, job: Job, model: Model, request: Request, purpose: Purpose
    ) -> AsyncGenerator[Output, None]:
        return model.stream(request)

    async def checkpoint(self) -> None:
        """A reader that stops at a call's announcement stops the call."""
        await self.events.join()

    def trusts(self, tool: str) -> bool:
        return False

    def decision(self, job: Job, call: ToolMessage) -> asyncio.Future[Decision | Answered]:
        return asyncio.create_task(self._decide(call))

    def idle(self, job: Job) -> None:
        """The approver will answer in this very process, so the work stays."""

    async def interjections(self) -> Sequence[UserMessage]:
        return ()

    async def _decide(self, call: ToolMessage) -> Decision:
        if self._approver is None:
            return Decision(False, "Nobody is here to approve it.")
        decision = await self._approver(call)
        return decision if isinstance(decision, Decision) else Decision(bool(decision))


def _unsummarised(memory: _Memory) -> list[Message]:
    ids = [message.id for message in memory.messages]
    covered = memory.summary.after_message_id
    return memory.messages[ids.index(covered) + 1 if covered else 0 :]


def _read(given: Given | Sequence[Given]) -> tuple[list[Message], str | None]:
    """The messages, and the instructions if one of them has the role `system`."""
    messages: list[Message] = []
    instructions = None
    for item in [given] if isinstance(given, str) or not isinstance(given, Sequence) else given:
        match item:
            case str(text) | {"role": "user", "content": str(text)}:
                messages.append(UserMessage(clean(text)))
            case {"role": "assistant", "content": str(text)}:
                messages.append(AssistantMessage(clean(text)))
            case {"role": "system", "content": str(text)}:
                instructions = text
            case UserMessage() | AssistantMessage():
                messages.append(replace(item, content=clean(item.content)))
            case ToolMessage():
                messages.append(item)
            case _:
                raise ValueError("A message is a string, a Message, or a dict with a role and a content.")
    if not (messages and isinstance(messages[-1], UserMessage)):
        raise ValueError("The last message must be the user's.")
    return messages, instructions
