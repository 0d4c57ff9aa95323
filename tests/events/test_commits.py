"""Whatever goes wrong around a commit, it is stored once, and no sound run pays for it."""

from contextlib import contextmanager
from uuid import uuid4

import psycopg
import pytest
from django.db import OperationalError

from chatapp.core import outages
from chatapp.events import commits
from chatapp.events import journal as journal_module
from chatapp.models import Conversation
from chatapp.models.inspection import SentRequest
from chatapp.models.transactions import borrow, writing
from tests.events import test_journal
from tests.events.test_journal import chunks, say

journal, open_run = test_journal.journal, test_journal.open_run


@pytest.fixture
def after_the_next_commit(monkeypatch):
    monkeypatch.setattr(outages, "_last_seen", 0.0)
    monkeypatch.setattr(outages, "RETRY_SECONDS", 0.01)

    def arrange(mishap):
        @contextmanager
        def once():
            monkeypatch.setattr(commits, "writing", writing)
            with writing():
                yield
            mishap()

        monkeypatch.setattr(commits, "writing", once)

    return arrange


def lose_the_reply():
    raise OperationalError("the connection is lost") from psycopg.OperationalError()


async def test_a_commit_without_events_whose_reply_is_lost_is_stored_once(open_run, after_the_next_commit):
    writer = await open_run()
    after_the_next_commit(lose_the_reply)
    attempt = writer.attempt
    writer.add(SentRequest(key=uuid4(), conversation_id=attempt.conversation_id, run_id=attempt.run_id))
    await writer.committed()
    assert (writer.lost, await borrow(SentRequest.objects.count)) == (False, 1)


async def test_a_commit_in_doubt_is_found_although_one_of_its_conversations_is_erased(
    open_run, after_the_next_commit
):
    erased, sound = writers = [await open_run() for _ in range(2)]
    erase = Conversation.objects.filter(pk=erased.attempt.conversation_id).delete
    after_the_next_commit(lambda: erase() and lose_the_reply())
    for writer in writers:
        say(writer, "text")
    await sound.committed()
    assert (sound.lost, await chunks(sound)) == (False, ["text"])


async def test_a_hook_that_fails_after_the_commit_has_nothing_stored_again(open_run, after_the_next_commit):
    writers = [await open_run() for _ in range(2)]
    after_the_next_commit(lambda: 1 / 0)
    for writer in writers:
        say(writer, "text")
    await writers[0].committed()
    assert [(writer.lost, await chunks(writer)) for writer in writers] == [(False, ["text"])] * 2


async def test_a_limit_of_the_database_that_one_run_exceeds_costs_the_others_nothing(open_run, monkeypatch):
    greedy, sound = writers = [await open_run() for _ in range(2)]

    def refusing(batch, store=journal_module._store):
        if greedy in batch:
            raise OperationalError("index row is too large") from psycopg.errors.ProgramLimitExceeded()
        return store(batch)

    monkeypatch.setattr(journal_module, "_store", refusing)
    for writer in writers:
        say(writer, "text")
    await sound.committed()
    assert (greedy.lost, sound.lost, await chunks(sound)) == (True, False, ["text"])
