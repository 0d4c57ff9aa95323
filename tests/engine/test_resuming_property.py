"""Any tree of agents goes on from its events alone, wherever it is cut off. The models are in-process."""

import asyncio
import json
from collections import Counter
from dataclasses import dataclass
from uuid import uuid4

from hypothesis import given, settings
from hypothesis import strategies as st

from chatapp.engine import ChatAgent, Council, Decision, RunContext, Team, tool
from chatapp.engine import events as ev
from chatapp.engine.job import Progress
from chatapp.engine.model import Call, Reply, Text
from tests.engine.hosting import QUESTION, Host, answer, of

trees = st.recursive(
    st.sampled_from(["talks", "pays", "asks_first"]),
    lambda below: st.tuples(st.sampled_from([Team, Council]), st.lists(below, min_size=1, max_size=3)),
    max_leaves=6,
)


@dataclass
class Obliging:
    """Votes when it must, and otherwise calls each tool and member once before it answers."""

    pauses: int
    name = "obliging"
    context_tokens = 100_000

    async def stream(self, request):
        for _ in range(self.pauses):
            await asyncio.sleep(0)
        if request.must_call:
            yield Call("vote", '{"agent_id": "agent1"}')
        elif not request.tools or isinstance(request.history[-1], Reply):
            yield Text("Done.")
        elif request.tools[0].name == "pay":
            yield Call("pay", json.dumps({"bill": str(uuid4())}))
        else:
            for name in request.tools[0].parameters["properties"]["agent"]["enum"]:
                yield Call("ask_agent", json.dumps({"agent": name, "task": "Go."}))


def build(tree, paid, pauses):
    @tool(needs_approval=tree == "asks_first")
    async def pay(bill: str):
        paid[bill] += 1
        await asyncio.sleep(0)

    model, name = Obliging(pauses.randrange(4)), str(uuid4())
    if isinstance(tree, str):
        return ChatAgent(model, tools=[] if tree == "talks" else [pay], name=name)
    kind, members = tree
    return kind(model, name=name, members=[build(each, paid, pauses) for each in members], max_depth=10)


class Store(Host):
    """Keeps what the server keeps. The user says yes only to a run that is parked."""

    def __init__(self):
        super().__init__()
        self.root = uuid4()
        self.log = []
        self.approved = set()

    def emit(self, job, event):
        if not self.over.done():
            super().emit(job, event)
            self.log.append((job.progress.id, job.parent and job.parent.progress.id, job.call_id, event))

    async def checkpoint(self):
        if self.over.done():
            raise asyncio.CancelledError

    def trusts(self, tool):
        return False

    def decision(self, job, call):
        future = asyncio.Future()
        if call.id in self.approved:
            future.set_result(Decision(True))
        return future

    def idle(self, job):
        self.approved |= {event.message.id for event in of(ev.ApprovalRequested, self.events)}
        self.over.cancel()

    def progress(self):
        runs = {self.root: Progress(self.root)}
        for run, parent, call, event in self.log:
            if isinstance(event, ev.Started):
                runs[run] = runs[parent].members[call] = Progress(run)
            elif isinstance(event, ev.Finished):
                del runs[parent].members[call]
            elif message := getattr(event, "message", None):
                runs[run].messages[message.id] = message
        return runs[self.root]

    async def attempt(self, agent, ticks):
        """Returns whether the run has ended. Nothing is stored after so many turns of the loop."""
        self.over = asyncio.Future()
        job = agent.job(self, [QUESTION], RunContext())
        job.progress = self.progress()
        work = asyncio.create_task(agent.run(job))
        for _ in range(ticks):
            await asyncio.sleep(0)
            if work.done() or self.over.done():
                break
        self.over.cancel()
        work.cancel()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task(), work}, return_exceptions=True)
        await asyncio.wait([work])
        if not work.cancelled():
            work.result()
        return any(run == self.root and isinstance(event, ev.Finished) for run, *_, event in self.log)


@settings(max_examples=150)
@given(trees, st.lists(st.integers(1, 25), max_size=8), st.randoms())
def test_every_call_and_run_ends_once_and_no_tool_acts_twice(tree, crashes, pauses):
    paid, store = Counter(), Store()
    agent = build(tree, paid, pauses)
    assert any(asyncio.run(store.attempt(agent, ticks)) for ticks in [*crashes, *[10_000] * 8])

    assert (answer(store.events).content, store.events[-1].error) == ("Done.", None)
    assert set(paid.values()) <= {1}
    started, ended = (of(kind, store.events) for kind in (ev.ToolStarted, ev.ToolCompleted))
    assert sorted(event.message.id for event in started) == sorted(event.message.id for event in ended)
    assert all(e.message.status == "success" or "outcome is unknown" in e.message.content for e in ended)
    ends = Counter(run for run, *_, event in store.log if isinstance(event, ev.Finished))
    assert ends == dict.fromkeys({run for run, *_ in store.log}, 1)
