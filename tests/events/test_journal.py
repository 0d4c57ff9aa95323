import asyncio
from uuid import UUID, uuid4

import psycopg
import pytest
from django.db import connection
from django.utils import timezone

from chatapp.events import journal as journal_module
from chatapp.events import replay
from chatapp.events.journal import Journal, Writer
from chatapp.events.types import Chunk, Opening
from chatapp.models import Conversation, Message
from chatapp.models.transactions import borrow
from chatapp.runs import actions, claims, leases


@pytest.fixture
async def journal(transactional_db):
    journal = Journal()
    task = asyncio.create_task(journal.run())
    yield journal
    task.cancel()
    await asyncio.wait([task])


@pytest.fixture
def open_run(journal, owner, endpoint):
    async def open_run():
        receipt = await borrow(actions.send, owner, actions.Question(content="Go."))
        claim = await borrow(claims.take, receipt.conversation_id)
        return Writer(journal, claim.attempt, on_lost=lambda: None)

    return open_run


def say(writer, *texts, previous=None):
    run_id, opening = writer.attempt.run_id, Opening(previous, uuid4(), timezone.now())
    for text in texts:
        chunk = Chunk(
            type="message_chunk", run_id=run_id, message_id=run_id, content=text, phase="pre", opens=opening
        )
        writer.add(chunk, urgent=False)
        opening = None


async def chunks(writer):
    return [entry.event.content for entry in await borrow(replay.read, writer.attempt.conversation_id, 2)]


async def test_all_runs_share_one_commit_in_which_adjacent_chunks_are_joined(open_run, monkeypatch):
    writers = [await open_run() for _ in range(3)]
    batches, store = [], journal_module._store
    monkeypatch.setattr(journal_module, "_store", lambda batch: batches.append(batch) or store(batch))
    for writer in writers:
        say(writer, "a", "b", "c")
    await writers[0].committed()
    assert len(batches) == 1
    assert [await chunks(writer) for writer in writers] == [["abc"]] * 3
    assert await borrow(lambda: set(Message.objects.filter(role="assistant").values_list("content"))) == {
        ("",)
    }


async def test_one_run_never_fails_the_batch(open_run, owner):
    deleted, stopped, broken, sound = writers = [await open_run() for _ in range(4)]
    await borrow(Conversation.objects.filter(pk=deleted.attempt.conversation_id).delete)
    await borrow(actions.cancel, owner, stopped.attempt.run_id)
    for writer in writers:
        say(writer, "text", previous=UUID(int=0) if writer is broken else None)
    await sound.committed()
    assert [writer.lost for writer in writers] == [True, True, True, False]
    assert (await chunks(broken), await chunks(sound)) == ([], ["text"])


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one writer at a time.")
async def test_a_conversation_that_another_process_has_locked_holds_up_only_its_own_run(open_run, journal):
    held, other = await open_run(), await open_run()
    await borrow(leases.expire_all)
    with psycopg.connect(**connection.get_connection_params()) as frozen:
        locking = "SELECT 1 FROM chatapp_conversation WHERE id = %s FOR UPDATE"
        frozen.execute(locking, [held.attempt.conversation_id])
        say(held, "a")
        waiting = [asyncio.create_task(held.committed()), asyncio.create_task(journal.flushed())]
        say(other, "text")
        async with asyncio.timeout(30):
            await other.committed()
            assert await borrow(leases.keep_alive, [held.attempt, other.attempt]) == []
        assert await borrow(leases.unattended) == set()
        say(held, "b")
        assert (await chunks(held), await chunks(other)) == ([], ["text"])
        assert not any(task.done() for task in waiting)
    await asyncio.gather(*waiting)
    assert "".join(await chunks(held)) == "ab"
