"""Several agents on one scripted server, each with a model and a script of its own."""

import asyncio
from collections import deque
from dataclasses import replace

from chatapp.engine import ChatAgent, Council, Team
from tests.support.model_server import Call, Refuse


class Cast:
    def __init__(self, adapter, server):
        self._adapter = adapter
        self._server = server
        self._scripts = {}
        server.respond = self._respond

    def model(self, name, *replies, context_tokens=128_000):
        """A reply is a step, a list of steps, or a function of the request. The last one repeats."""
        self._scripts[name] = deque(replies or [Refuse(400)])
        return replace(self._adapter, name=name, context_tokens=context_tokens)

    def agent(self, name, *replies, **options):
        return ChatAgent(self.model(name, *replies), name=name, **options)

    def team(self, name, members, *replies, **options):
        return Team(self.model(name, *replies), name=name, members=members, **options)

    def council(self, *members, name="council", **options):
        return Council(self.model(name), name=name, members=members, **options)

    def requests(self, name):
        return [body for body in self._server.requests if body["model"] == name]

    def heard(self, name):
        """The last message of each of its requests."""
        return [body["messages"][-1]["content"] for body in self.requests(name)]

    def _respond(self, body):
        script = self._scripts[body["model"]]
        reply = script.popleft() if len(script) > 1 else script[0]
        reply = reply(body) if callable(reply) else reply
        return reply if isinstance(reply, list) else [reply]


def ask(agent, task="Go."):
    return Call("ask_agent", agent=agent, task=task)


def vote(number, reason="Best."):
    return Call("vote", agent_id=f"agent{number}", reason=reason)


def offer(content):
    return Call("new_answer", content=content)


async def happened(*events):
    """Wait for events of the server's thread."""
    for event in events:
        assert await asyncio.to_thread(event.wait, 20)
