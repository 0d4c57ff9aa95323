import random

import pytest

from chatapp.extraction.chunks import CHARS, CRUMB, cut
from tests.support.pdfs import pdf

BODY = "Everyone has twenty days of it. " * 5 + "\n\n"
FRAGMENTS = [
    *("\n", "\n\n", " ", "word ", "End. ", "\n# A\n", "\n### B\n", "\n\nC\n===\n", "\n```\n", "---\n", "\f"),
    *("\n\n.. _label:\n", "\n===\nD\n===\n"),
    *("\n|a|b|\n|-|-|\n", "|1|2|\n", "休暇。" * 70, "x" * 1200, "\u2028", "😀", "\n" * 1100, BODY, BODY * 3),
]


@pytest.mark.parametrize("name", ["a.md", "a.rst", "a.py"])
def test_pieces_join_to_the_text_and_know_their_lines(pieces, name):
    chance = random.Random(name)
    for _ in range(150):
        text = "".join(chance.choices(FRAGMENTS, k=chance.randrange(60))) + "."
        offset = 0
        for piece in pieces(name, text):
            end = offset + len(piece.text)
            assert piece.text == text[offset:end]
            assert 0 < len(piece.text) <= CHARS + 2 * CRUMB
            assert piece.first_line == text.count("\n", 0, offset) + 1
            assert piece.last_line == text.count("\n", 0, end - 1) + 1
            offset = end
        assert offset == len(text)


@pytest.mark.parametrize(
    ("name", "text", "headings"),
    [
        (
            "a.md",
            "# Leave\n\n@## Staff ##\n@## [`Contractors`](x)\n@# C#\n@",
            "Leave,Leave > Staff,Leave > Contractors,C#",
        ),
        ("a.md", "Leave\n=====\n@Staff\n---\n@", "Leave,Leave > Staff"),
        ("a.md", "# A\n@````\n```\n# no\n```\n````\n@~~~\n\nno\n--\n~~~\n#no\n\n- no\n---\n# B\n@", "A,B"),
        ("a.md", "---\ntitle: x\n# no\n\nby: y\n---\n@# A\n@", ",A"),
        ("a.md", "# A\n\n## B\n\n@## C\n", "A > B"),
        ("a.md", "# A\nOne.\n# B\nTwo.\n", "A,B"),
        ("a.md", "# A\n|x|y|\n|-|-|\n|1|2|\n\n@", "A > x | y,A"),
        (
            "a.rst",
            "====\n Top\n====\n@One\n===\n@Sub\n~~~\n@----\n\n:mod:`os`\n=========\n@",
            "Top,Top > One,Top > One > Sub,Top > os",
        ),
        ("a.rst", "Top\n%%%\n\n.. _one:\n\nOne\n===\n@.. _end:\n", "Top > One"),
        ("README", "Use\n---\n@# pip install it\n@", "Use"),
        ("a.py", "# comment\n@title\n=====\n@", ""),
    ],
    ids=range(11),
)
def test_pieces_follow_headings(pieces, name, text, headings):
    assert [piece.heading for piece in pieces(name, text.replace("@", BODY))] == headings.split(",")


@pytest.mark.parametrize(
    ("text", "end"),
    [
        (("A line of a paragraph.\n" * 7 + "\n") * 50, "\n\n"),
        ("A line of a log. It has words.\n" * 200, "\n"),
        (("word " * 50 + "\n" + "word " * 150 + "\n") * 9, "\n"),
        ("A sentence of some words. " * 300, ". "),
        ("some words " * 500, " "),
    ],
    ids=range(5),
)
def test_pieces_end_at_the_best_boundary_and_leave_no_crumb(text, end):
    found = list(cut([text]))
    assert len(found) > 3
    assert all(piece.text.endswith(end) and len(piece.text) >= CRUMB for piece in found)
    assert list(cut(text)) == found  # However the text arrives.


def test_a_piece_of_cjk_fits_the_embedding_model():
    found = list(cut(["従業員は毎年二十日の休暇を取得できます。" * 120]))
    assert all(200 < len(piece.text) <= 256 and piece.text.endswith("。") for piece in found)


def test_a_piece_stays_on_its_page_under_its_bookmark(pieces):
    data = pdf(
        "Handbook\nLeave\nTwenty days.",
        "",
        "Or more.\n2. Pay\nMonthly.",
        bookmarks=[("Leave", 1), ("Pay", 3)],
    )
    assert [(p.page, p.heading, p.first_line, p.text) for p in pieces("a.pdf", data)] == [
        (1, "Leave", 1, "Handbook\nLeave\nTwenty days.\n\n"),
        (3, "Leave", 5, "Or more.\n"),
        (3, "Pay", 6, "2. Pay\nMonthly.\n\n"),
    ]
