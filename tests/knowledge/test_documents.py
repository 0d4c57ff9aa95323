import io

import pytest
from django.core.files.storage import InMemoryStorage

from chatapp.core import limits
from chatapp.core.errors import Invalid, NotFound, TooLarge
from chatapp.knowledge import collections, documents, files, paths
from chatapp.models import Chunk, Collection, Document, Leftover, Tenant, User
from chatapp.runs import actions
from tests.admin.pages import ask
from tests.support.documents import add, drain, files_in, stock, text_of

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("uploads")]


@pytest.fixture
def notes(owner):
    return collections.create(owner.tenant_id, "notes", owner=owner)


@pytest.mark.parametrize(
    ("given", "normal"),
    [
        ("a\\b\\c.md", "a/b/c.md"),
        ("C:\\Users\\c.md", "Users/c.md"),
        ("/a//./ b /c.md ", "a/b/c.md"),
        ("../../etc/passwd", "etc/passwd"),
        ("a/b/../c.md", "a/c.md"),
        ("cafe\u0301.md", "caf\u00e9.md"),
        ("a\0\n\x1b\u202e\udcff.md", "a\ufffd\ufffd\ufffd\ufffd\ufffd.md"),
    ],
)
def test_a_path_has_one_spelling(given, normal):
    assert paths.normalise(given) == paths.normalise(normal) == normal


@pytest.mark.parametrize("given", ["", " / ", "a/..", "x" * 501, "/" * 100_000])
def test_a_path_that_is_empty_or_too_long_is_refused(given):
    with pytest.raises(Invalid, match="path"):
        paths.normalise(given)


def test_the_longest_path_can_be_stored(notes):
    path = "".join(chr(0x1F300 + 7 * n % 500) for n in range(limits.PATH_CHARS))
    assert add(notes, path, "text").path == path


def test_a_file_is_stored_under_a_random_name_and_read_later(notes, uploads):
    document = add(notes, "plans/secret.md", "# Plans\n\nNone.\n")
    [stored] = files_in(uploads)
    assert "secret" not in str(stored.relative_to(uploads))
    assert (document.state, document.size, text_of(document)) == ("waiting", 15, "")
    drain()
    document.refresh_from_db()
    assert (document.state, document.lines, text_of(document)) == ("embedding", 3, "# Plans\n\nNone.\n")


def test_the_same_bytes_change_nothing_and_others_replace_the_file(notes, uploads):
    first = stock(notes, {"a.md": "one"})["a.md"]
    again = documents.add(notes, "./a.md", io.BytesIO(b"one"))
    assert (again.changed, again.document.state, again.document.file) == (False, first.state, first.file)
    assert documents.add(notes, "a.md", io.BytesIO(b"two")).document == first
    assert [file.read_text() for file in files_in(uploads)] == ["two"]


class Endless:
    def read(self, size):
        return b"x" * size


def test_a_refused_file_leaves_nothing(notes, uploads, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 2 * 2**20)
    with pytest.raises(TooLarge, match="larger than 2 MB"):
        documents.add(notes, "endless.txt", Endless())
    with pytest.raises(Invalid, match="empty"):
        add(notes, "empty.txt", "")
    with pytest.raises(Invalid, match=r"\.exe"):
        add(notes, "setup.EXE", "MZ")
    assert (files_in(uploads), Document.objects.count()) == ([], 0)


def test_a_full_collection_and_a_full_user_can_still_replace_a_file(owner, notes, uploads, monkeypatch):
    monkeypatch.setattr(documents, "PER_COLLECTION", 1)
    monkeypatch.setattr(documents, "BYTES_PER_USER", 10)
    add(notes, "a.md", "123456")
    with pytest.raises(TooLarge, match="up to 1 documents"):
        add(notes, "b.md", "1")
    with pytest.raises(TooLarge, match="A user's documents"):
        add(collections.of_conversation(ask(owner, "Hi")), "b.md", "12345")
    add(notes, "a.md", "1234567890")
    add(collections.shared(owner.tenant_id, "handbook"), "b.md", "No user's, so it does not count.")
    assert len(files_in(uploads)) == 2


@pytest.mark.parametrize("what", ["document", "collection", "conversation", "user", "tenant"])
def test_however_a_document_is_deleted_its_text_and_file_go(outsider, owner, uploads, what):
    conversation = ask(outsider, "Hi")
    shared = collections.shared(outsider.tenant_id, "handbook")
    holder = collections.of_conversation(conversation) if what in ("conversation", "user") else shared
    document = stock(holder, {"a.md": "Going."})["a.md"]
    kept = stock(collections.shared(owner.tenant_id, "handbook"), {"a.md": "Staying."})["a.md"]
    version = Collection.objects.get(pk=holder.pk).version
    if what == "document":
        documents.remove(document)
        assert Collection.objects.get(pk=holder.pk).version > version
    elif what == "collection":
        collections.delete(holder)
    elif what == "conversation":
        actions.delete_conversation(conversation.pk)
    else:
        User.objects.filter(pk=outsider.pk).delete()
        if what == "tenant":
            Tenant.objects.filter(pk=outsider.tenant_id).delete()
    assert (text_of(document), text_of(kept)) == ("", "Staying.")
    assert [file.read_text() for file in files_in(uploads)] == ["Staying."]
    drain()
    assert (Chunk.objects.get().document_id, Leftover.objects.count()) == (kept.pk, 0)


def test_nothing_is_added_to_a_deleted_collection(notes, uploads):
    collections.delete(notes)
    with pytest.raises(NotFound):
        add(notes, "a.md", "Late.")
    assert files_in(uploads) == []


def test_a_storage_elsewhere_is_read_through_a_copy(notes, uploads, monkeypatch):
    monkeypatch.setattr(files, "default_storage", InMemoryStorage())
    assert text_of(stock(notes, {"a.md": "Far away."})["a.md"]) == "Far away."
    assert files_in(uploads) == []
