"""What `chatapp ingest` makes of files and folders, in this process."""

import os

import pytest

from chatapp.core import limits
from chatapp.core.errors import Invalid, TooLarge
from chatapp.knowledge import collections, files
from chatapp.knowledge.ingest import sources
from chatapp.knowledge.ingest.sync import Sync
from tests.support.documents import drain, folder_of

pytestmark = pytest.mark.usefixtures("uploads")


@pytest.fixture
def handbook(owner):
    return collections.shared(owner.tenant_id, "handbook")


def synced(collection, *roots):
    sync = Sync(collection)
    sync.problems = [str(problem) for source in sources.walk(roots) if (problem := sync.add(source))]
    return sync


def held(collection):
    return sorted(collection.documents.values_list("path", flat=True))


def test_paths_are_relative_to_the_folder_given_and_hidden_ones_are_skipped(handbook, tmp_path):
    docs = folder_of(tmp_path / ".docs", {"a.md": "A", "sub/b.md": "B", ".env": "x", ".git/config": "x"})
    single = folder_of(tmp_path / "far", {".named.md": "C"}) / ".named.md"
    assert synced(handbook, docs, single, docs).problems == []
    assert held(handbook) == [".named.md", "a.md", "sub/b.md"]


def test_links_are_followed_but_never_in_a_loop(handbook, tmp_path):
    docs = folder_of(tmp_path / "docs", {"sub/b.md": "B"})
    folder_of(tmp_path, {"beside.md": "x", "far/c.md": "C"})
    for name, target in {
        "alias": "sub",
        "sub/up": "..",
        "out": "..",
        "far": "../far",
        "self": "self",
    }.items():
        (docs / name).symlink_to(target)
    os.mkfifo(docs / "pipe")
    problems = synced(handbook, docs).problems
    assert held(handbook) == ["far/c.md", "sub/b.md"]
    assert [problem.partition(": ")[0] for problem in problems] == [f"{docs}/pipe", f"{docs}/self"]


def test_of_two_files_with_one_path_the_first_stays_and_the_second_is_named(handbook, tmp_path):
    first, second = (folder_of(tmp_path / name, {"a.md": name}) for name in ("first", "second"))
    [problem] = synced(handbook, first, second).problems
    assert problem == f"{second}/a.md: Its path in the collection, a.md, is taken by {first}/a.md."
    assert handbook.documents.get().size == len("first")


def test_unchanged_files_are_not_stored_again_but_failed_ones_are(handbook, tmp_path, monkeypatch):
    docs = folder_of(tmp_path / "docs", {"same.md": "A", "edited.md": "B", "torn.pdf": "%PDF\0\1"})
    synced(handbook, docs)
    drain()
    folder_of(docs, {"same.md": "A", "edited.md": "C", "new.md": "D"})
    stored, store = [], files.store
    monkeypatch.setattr(files, "store", lambda stream: stored.append(stream.name) or store(stream))
    sync = synced(handbook, docs)
    drain()
    assert stored == [f"{docs}/{name}" for name in ("edited.md", "new.md", "torn.pdf")]
    assert sync.counts() == {"new": 1, "changed": 1, "unchanged": 1}
    assert [problem.file for problem in sync.failures()] == [f"{docs}/torn.pdf"]


def test_pruning_drops_what_is_gone_and_keeps_what_has_only_turned_bad(handbook, tmp_path, monkeypatch):
    docs = folder_of(tmp_path / "docs", {"gone.md": "A", "grown.md": "B", "emptied.md": "C", "fine.md": "D"})
    synced(handbook, docs)
    (docs / "gone.md").unlink()
    monkeypatch.setattr(limits, "FILE_BYTES", 5)
    sync = synced(handbook, folder_of(docs, {"grown.md": "Too long", "emptied.md": ""}))
    assert (len(sync.problems), sync.why_not_prune(), sync.prune()) == (2, None, 1)
    assert held(handbook) == ["emptied.md", "fine.md", "grown.md"]


def test_a_mistyped_unreadable_or_empty_folder_forbids_pruning(handbook, tmp_path, monkeypatch):
    docs = folder_of(tmp_path / "docs", {"a.md": "A", "locked/b.md": "B"})
    assert "could not be read" in synced(handbook, docs, tmp_path / "typo").why_not_prune()
    (tmp_path / "unmounted").mkdir()
    assert "no document" in synced(handbook, tmp_path / "unmounted").why_not_prune()

    def scandir(folder, real=os.scandir):  # No mode would keep root out.
        if folder.name == "locked":
            raise PermissionError(13, "Permission denied")
        return real(folder)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", scandir)
        sync = synced(handbook, docs)
    assert (sync.problems, bool(sync.why_not_prune())) == ([f"{docs}/locked: Permission denied."], True)


def test_no_path_at_all_and_too_many_files_are_refused_at_once(tmp_path, monkeypatch):
    with pytest.raises(Invalid, match=r"no file or folder named .*typo"):
        sources.count([tmp_path / "typo"])
    monkeypatch.setattr(sources, "MOST_FILES", 1)
    with pytest.raises(TooLarge):
        sources.count([folder_of(tmp_path, {"a.md": "A", "b.md": "B"})])
