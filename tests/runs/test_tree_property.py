"""For any tree of agents, interleaving and crash point: all that starts ends once, and nothing acts twice.

TREE_SEEDS=500 tries more of them.
"""

import asyncio
import os
import random
from collections import Counter
from datetime import timedelta
from itertools import count

import pytest
from django.db import OperationalError

from chatapp.core import beat, jsontext
from chatapp.engine import requests, tool
from chatapp.events import journal
from chatapp.models import Message
from chatapp.models.transactions import borrow
from chatapp.runs import claims, leases
from chatapp.tools import registry
from tests.runs.cast import ask, calls, restart, speaker, vote
from tests.support.model_server import Call, Drop, Refuse, Think
from tests.support.replica import Replica

MOVES = ["restart", "look", "send", "steer"] * 3 + ["stop"]
VERDICTS = [{"approved": True}] * 5 + [{"approved": False}, {"approved": True, "always": True}]

acts = Counter()


@tool()
async def spend(ticket: int):
    """Must never run twice."""
    acts[ticket] += 1
    await asyncio.sleep(ticket % 3 / 200)


@tool(repeatable=True)
async def peek(ticket: int):
    """May run again, but only if its result was never stored."""
    ended = Message.objects.filter(tool_arguments=jsontext.dump({"ticket": ticket}), tool_status="success")
    acts[ticket] = 1 + await borrow(ended.count)


@pytest.fixture(autouse=True)
def own_tools(endpoint, settings, monkeypatch):
    settings.TOOL_MODULES = [__name__]
    registry.available.cache_clear()
    acts.clear()
    monkeypatch.setattr(beat, "SECONDS", 0.002)
    monkeypatch.setattr(requests, "RETRY_DELAYS", (0.001,))
    monkeypatch.setattr(leases, "LEASE", timedelta(seconds=0.05))
    monkeypatch.setattr(claims, "MOST_CRASHES", 4)


async def grow(rng, cast):
    """Five agents, each with members from those before it, and now and then itself. Returns the last."""
    names = []
    for name in "abcde":
        kind = rng.choice(["team", "team", "council"]) if len(names) > 1 else "single"
        members = [names[-1], rng.choice(names[:-1])] if kind != "single" else []
        fields = {
            "kind": kind,
            "tools": ["spend", "peek"],
            "needs_approval": [each for each in ("spend", "peek", "ask_agent") if rng.random() < 0.3],
            "max_rounds": rng.choice([1, 1, 2]),
            "max_children": rng.randint(1, 2),
            "max_depth": rng.randint(2, 3),
        }
        await cast.add(name, members=members, **fields)
        if members and rng.random() < 0.1:
            await cast.add(name, members=[*members, name], **fields)
        names.append(name)
    return names[-1]


def improviser(seed):
    """Each agent draws from its own sequence, so the order of their requests changes little."""
    tickets, dice = count(), {}

    def respond(body):
        rng = dice.setdefault(speaker(body), random.Random(f"{seed} {speaker(body)}"))
        offered = {each["function"]["name"]: each["function"]["parameters"] for each in body.get("tools", ())}
        words = [*[Think("Hm\0")] * rng.randint(0, 1), "Ünï ", rng.random() / 200, f"😀\0{next(tickets)}"]
        if rng.random() < 0.06:
            return rng.choice([[Refuse(401)], [Refuse(503)], [*words, Drop()], []])
        if not offered or rng.random() < 0.1:
            return words
        if "vote" in offered:
            label = rng.choice(offered["vote"]["properties"]["agent_id"]["enum"])
            return [vote(label, "\0") if rng.random() < 0.85 else Call("new_answer", content=words[-1])]
        wanted = [Call(name, ticket=next(tickets)) for name in rng.choices(["spend", "peek"], k=2)]
        if "ask_agent" in offered:
            wanted[1:] = map(ask, rng.choices(offered["ask_agent"]["properties"]["agent"]["enum"], k=2))
        return [*words[: rng.choice([0, 4])], *wanted[rng.randint(0, 1) :]]

    return respond


