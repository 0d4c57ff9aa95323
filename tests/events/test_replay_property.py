"""Snapshot + later events = stored messages: for any script, chunking, interference and reconnect point."""

import asyncio
import random

import pytest

from chatapp import service
from chatapp.core import beat
from chatapp.events import hub, replay
from tests.support.model_server import Call, Drop, Finish, Refuse, Think
from tests.support.replica import Replica

TEXT = "Ünï 😀 `code`\n\n- a\n- b \u2028 <b>&amp;</b> \0 "
CALLS = [
    Call("calculate", expression="6*7"),
    Call("calculate", expression="1/0"),
    Call("calculate", '{"cut'),
    Call("echo", value_json='""'),
    Call("nonesuch"),
]


def pieces(rng, wrap):
    text = TEXT[rng.randrange(len(TEXT)) :] * rng.randint(0, 3)
    while text:
        size = rng.choice([1, 2, 5, 40])
        yield wrap(text[:size])
        text = text[size:]
        if rng.random() < 0.3:
            yield 0.002


def response(rng):
    if rng.random() < 0.1:
        return [Refuse(rng.choice([503, 401]))]
    ending = rng.choice(
        [[], [], [Drop()], [Finish("length")], *[rng.choices(CALLS, k=rng.randint(1, 3))] * 4]
    )
    return [*(pieces(rng, Think) if rng.random() < 0.3 else ()), *pieces(rng, str), *ending]


async def interfere(rng, api, socket, receipts):
    path = f"conversations/{receipts[0]['conversation_id']}"
    match rng.choice(["send", "send", "cancel", "retry", "rename", "clear", "restart"]):
        case "send":
            receipts.append(await socket.send("More.", receipts[0]))
        case "cancel":
            await socket.ok("cancel", run_id=rng.choice(receipts[-2:])["run_id"])
        case "retry":
            reply = await socket.request("retry", run_id=receipts[-1]["run_id"])
            receipts += [reply] if reply["type"] == "ok" else []
        case "rename":
            await api.acall("PATCH", path, {"title": str(rng.random())})
        case "clear":
            await api.acall("POST", f"{path}/clear")
        case "restart":
            await service.stop()
            service.start()


async def follow(api, replica, until_seq):
    """Reconnect at the replica's cursor, and read as far as `until_seq`."""
    async with api.socket() as socket:
        await socket.ok("subscribe", conversation_id=replica.state["id"], after=replica.state["seq"])
        while replica.state["seq"] < until_seq:
            replica.apply(await socket.frame())


@pytest.mark.parametrize("seed", range(25))
async def test_every_snapshot_and_its_later_events_give_every_later_snapshot(
    api, socket, model, monkeypatch, seed
):
    rng = random.Random(seed)
    monkeypatch.setattr(beat, "SECONDS", rng.choice([0.001, 0.01]))
    monkeypatch.setattr(replay, "PAGE", rng.choice([2, 200]))
    monkeypatch.setattr(hub, "_INBOX_CHARS", rng.choice([1, 100_000]))
    for _ in range(30):
        model.reply(*response(rng))
    created = (await api.acall("POST", "conversations")).json()
    receipts = [await socket.send("Go.", conversation_id=created["id"])]

    snapshots = [created]
    for _ in range(8):
        await asyncio.sleep(rng.random() / 100)  # Only to land somewhere in the stream.
        snapshots.append((await api.acall("GET", f"conversations/{created['id']}")).json())
        await interfere(rng, api, socket, receipts)
    await socket.ask("Last.", receipts[0])
    final = await api.snapshot(receipts[0])

    assert Replica(created).apply(*socket.events) == final
    assert sum(event["type"] == "run_finished" for event in socket.events) == len(receipts) + 1
    assert {message["status"] for message in final["messages"]}.isdisjoint({"queued", "streaming"})
    for earlier, later in zip(snapshots, [*snapshots[1:], final], strict=True):
        replica = Replica(earlier)
        await follow(api, replica, rng.randint(earlier["seq"], later["seq"]))
        await follow(api, replica, later["seq"])
        assert replica.state == later
