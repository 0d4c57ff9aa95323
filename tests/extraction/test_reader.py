import os

import psutil
import pytest

from chatapp.core import limits
from chatapp.core.errors import Invalid, TooLarge
from chatapp.extraction import reader
from chatapp.extraction.chunks import Piece
from tests.support.pdfs import pdf


def test_one_process_reads_good_and_bad_files_and_ends_with_the_reader(write):
    others = set(psutil.Process().children())
    with reader.Reader() as reading:
        assert list(reading.pieces(write("# A\nText"), "a.md")) == [Piece("# A\nText", "A", None, 1, 2)]
        [child] = set(psutil.Process().children()) - others
        with pytest.raises(Invalid, match="damaged"):
            list(reading.pieces(write("Text"), "a.pdf"))
        assert list(reading.pieces(write(pdf("Text")), "a.pdf")) == [Piece("Text\n\n", "", 1, 1, 2)]
        assert child.is_running()
    assert not child.is_running()


def test_a_slow_file_is_given_up_and_the_next_is_read(write, monkeypatch):
    with reader.Reader() as reading:
        with monkeypatch.context() as patch:
            patch.setattr(reader, "SECONDS", 0.3)
            with pytest.raises(TooLarge, match=r"0\.3 seconds"):
                list(reading.pieces(write("<div>" * 1_000_000), "a.html"))
        assert [piece.text for piece in reading.pieces(write("Text"), "a.txt")] == ["Text"]


def test_an_empty_or_oversized_file_is_refused_unread(write):
    path = write("")
    with pytest.raises(Invalid, match="empty"):
        reader.peek(path, "a.pdf", 10)
    os.truncate(path, limits.FILE_BYTES + 1)
    with pytest.raises(TooLarge, match="50 MB"):
        reader.peek(path, "a.txt", 10)


def test_a_peek_stops_before_the_rest_of_the_file(write):
    path = write("a,b\n" + "1,2\n" * 10_000 + '"never closed')
    assert reader.peek(path, "a.csv", 15) == "| a | b |\n| 1 |"


def test_broken_json_can_be_peeked_at(write):
    assert reader.peek(write('{"a": '), "a.json", 100) == '{"a": '