def crash_at(monkeypatch, commits, rng):
    """The process loses its database at these commits: just before one is stored, or just after."""
    store, numbers = journal._store, count()
    stored_first = {number: rng.random() < 0.5 for number in commits}

    def store_or_crash(batch):
        if (number := next(numbers)) not in stored_first:
            return store(batch)
        if stored_first[number]:
            store(batch)
        raise OperationalError("crash")

    monkeypatch.setattr(journal, "_store", store_or_crash)


async def play(rng, api, socket, first):
    """Act as a user and as the server's operator, until each run has ended. Returns the snapshots taken."""
    unfinished, undecided, snapshots = {first["run_id"]}, [], []
    moves = {rng.randrange(120): move for move in rng.choices(MOVES, k=5)}
    position = 0
    while unfinished:
        while len(socket.events) <= position:
            await socket.frame()
        match event := socket.events[position]:
            case {"type": "run_finished", "run_id": run_id}:
                unfinished.discard(run_id)
            case {"type": "approval_requested", "tool_execution_id": call}:
                undecided.append(call)
            case {"type": "approval_resolved", "tool_execution_id": call} if call in undecided:
                undecided.remove(call)
        if undecided and (event["type"] == "run_waiting" or rng.random() < 0.1):
            call = undecided.pop(rng.randrange(len(undecided)))
            await socket.ok("approve", tool_execution_id=call, **rng.choice(VERDICTS))
        match move := moves.get(position):
            case "restart":
                await restart()
            case "look":
                snapshots.append((await api.acall("GET", f"conversations/{first['conversation_id']}")).json())
            case "send" | "steer":
                follow_up = await socket.send("More.", first, agent="a", steer=move == "steer")
                unfinished.add(follow_up["run_id"])
            case "stop":
                await socket.ok("cancel", run_id=first["run_id"])
        position += 1
    return snapshots


@pytest.mark.parametrize("seed", range(int(os.environ.get("TREE_SEEDS", 10))))
async def test_all_that_starts_ends_once_and_the_log_equals_the_tables(
    quick_patrol, api, socket, model, cast, monkeypatch, seed
):
    rng = random.Random(seed)
    agent = await grow(rng, cast)
    model.respond = improviser(seed)
    crash_at(monkeypatch, rng.sample(range(60), rng.randint(1, 4)), rng)
    receipt = await socket.send("Go.", agent=agent)
    snapshots = await play(rng, api, socket, receipt)
    final, events = await api.snapshot(receipt), socket.events

    def tally(kind, field):
        return Counter(event[field] for event in events if event["type"] == kind)

    def once(items):
        return Counter({item["id"]: 1 for item in items})

    assert tally("run_finished", "run_id") == once(final["runs"]) >= tally("run_started", "run_id")
    stored_calls = once(message for message in final["messages"] if message["role"] == "tool")
    assert tally("tool_started", "message_id") == tally("tool_completed", "message_id") == stored_calls
    assert tally("approval_requested", "tool_execution_id") == tally("approval_resolved", "tool_execution_id")
    assert {message["status"] for message in final["messages"]}.isdisjoint({"queued", "streaming"})
    assert "internal" not in [run["error"]["code"] for run in final["runs"] if run["error"]]
    for snapshot in snapshots:
        assert Replica(snapshot).apply(*events[snapshot["seq"] :]) == final

    refused = {
        e["tool_execution_id"] for e in events if e["type"] == "approval_resolved" and not e["approved"]
    }
    for call in calls(final, "spend") + calls(final, "peek"):
        times = acts.pop(call["tool_arguments"]["ticket"], 0)
        assert (call["tool_status"] == "success") <= times <= (call["id"] not in refused)
    assert not acts, "a tool acted, though its call was never stored"

    for run in final["runs"]:
        children = [child for child in final["runs"] if child["parent_run_id"] == run["id"]]
        assert all(child["finished_seq"] < run["finished_seq"] for child in children)
        for tokens in ("input_tokens", "output_tokens"):
            assert run["usage"][tokens] >= sum(child["usage"][tokens] for child in children)
