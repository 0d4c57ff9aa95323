"""Agents that each follow a script of their own, in whatever order their requests arrive."""

from collections import defaultdict, deque

from chatapp import service
from chatapp.agents import members as rosters
from chatapp.models import Agent
from chatapp.models.transactions import borrow
from tests.support.model_server import Call


class Cast:
    """An agent's instructions are its name, which tells the model who is asking."""

    def __init__(self, tenant, model):
        self._tenant = tenant
        self._model = model
        self._scripts = defaultdict(deque)
        model.respond = lambda body: script.popleft() if (script := self._scripts[speaker(body)]) else ["OK."]

    async def add(self, name, *replies, members=(), **fields):
        """With `members` it is a team, unless `kind` says otherwise. Adding it again changes it."""
        self._scripts[name] += replies
        usual = {"kind": "team" if members else "single", "tools": ["calculate", "echo", "look", "pay"]}

        def store():
            values = usual | {"instructions": name} | fields
            agent, _ = Agent.objects.update_or_create(values, tenant=self._tenant, name=name)
            rosters.replace(agent, [self._tenant.agents.get(name=member) for member in members])

        await borrow(store)

    def requests(self, name):
        return [body for body in self._model.requests if speaker(body) == name]

    def heard(self, name):
        """The texts of the agent's latest request, less its instructions."""
        return [message.get("content") for message in self.requests(name)[-1]["messages"][1:]]


def speaker(body):
    return body["messages"][0]["content"].partition("\n")[0]


def ask(agent, task="Help."):
    return Call("ask_agent", agent=agent, task=task)


def vote(label, reason="Best."):
    return Call("vote", agent_id=label, reason=reason)


def calls(snapshot, name):
    return [message for message in snapshot["messages"] if message["tool_name"] == name]


def statuses(snapshot):
    return [run["status"] for run in snapshot["runs"]]


async def restart():
    await service.stop()
    service.start()
