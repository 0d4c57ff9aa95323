import asyncio
from dataclasses import replace
from importlib import import_module

from django.db import connection

from chatapp.conversations.search import hits, index, indexing
from chatapp.models import Conversation, Message
from chatapp.models.transactions import borrow
from chatapp.workers import periodic
from tests.finding.test_search import found


def stored():
    table = "chatapp_entry_terms" if connection.vendor == "sqlite" else "chatapp_entry"
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT terms FROM {table}")
        return str(cursor.fetchall())


def test_changed_and_deleted_text_leaves_the_index_at_once(owner, chat):
    conversation = chat("otter", title="badger")
    assert indexing.catch_up()
    assert "otter" in stored()
    Message.objects.update(content="heron")
    Conversation.objects.update(title="stoat")
    assert "otter" not in stored()
    assert "badger" not in stored()
    assert found(owner, "heron") + found(owner, "stoat") == ["[heron]", "[stoat]"]
    conversation.delete()
    assert stored() == "[]"


def test_sqlite_keeps_no_trace_of_it_after_compacting(transactional_db, chat):
    conversation = chat("otter")
    indexing.catch_up()
    conversation.delete()
    index.compact()
    table = "SELECT block FROM chatapp_entry_terms_data" if connection.vendor == "sqlite" else None
    with connection.cursor() as cursor:
        cursor.execute(table or "SELECT terms FROM chatapp_entry")
        assert "otter" not in str(cursor.fetchall())


def test_text_that_changes_while_it_is_indexed_is_not_stored(owner, chat, monkeypatch):
    chat("otter")
    fill = index.fill

    def overtaken(entries):
        Message.objects.update(content="heron")
        fill(entries)

    monkeypatch.setattr(index, "fill", overtaken)
    assert not indexing.catch_up()
    assert "otter" not in stored()
    assert found(owner, "heron") == ["[heron]"]


def test_tools_members_and_thinking_are_left_out(owner, chat):
    conversation = chat()
    call = conversation.messages.create(seq=1, role="tool", content="otter")
    conversation.messages.create(seq=2, role="assistant", content="otter", parent_message=call)
    conversation.messages.create(seq=3, role="assistant", status="streaming", thinking="otter")
    assert index.waiting(owner, 10) == []


def test_a_search_indexes_a_bounded_part_of_its_users_backlog_and_says_so(owner, teammate, chat, monkeypatch):
    monkeypatch.setattr(indexing, "BATCH", 2)
    monkeypatch.setattr(hits, "CATCH_UP_SECONDS", 0)
    chat("otter 1", "otter 2", "otter 3")
    chat("otter", user=teammate)
    first, second = hits.find(owner, "otter"), hits.find(owner, "otter")
    assert [(len(page.items), page.indexing) for page in (first, second)] == [(2, True), (3, False)]
    assert len(index.waiting(teammate, 10)) == 1


def test_a_message_with_more_words_than_an_entry_holds_is_found_by_its_first(owner, chat):
    chat(" ".join(f"w{number}" for number in range(135_000)))
    assert "[w60000]" in found(owner, "w60000")[0]  # How many fit depends on the length of the user's id.


def test_the_migration_takes_in_what_is_there(transactional_db, owner, chat):
    migration = import_module("chatapp.migrations.0003_message_index")
    with connection.schema_editor() as editor:
        migration.drop(None, editor)
        chat("otter", title="Otters")
        if connection.vendor == "postgresql":
            connection.check_constraints()  # It adds no trigger to a table with checks pending.
        migration.make(None, editor)
    assert found(owner, "otter") == ["[Otters]", "[otter]"]


async def test_the_server_indexes_unasked(transactional_db, owner, chat, monkeypatch):
    often = [replace(job, seconds=0.01) for job in periodic.jobs() if job.name == "index"]
    monkeypatch.setattr(periodic, "jobs", lambda: often)
    await borrow(chat, "otter")
    job = asyncio.create_task(periodic.run())
    async with asyncio.timeout(20):
        while "otter" not in await borrow(stored):
            assert not (await asyncio.wait([job], timeout=0.01))[0]
    job.cancel()
