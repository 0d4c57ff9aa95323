"""What a restore finds out before it touches anything."""

import gzip
import io
import json
import random
import zipfile

import pytest

from chatapp.backups import archive, loading, postgresql
from chatapp.core.errors import Invalid
from tests.backups.installations import FROZEN

WHOLE = FROZEN.read_bytes()


def repacked(change=lambda members: None, **fields):
    """With other members, or other fields in its manifest."""
    with zipfile.ZipFile(FROZEN) as packed:
        members = {name: packed.read(name) for name in packed.namelist()}
    members["manifest.json"] = json.dumps(json.loads(members["manifest.json"]) | fields)
    change(members)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as packed:
        for name in sorted(members, reverse=True):
            packed.writestr(name, members[name])
    return buffer.getvalue()


def with_members(more, **fields):
    return repacked(lambda members: members.update(more), **fields)


@pytest.fixture
def verify(tmp_path):
    def check(content):
        (path := tmp_path / "backup").write_bytes(content)
        with archive.verified(path) as (_, manifest):
            return manifest

    return check


def test_one_that_was_unpacked_and_packed_again_is_the_same_backup(verify):
    assert verify(with_members({"tables/": b"", ".DS_Store": b"x"})) == verify(WHOLE)


def test_any_changed_byte_and_any_cut_is_found(verify):
    size = len(WHOLE)
    for place in [*range(50), *random.Random(0).sample(range(size), 300), *range(size - 100, size)]:
        with pytest.raises(Invalid):
            verify(WHOLE[:place] + bytes([WHOLE[place] ^ 0x47]) + WHOLE[place + 1 :])
        with pytest.raises(Invalid, match="damaged or cut short" if place >= 44 else "not a backup"):
            verify(WHOLE[:place])


REFUSED = {
    "text": (b"name,age\n", "not a backup"),
    "a database": (b"SQLite format 3\0" + bytes(4080), "not a backup"),
    "another archive": (repacked(lambda members: members.pop("chatapp-backup")), "not a backup"),
    "packed again": (gzip.compress(WHOLE), "If it is packed again, unpack it"),
    "sent as text": (WHOLE.replace(b"\n", b"\r\n"), "damaged"),
    "behind a mark": (b"\xef\xbb\xbf" + WHOLE, "damaged"),
    "without a table": (repacked(lambda members: members.pop("tables/chatapp_user.jsonl")), "damaged"),
    "a bad manifest": (repacked(tables="none"), "damaged"),
    "no migrations": (repacked(migrations=[]), "damaged"),
    "a later format": (with_members({"chatapp-backup": "2\n"}), "format 2, from a newer chatapp"),
    "a later schema": (repacked(migrations=[["chatapp", "9999_later"]]), "newer chatapp.*chatapp.9999_later"),
    "a member above": (with_members({"uploads/../../x": "x"}), "leads outside"),
    "an upload at the root": (with_members({"uploads//x": "x"}, uploads=["/x"]), "leads outside"),
    "an upload above, on Windows": (repacked(uploads=["..\\x"]), "leads outside"),
    "a file above": (repacked(folder=["locale/../../x"]), "leads outside"),
    "a file over the database": (repacked(folder=["chatapp.sqlite3"]), "leads outside"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_file_that_is_refused_is_told_why(verify, case):
    content, cause = REFUSED[case]
    with pytest.raises(Invalid, match=cause):
        verify(content)


def test_a_folder_or_no_file_is_told_so(tmp_path):
    for path, cause in [(tmp_path, "is not a file"), (tmp_path / "none", "There is no file")]:
        with pytest.raises(Invalid, match=cause), archive.verified(path):
            pass


def test_a_row_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(loading, "ROW_BYTES", 100)
    with archive.verified(FROZEN) as (packed, manifest):
        [messages] = [table for table in manifest.tables if table.name == "chatapp_message"]
        with pytest.raises(ValueError, match="line 1 is too long"):
            list(loading._rows(packed, messages))


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        (["a\0b", "\ud83d", "🦓"], ["a\ufffdb", "\ufffd", "🦓"]),
        (["\\u0000", "\\\0"], ["\\u0000", "\\\ufffd"]),
    ],
)
def test_json_that_only_sqlite_can_hold_is_mended_for_postgresql(given, stored):
    assert json.loads(postgresql._storable(json.dumps(given))) == stored
