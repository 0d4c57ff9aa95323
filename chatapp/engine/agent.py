"""A single agent. Teams and councils are its subclasses, and have the same interface."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, ClassVar

from chatapp.engine import loop, schemas, shielding, topic
from chatapp.engine.calls import Tools
from chatapp.engine.chat import Chat
from chatapp.engine.clock import Clock
from chatapp.engine.context import RunContext
from chatapp.engine.events import Finished
from chatapp.engine.grounding import Retriever, ground
from chatapp.engine.job import Host, Job
from chatapp.engine.messages import Message, Source
from chatapp.engine.model import Model, ModelError, Parameters
from chatapp.engine.tool import Tool, check_tools
from chatapp.engine.topic import Topic
from chatapp.engine.voice import Voice


@dataclass(eq=False, repr=False)
class ChatAgent(Chat):
    kind: ClassVar[str] = "single"
    source: ClassVar[Source] = "agent"

    model: Model
    instructions: str = ""
    tools: Sequence[Tool] = ()
    _: KW_ONLY
    name: str = "assistant"
    description: str = ""
    """Tells a team's leader what this member is good for."""
    parameters: Parameters = field(default_factory=Parameters)
    fallback: Model | None = None
    output_schema: Mapping[str, Any] | None = None
    retriever: Retriever | None = None
    """Finds passages for each question, which the model is given with it."""
    documents_only: bool = False
    """Whether it deflects a question for which the retriever finds nothing."""
    topic: Topic | None = None
    """What its questions must be about."""
    max_rounds: int = 8
    time_limit: float = 1800
    max_depth: int = 3

    def __post_init__(self) -> None:
        check_tools(self.tools)
        if self.output_schema is not None:  # Or the model would be told to mend what is not its fault.
            schemas.check(self.output_schema)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"

    @property
    def voice(self) -> Voice:
        return Voice(self.model, self.instructions, self.parameters, self.fallback)

    def job(self, host: Host, earlier: Sequence[Message], context: RunContext) -> Job:
        return Job(
            host=host,
            context=replace(context, agent=self.name, model=self.model.name),
            agent=self,
            source=self.source,
            clock=Clock(self.time_limit),
            depth_left=self.max_depth,
            earlier=list(earlier),
        )

    async def run(self, job: Job) -> None:
        """Answer the job's question, going on from its progress."""
        try:
            await shielding.history(job)
            await self.work(job)
        except ModelError as error:
            job.emit(Finished(error, job.progress.usage))
        else:
            job.emit(Finished(None, job.progress.usage))

    async def work(self, job: Job) -> None:
        await self.ground(job)
        tools = {} if job.no_tools else self.offer(job)
        await loop.answer(job, self.voice, tools, self.max_rounds, self.schema_for(job))

    def schema_for(self, job: Job) -> Mapping[str, Any] | None:
        return self.output_schema if job.wishes.schema is None else job.wishes.schema

    async def ground(self, job: Job) -> None:
        """What comes before the first request. It may give the job its answer."""
        if self.topic and not job.own:
            await topic.check(job, self.topic)
        if self.retriever and not job.answer:
            await ground(job, self.retriever, self.model.context_tokens, documents_only=self.documents_only)

    def offer(self, job: Job) -> Tools:
        return {tool.name: tool for tool in (*self.tools, *job.more_tools)}
