"""Announcements are only a shortcut."""

import asyncio
from contextlib import aclosing
from datetime import timedelta

import pytest
from django.utils import timezone

from chatapp.events import hub, pruning, replay
from chatapp.models import Conversation, Event, Run
from chatapp.models.transactions import borrow
from tests.support.model_server import Call, Gate
from tests.support.replica import Replica


@pytest.fixture(autouse=True)
def quick_poll(monkeypatch):
    monkeypatch.setattr(hub, "POLL_SECONDS", 0.02)


@pytest.mark.parametrize(
    "garble",
    [
        lambda entries: [],
        lambda entries: entries[1:],
        lambda entries: [*entries, *entries],
        lambda e: e[::-1],
    ],
    ids=["silence", "gaps", "twice", "reversed"],
)
async def test_faulty_announcements_are_repaired_from_the_log(socket, model, monkeypatch, garble):
    announce = hub.hub.announce
    monkeypatch.setattr(hub.hub, "announce", lambda entries: announce(garble(entries)))
    model.reply("a", 0.06, "b", Call("calculate", expression="1"))
    turn = await socket.ask("Go.")
    assert [event["seq"] for event in socket.events] == list(range(1, turn["seq"] + 1))


async def test_a_delete_by_another_process_reaches_watchers(socket):
    await socket.ask("Go.")
    await borrow(Conversation.objects.all().delete)
    assert (await socket.until("conversation_deleted"))["seq"] == socket.events[-2]["seq"] + 1


async def test_large_events_come_in_bounded_pages_with_no_poll_between(transactional_db, owner):
    conversation = await borrow(Conversation.objects.create, tenant=owner.tenant, user=owner, seq=6)
    sizes = [3 * replay.PAGE_BYTES, *[replay.PAGE_BYTES // 2 + 2] * 4, 2]
    events = [
        Event(conversation=conversation, seq=seq, frame="é" * (size // 2))
        for seq, size in enumerate(sizes, 1)
    ]
    await borrow(Event.objects.bulk_create, events)
    async with asyncio.timeout(30), aclosing(hub.Hub().follow(conversation.id, 0)) as batches:
        pages = [[entry.seq for entry in await anext(batches)] for _ in range(4)]
    assert pages == [[1], [2, 3], [4, 5], [6]]


async def age_and_prune():
    await borrow(Run.objects.exclude(finished_at=None).update, finished_at=timezone.now() - timedelta(days=2))
    await borrow(pruning.prune)


async def test_a_cursor_below_the_pruned_prefix_gets_a_snapshot(api, socket):
    old = await socket.ask("Old.")
    await age_and_prune()
    new = await socket.ask("New.", old)
    await borrow(pruning.prune)
    assert await borrow(Event.objects.count) == new["seq"] - old["seq"]

    for after, first in [(0, "snapshot"), (old["seq"] - 1, "snapshot"), (old["seq"], "message_complete")]:
        async with api.socket() as late:
            await late.ok("subscribe", conversation_id=old["conversation_id"], after=after)
            assert (await late.frame())["type"] == first


async def test_pruning_spares_the_text_of_an_answer_that_is_still_streaming(api, socket, model):
    model.reply("Slow", gate := Gate(), " answer")
    receipt = await socket.send("Go.")
    await socket.until_text("Slow")
    await socket.ok("cancel", run_id=(await socket.send("Withdrawn.", receipt))["run_id"])
    await age_and_prune()
    async with api.socket() as late:
        await late.ok("subscribe", conversation_id=receipt["conversation_id"], after=0)
        await late.until("snapshot")
        gate.open()
        await late.finished(receipt)
    assert Replica({}).apply(*late.events)["messages"][1]["content"] == "Slow answer"
