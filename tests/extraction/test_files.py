import json
import random

import pytest

from chatapp.core.errors import Invalid, TooLarge
from chatapp.extraction import files, json_text, plain
from chatapp.extraction.kinds import check_name
from tests.support.pdfs import pdf

NOISE = random.Random(0).randbytes(2000)
COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)
SAMPLES = {
    "a.md": "# Größe\n\nnaïve “tea”, £5\n",
    "a.txt": "£5\n",
    "a.py": 'tag = "<meta charset=gb2312>"  # é\n',
    "a.csv": 'item,price\n"Tea\nfor two",£5\n',
    "a.json": '{\n "crème": 1.10\n}\n',
    "a.html": "<h1>Größe</h1>\n<p>Maße für Brötchen\n",
}


@pytest.mark.parametrize("name", SAMPLES)
def test_however_a_file_was_saved_it_reads_the_same(pieces, name):
    clean = pieces(name, SAMPLES[name])
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"):
        for newline in ("\n", "\r\n", "\r"):
            assert pieces(name.upper(), SAMPLES[name].replace("\n", newline).encode(encoding)) == clean


def test_a_stray_byte_in_utf8_garbles_nothing_else(text):
    lines = "Zoë paid 日本\n" * 5000
    assert text("a.log", lines.encode() + b"\xff\n") == lines + "\ufffd\n"


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("年假是二十天。请提前申请。", "gbk"),
        ("有給休暇は二十日です。", "shift_jis"),
        ("Отпуск длится месяц.", "cp1251"),
    ],
)
def test_another_encoding_is_not_taken_for_damaged_utf8(text, words, encoding):
    assert text("a.txt", (words * 5).encode(encoding)) == words * 5


@pytest.mark.parametrize(
    ("claimed", "real", "words"),
    [("utf-8", "cp1252", "Größe, £5"), ("iso-8859-1", "utf-8", "Größe, £5"), ("koi8-r", "koi8-r", "да")],
)
def test_a_page_is_believed_about_its_encoding_unless_its_bytes_say_otherwise(text, claimed, real, words):
    assert text("a.html", f"<meta charset={claimed}><p>{words}".encode(real)) == words + "\n"


@pytest.mark.parametrize("name", ["Makefile", "app.log.1", ".env", "a.xyz", "src/main.go", "key"])
def test_text_is_read_as_it_is_whatever_its_name(text, name):
    assert text(name, "all:\n\t\x1b[1m50%\r100%  \n\n\nend") == "all:\n\t\x1b[1m50%\r100%  \n\n\nend"


def test_a_line_end_that_falls_between_two_reads_is_one(text):
    line = "x" * (plain.LINE_CHARS - 1)
    assert text("a.log", f"\r\n{line}\r\nend") == f"\n{line}\nend"


def test_what_no_database_takes_is_replaced(pieces, text):
    [piece] = pieces("a.md", "# a\0b\nSome text.")
    assert (piece.heading, piece.text) == ("a\ufffdb", "# a\ufffdb\nSome text.")
    assert text("a.json", r'["\ud83d"]') == '["\ufffd"]'


def test_a_page_has_its_headings_and_a_pdf_is_known_by_its_content(pieces):
    page = "<nav>Home</nav><h1>Leave<a class=headerlink>¶</a></h1><h2>Staff</h2><p>Twenty days."
    assert [(p.heading, p.text) for p in pieces("a.htm", page)] == [
        ("Leave > Staff", "# Leave\n\n## Staff\n\nTwenty days.\n")
    ]
    assert pieces("download", pdf("Hello"))[0].page == 1


def test_json_on_one_line_gets_a_line_a_record(text):
    records = [{"n": n, "name": "Zoë }, {"} for n in range(100)]
    lines = text("a.json", json.dumps(records)).split("\n")
    assert (len(lines), lines[7]) == (100, '{"n": 7, "name": "Zoë }, {"},')


@pytest.mark.parametrize("source", ['{"a": 1.10, // why\n "a": ["//",], /* b */}', '{"a": 1}\n{"a": 2}\n'])
def test_json_as_people_write_it_stays_as_it_is(text, source):
    assert text("a.json", source) == source


def test_escapes_are_spelled_out_wherever_the_text_is_cut():
    source = r'"\u00e9\ud83d\ude00 \\u00e9 \\\u00e9 \u000a"'
    for at in range(len(source)):
        assert "".join(json_text.unescaped([source[:at], source[at:]])) == r'"é😀 \\u00e9 \\é \u000a"'


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.md", b"\xef\xbb\xbf \r\n", "empty"),
        ("a.csv", ",,\n,,\n", "empty"),
        ("a.html", "<script>go()</script>", "no text"),
        ("a.txt", NOISE, "damaged, or is not text"),
        ("a.html", NOISE, "damaged, or is not text"),
        ("a.xyz", NOISE, "unknown type. Markdown, text"),
        ("a.pdf", pdf("", ""), "scan"),
        ("a.pdf", pdf("Secret", locked=True), "encrypted"),
        ("a.pdf", NOISE, "damaged"),
        ("a.docx", COMPOUND + "EncryptedPackage".encode("utf-16-le"), "encrypted. Save a copy"),
        ("a.xlsx", COMPOUND, "old Office format"),
        ("a.docx", b"PK\3\4" + NOISE, "damaged"),
        ("a.xlsx", "a,b\n", "no XLSX"),
        ("a.json", '{\n "a": [1,', "damaged at line 2, column 10"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.csv", 'a,b\n1,"2\n3,4\n', "line 2 is never closed"),
    ],
    ids=range(16),
)
def test_what_cannot_be_read_is_refused_with_its_cause(pieces, name, content, cause):
    with pytest.raises(Invalid, match=cause):
        pieces(name, content)


@pytest.mark.parametrize(
    ("name", "advice"),
    [("a.DOC", ".docx"), ("a.xls", ".xlsx"), ("a.log.gz", "Unpack"), ("a.exe", "Markdown")],
)
def test_a_name_can_be_enough_to_say_what_to_do(name, advice):
    with pytest.raises(Invalid, match=advice):
        check_name(name)


@pytest.mark.parametrize(
    ("limit", "name", "cause"),
    [
        ("TEXT_CHARS", "a.md", "9 characters"),
        ("PIECES", "a.md", "9 sections"),
        ("HTML_BYTES", "a.html", "page"),
    ],
)
def test_a_files_size_is_limited_in_each_way(pieces, monkeypatch, limit, name, cause):
    monkeypatch.setattr(files, limit, 9)
    with pytest.raises(TooLarge, match=cause):
        pieces(name, "# A\nText.\n" * 10)
