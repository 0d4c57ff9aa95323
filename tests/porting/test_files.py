"""Files as people have them, and files that are no export."""

import json
import re

import pytest

from chatapp.core.errors import Invalid, TooLarge
from chatapp.models import Conversation, Message
from chatapp.porting.importing import items, parcel
from tests.porting.samples import as_bytes, chatgpt, exported, imported, said, talk, zipped

TWO = [talk("Café", 'Say "é" \\ud83d\r\n', "😀 你好"), talk("B")]
PRETTY = json.dumps(TWO, indent=2, ensure_ascii=False).replace("\n", "\r\n")
SAVED = {
    "BOM and CRLF": PRETTY.encode("utf-8-sig"),
    "UTF-16": PRETTY.encode("utf-16"),
    "UTF-16 without a mark": PRETTY.encode("utf-16-be"),
    "lines": "\n".join(map(json.dumps, TWO)).encode(),
    "wrapped": as_bytes({"conversations": TWO}),
    "ZIP": zipped(
        {
            "x/conversations-001.json": TWO[1:],
            "x/conversations-000.json": TWO[:1],
            "x/user.json": {"id": 1},
            "__MACOSX/x/._conversations-000.json": b"\0",
        }
    ),
    "ZIP of other names": zipped({"a.json": b"{broken", "b.json": {"id": 1}, "chats.json": TWO}),
}


@pytest.mark.parametrize("way", SAVED)
def test_however_it_was_saved_it_imports_the_same(owner, teammate, monkeypatch, way):
    imported(owner, TWO)
    monkeypatch.setattr(items, "BLOCK_BYTES", 7)
    assert imported(teammate, SAVED[way]).added == 2
    theirs, ours = (sorted(json.loads(exported(u))["conversations"], key=str) for u in (teammate, owner))
    assert theirs == ours


def test_half_a_pair_a_nul_and_large_numbers_cost_nothing_else(owner, monkeypatch):
    monkeypatch.setattr(items, "BLOCK_BYTES", 5)
    imported(owner, [talk("A", "a\ud83db\udc00c\0d😀\\u0000") | {"big": 10**30, "update_time": 1e300}])
    assert Message.objects.get().content == "a\ufffdb\ufffdc\ufffdd😀\\u0000"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"<html>", "neither JSON nor a ZIP"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF", "neither JSON nor a ZIP"),
        (b'{"name": "package"}', "no conversations of a known kind"),
        (b"[1, 2]", "no conversations of a known kind"),
        (b"[{'title': 1}]", "JSON is damaged"),
        (b"[" + b"9" * 5000 + b"]", "JSON is damaged"),
        (b"[1e" + b"9" * 30 + b"]", "JSON is damaged"),
        (b"[" * 200_000, "nested more than"),
        ('[{"title": "é"}]'.encode("cp1252"), "Save it as UTF-8"),
        (as_bytes(TWO)[:50], "cut off"),
        (SAVED["ZIP"][:-40], "ZIP is cut off"),
        (zipped({"chat.html": b"<html>"}), "ZIP holds no JSON"),
        (zipped({"user.json": {}}), "ZIP holds no JSON"),
        (zipped({"conversations.json": b"[{"}), "conversations.json: The file is cut off"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_is_no_export_is_told_what_was_expected(owner, content, cause):
    with pytest.raises(Invalid, match=f"{re.escape(cause)}.* Expected an export of ChatGPT, Claude"):
        imported(owner, content)
    assert not Conversation.objects.exists()


def test_what_comes_before_a_cut_is_kept_and_the_whole_file_adds_the_rest(owner):
    with pytest.raises(Invalid, match="cut off"):
        imported(owner, as_bytes(TWO)[:-30])
    report = imported(owner, TWO)
    assert (report.unchanged, report.added) == (1, 1)


def test_a_zip_past_its_limits_is_refused_by_its_directory(owner, monkeypatch):
    monkeypatch.setattr(parcel, "UNPACKED_BYTES", 2**20)
    with pytest.raises(TooLarge, match="may unpack to"):
        imported(owner, zipped({"conversations.json": as_bytes(TWO) + b" " * 2**20}))
    assert imported(owner, zipped({"conversations.json": TWO, "film.mp4": b"0" * 2**21})).added == 2
    monkeypatch.setattr(parcel, "DIRECTORY_BYTES", 1000)
    with pytest.raises(TooLarge, match="too many files"):
        imported(owner, zipped(dict.fromkeys(map(str, range(50)), b"")))


def test_a_bad_conversation_is_named_and_the_rest_import(owner, monkeypatch):
    monkeypatch.setattr(items, "BLOCK_BYTES", 500)
    monkeypatch.setattr(items, "CONVERSATION_CHARS", 5000)
    deep = talk("Deep") | {"x": json.loads("[" * 100 + "]" * 100)}
    circle = chatgpt("Circle", (1, said("user", "A")), said("assistant", "B"))
    bad = [None, {"title": "Shapeless", "mapping": 7}, circle, deep, talk("Huge", *["x" * 100] * 100)]

    report = imported(owner, [*bad, talk("Good")])

    assert [each.title for each in Conversation.objects.all()] == ["Good"]
    expected = ["known kind", "mapping: Input should be", "circle", "nested", "holds up to 5,000 characters"]
    assert [p.title for p in report.problems] == ["Conversation 1", "Shapeless", "Circle", "Deep", "Huge"]
    assert all(part in problem.reason for part, problem in zip(expected, report.problems, strict=True))


def test_an_export_without_conversations_is_no_fault(owner):
    assert [imported(owner, each).seen for each in ([], exported(owner), exported(owner, "zip"))] == [0, 0, 0]
