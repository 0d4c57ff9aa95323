import pytest

from chatapp import extraction
from chatapp.core import isolation
from chatapp.core.errors import Invalid
from chatapp.extraction.formats import to_text
from tests.support.pdfs import pdf

GERMAN = "Größe und Maße für Brötchen: „süß“, 5 €"


def read(data, content_type="", most_chars=10_000):
    return to_text(data, content_type, "", most_chars)


@pytest.mark.parametrize(
    ("data", "content_type"),
    [
        (GERMAN.encode(), "text/plain"),
        (GERMAN.encode(), "text/plain; charset=nonsense"),
        (GERMAN.encode("utf-8-sig"), "text/plain; charset=iso-8859-1"),
        (GERMAN.encode("utf-16"), ""),
        (GERMAN.encode("cp1252"), 'Text/Plain; Charset="ISO-8859-1"'),
        (GERMAN.encode("cp1252"), "text/csv"),
        (f"<meta charset=gb18030><p>{GERMAN}".encode("gb18030"), "text/html"),
        (f"<meta charset=gb18030><p>{GERMAN}".encode(), "text/html; charset=utf-8"),
        (f"\n<!DOCTYPE html><p>{GERMAN}".encode(), "application/octet-stream"),
    ],
    ids=range(9),
)
def test_any_charset_gives_the_same_text(data, content_type):
    assert read(data, content_type) == GERMAN


@pytest.mark.parametrize("content_type", ["application/json", "application/ld+json", "text/plain"])
def test_text_stays_as_it_is(content_type):
    assert read(b'{"a": "<b>1.10</b>"}\r\n', content_type) == '{"a": "<b>1.10</b>"}\n'


@pytest.mark.parametrize("content_type", ["application/pdf", "application/octet-stream", "text/html", ""])
def test_a_pdf_is_read_by_page_whatever_it_is_called(content_type):
    text = read(pdf("Größe\nA hyphen-\nated word", "", "End"), content_type)
    assert text == "[Page 1]\nGröße\nA hyphenated word\n\n[Page 3]\nEnd"


def test_a_stray_control_character_does_not_make_text_binary():
    assert read(b"a\0b", "text/plain") == "a\0b"
    with pytest.raises(Invalid, match="Only HTML, PDF and text"):
        read(bytes(range(256)), "text/plain")


def test_a_shorter_reading_is_the_start_of_a_longer_one():
    data = pdf("One", "Two", "Three")
    whole = read(data)
    assert [read(data, most_chars=n) for n in range(1, 50)] == [whole[:n] for n in range(1, 50)]


@pytest.mark.parametrize(
    ("data", "content_type", "cause"),
    [
        (pdf(""), "", "holds no text"),
        (pdf("Secret", locked=True), "", "locked with a password"),
        (pdf("Cut")[:40], "", "damaged"),
        (b"Please sign in", "application/pdf", "no PDF"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "image/png", "is image/png. Only HTML, PDF and text"),
        (b"PK\x03\x04\x14\0", "", "binary data"),
    ],
    ids=range(6),
)
def test_what_cannot_be_read_is_named(data, content_type, cause):
    with pytest.raises(Invalid, match=cause):
        read(data, content_type)


async def test_a_slow_document_is_given_up(monkeypatch):
    monkeypatch.setattr(extraction, "SECONDS", 0.5)
    with pytest.raises(Invalid, match="too complex"):
        await extraction.read(b"<div>" * 1_000_000, content_type="text/html", most_chars=10)


async def test_a_parser_that_crashes_is_a_document_that_cannot_be_read(monkeypatch):
    async def crash(*args, **options):
        raise isolation.Crashed("Its process crashed.")

    monkeypatch.setattr(isolation, "call", crash)
    with pytest.raises(Invalid, match=r"could not be read\. Its process crashed"):
        await extraction.read(b"", most_chars=10)
