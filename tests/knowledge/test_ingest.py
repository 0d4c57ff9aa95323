"""The queue and the reading, in this process."""

from datetime import timedelta

import pytest
from django.db import OperationalError

from chatapp.core.errors import Invalid
from chatapp.extraction.chunks import Piece
from chatapp.knowledge import collections, documents, excerpts
from chatapp.knowledge.excerpts import Place
from chatapp.knowledge.ingest import leftovers, queue, reading
from chatapp.models import Chunk, Document, Leftover
from tests.admin.pages import ask
from tests.support.documents import add, drain, files_in, stock, text_of

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("uploads")]


@pytest.fixture
def handbook(owner, monkeypatch):
    """A few chunks take several transactions."""
    monkeypatch.setattr(reading, "INSERTED_AT_ONCE", 2)
    monkeypatch.setattr(leftovers, "CHUNKS_AT_ONCE", 3)
    return collections.shared(owner.tenant_id, "handbook")


class Lines:
    """A reader that makes a piece of each line, and calls `meanwhile` before the last."""

    def __init__(self, meanwhile=lambda: None):
        self.meanwhile = meanwhile

    def pieces(self, path, name):
        lines = path.read_text().splitlines(keepends=True)
        for number, line in enumerate(lines, 1):
            if number == len(lines):
                self.meanwhile()
            yield Piece(line, "", None, number, number)


def read_next(meanwhile=lambda: None):
    reading.read(document := queue.claim("test"), Lines(meanwhile))
    return Document.objects.filter(pk=document.pk).first()


def raising(error):
    def fail():
        raise error

    return fail


def test_old_text_serves_until_the_new_is_whole(handbook):
    document = stock(handbook, {"a.txt": "old\n"})["a.txt"]
    add(handbook, "a.txt", "new\n" * 9)
    seen = []
    document = read_next(lambda: seen.append((text_of(document), Chunk.objects.count() > 1)))
    assert seen == [("old\n", True)]
    assert (text_of(document), document.lines) == ("new\n" * 9, 9)
    drain()
    assert (Chunk.objects.count(), Leftover.objects.count()) == (9, 0)


@pytest.mark.parametrize(
    ("error", "cause"), [(Invalid("It is encrypted."), "It is encrypted."), (KeyError(), "went wrong")]
)
def test_old_text_serves_on_when_reading_fails(handbook, error, cause):
    stock(handbook, {"a.txt": "old\n"})
    add(handbook, "a.txt", "new\n" * 9)
    document = read_next(raising(error))
    drain()
    assert (document.state, text_of(document), Chunk.objects.count()) == ("failed", "old\n", 1)
    assert cause in document.error
    assert add(handbook, "a.txt", "new\n" * 9).state == "waiting"


def test_a_fault_of_the_database_is_not_the_files(handbook):
    add(handbook, "a.txt", "text\n")
    with pytest.raises(OperationalError):
        read_next(raising(OperationalError()))
    assert Document.objects.get().state == "reading"


def test_a_long_text_is_swapped_in_steps_that_never_mix_old_and_new(handbook, monkeypatch):
    monkeypatch.setattr(reading, "SWAPPED_AT_ONCE", 3)
    old, new = ("".join(f"{word} {n}\n" for n in range(count)) for word, count in [("old", 11), ("new", 9)])
    add(handbook, "a.txt", old)
    document = read_next()
    add(handbook, "a.txt", new)
    seen, paced = [], reading.paced
    monkeypatch.setattr(reading, "paced", lambda: seen.append(text_of(document)) or paced())
    read_next()
    assert len(set(seen)) > 3
    assert all(text and (old.startswith(text) or new.startswith(text)) for text in seen)
    assert text_of(document) == new


def test_a_file_that_is_replaced_in_mid_read_ends_with_the_newer_text(handbook):
    add(handbook, "a.txt", "first\n" * 9)
    document = read_next(lambda: add(handbook, "a.txt", "second\n"))
    assert (document.state, text_of(document)) == ("waiting", "")
    drain()
    assert (text_of(document), Chunk.objects.count()) == ("second\n", 1)


@pytest.mark.parametrize("whole_collection", [False, True])
def test_deleting_in_mid_read_leaves_nothing(handbook, uploads, whole_collection):
    document = add(handbook, "a.txt", "line\n" * 9)
    read_next(lambda: collections.delete(handbook) if whole_collection else documents.remove(document))
    drain()
    assert (Chunk.objects.count(), Leftover.objects.count(), files_in(uploads)) == (0, 0, [])


def test_a_worker_that_was_presumed_dead_writes_no_more(handbook):
    document = add(handbook, "a.txt", "line\n" * 9)

    def take_over():
        assert queue.claim("other") is None
        queue.expire("test")
        reading.read(queue.claim("other"), Lines())

    read_next(take_over)
    drain()
    assert (text_of(document), Chunk.objects.count()) == ("line\n" * 9, 9)


def test_a_renewed_lease_holds_and_a_lapsed_one_does_not(handbook, monkeypatch):
    add(handbook, "a.txt", "text")
    with monkeypatch.context() as patch:
        patch.setattr(queue, "LEASE", timedelta(0))
        queue.claim("first")
        assert queue.claim("second").crashes == 1
    queue.renew("first")
    assert queue.has_claimable()
    queue.renew("second")
    assert not queue.has_claimable()


def test_the_third_crash_fails_a_file_and_an_orderly_stop_is_none(handbook):
    document = add(handbook, "a.txt", "text")
    for end in [queue.release] * 3 + [queue.expire] * 3:
        assert queue.claim("worker").crashes < 3
        end("worker")
    drain()
    document.refresh_from_db()
    assert (document.state, document.error) == ("failed", "The worker crashed 3 times while reading it.")
    documents.read_again(handbook.documents.all())
    drain()
    assert text_of(document) == "text"


def test_attachments_and_single_uploads_go_before_a_crowd_and_a_bulk(owner, handbook):
    add(collections.of_conversation(ask(owner, "Hi")), "attached.md", "x")
    for number in range(12):
        add(handbook, f"crowd/{number}.md", "x")
        if number == 10:
            add(collections.create(owner.tenant_id, "notes", owner=owner), "single.md", "x")
    add(handbook, "bulk.md", "x", bulk=True)
    order = [document.path for document in iter(lambda: queue.claim("test"), None)]
    assert (order[:2], order[-1]) == (["attached.md", "single.md"], "bulk.md")


def test_a_stored_file_that_has_gone_is_named_as_the_cause(handbook, uploads):
    add(handbook, "a.txt", "text")
    files_in(uploads)[0].unlink()
    assert "missing" in read_next().error


@pytest.mark.parametrize(("lines", "most_chars"), [(1, 10**6), (7, 10**6), (3, 700), (100, 2_000)])
def test_excerpts_add_up_to_the_text(handbook, monkeypatch, lines, most_chars):
    monkeypatch.setattr(excerpts, "MOST_CHARS", most_chars)
    text = "".join(f"line {n} {'word ' * (n % 7 == 3) * 1200}\f.\n" for n in range(20)) + "end"
    document = stock(handbook, {"a.log": text})["a.log"]
    parts, place = [], Place(1, 1)
    while place:
        excerpt = excerpts.take(document, place, lines)
        assert 0 < len(excerpt.text) <= most_chars
        assert excerpt.last_line - place.line == excerpt.text[:-1].count("\n") < lines
        parts.append(excerpt.text)
        place = excerpt.next
    assert "".join(parts) == text_of(document)
    assert len(parts) > 1
