from itertools import cycle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chatapp.engine import citations
from chatapp.rendering.markdown import render
from tests.rendering.page import Page, parse

SOURCES = {1: "/sources/a/", 2: "/sources/b/", 12: "/sources/c/"}
CASES = {
    "Six [1].": [1],
    "Six [1, 2] and [12;1].": [1, 2, 12, 1],
    "Six [1][2], or[^2]![1]": [1, 2, 2, 1],
    "Not [9], but [9, 2].": [2],
    "`days[1]` and ``a ` [2]`` [12]": [12],
    "```\ndays[1]\n```\n\n    days[2]\n\nSee [12].": [12],
    "[1](https://a.example) and [see [2]](https://a.example)": [],
    "\\[1] and $a[2]$": [],
    "# Six [1]\n\n> - **six [2]**\n\n| a |\n|---|\n| [12] |": [1, 2, 12],
    "Six [1].\n\n[1]: https://a.example": [1],
    "A lone ``` or ~~~ opens nothing [1].": [1],
    "```\n```x\n[2]\n```\nSix [1].": [1],
    "Use `` ` `` here [1], and `b`.": [1],
}


def linked(root):
    links = [each for each in root.descendants() if each.attributes.get("class") == "citation"]
    assert all(SOURCES[int(link.text.strip("[]"))] == link.attributes["href"] for link in links)
    return [int(link.text.strip("[]")) for link in links]


@pytest.mark.parametrize(("text", "numbers"), CASES.items())
def test_a_retrieved_number_outside_code_and_links_is_a_citation(text, numbers):
    assert linked(parse(render(text, SOURCES))) == numbers
    assert set(citations.cited(text, SOURCES)) >= set(numbers)


def test_copied_text_keeps_the_brackets_and_a_number_that_was_not_retrieved():
    assert parse(render("Six [1, 9][2], [8].", SOURCES)).text.strip() == "Six [1][9][2], [8]."


PARTS = [
    "[1]",
    "[2]",
    "[9]",
    "[1, 12]",
    "[",
    "]",
    "1",
    "(",
    ")",
    "`",
    "**",
    " ",
    "six",
    "\n",
    "\n\n",
    "- ",
    ": ",
]


@settings(max_examples=200)
@given(
    st.sampled_from(list(CASES)) | st.lists(st.sampled_from(PARTS), max_size=20).map("".join),
    st.integers(0, 20),
    st.lists(st.integers(1, 6), min_size=1),
)
def test_citations_in_any_chunks_end_as_if_rendered_whole(text, start, sizes):
    page = Page(text[:start], SOURCES)
    for size in cycle(sizes):
        if start >= len(text):
            break
        page.feed(text[start : start + size])
        start += size
    assert page.finish() == parse(render(text, SOURCES))
