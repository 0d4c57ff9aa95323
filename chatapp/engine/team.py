"""A leader who may hand tasks to members."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from chatapp.core.text import shorten
from chatapp.engine import members, results
from chatapp.engine.agent import ChatAgent
from chatapp.engine.calls import Delegation, Tools
from chatapp.engine.job import Job
from chatapp.engine.messages import ASK_AGENT, ToolMessage, UserMessage
from chatapp.engine.model import ToolSpec

_DESCRIPTION = (
    "Give a task to a member of your team, and get its answer. The member sees nothing but the task. "
    "Several calls at once run in parallel. The members:"
)


@dataclass(eq=False, repr=False, kw_only=True)
class Team(ChatAgent):
    """Its own model, instructions and tools are the leader's."""

    kind = "team"
    source = "team_leader"

    name: str = "team"
    members: Sequence[ChatAgent] = ()
    max_children: int = 4
    member_time_limit: float = 300
    asking_needs_approval: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.max_children < 1:
            raise ValueError("max_children must be at least 1.")
        if len({member.name for member in self.members}) < len(self.members):
            raise ValueError("The leader asks members by name, so give each a name of its own.")

    def offer(self, job: Job) -> Tools:
        if not self.members:
            return super().offer(job)
        asking = Delegation(self._spec(), self._ask, self.max_children, self.asking_needs_approval)
        return {**super().offer(job), ASK_AGENT: asking}

    def _spec(self) -> ToolSpec:
        roster = [f"- {member.name}: {member.description}".removesuffix(": ") for member in self.members]
        properties = {
            "agent": {"type": "string", "enum": [member.name for member in self.members]},
            "task": {"type": "string", "description": "What to do, with every fact that it needs."},
        }
        parameters = {"type": "object", "properties": properties, "required": list(properties)}
        return ToolSpec(ASK_AGENT, "\n".join([_DESCRIPTION, *roster]), parameters)

    async def _ask(self, job: Job, call: ToolMessage) -> ToolMessage:
        name, task = call.arguments.get("agent"), call.arguments.get("task")
        member = next((member for member in self.members if member.name == name), None)
        if member is None:
            names = ", ".join(member.name for member in self.members)
            return results.failure(
                call, f"There is no member {shorten(repr(name), 80)}. The members: {names}."
            )
        if not (isinstance(task, str) and task.strip()):
            return results.failure(call, "Bad arguments. task: say in words what the member is to do.")
        work = partial(members.answer, member, call)
        return await members.delegate(job, call, member, [UserMessage(task)], self.member_time_limit, work)
