from functools import partial

import pytest

from chatapp.core.limits import MESSAGE_CHARS
from chatapp.rendering import highlight, limits
from chatapp.rendering.markdown import render
from chatapp.rendering.stream import MarkdownStream
from tests.rendering.page import Page, parse


@pytest.mark.parametrize("unit", ["[", "*a", ">", "`", "- ", "|", "<", " ", "a\n", "|a", "[a]("])
def test_the_longest_message_of_one_repeated_mark_is_shown_and_stays_small(unit):
    html = render(unit * (MESSAGE_CHARS // len(unit)))
    assert 0.9 * MESSAGE_CHARS < len(html) < 5 * MESSAGE_CHARS


def test_text_past_the_budget_is_shown_as_typed_however_it_arrives(monkeypatch):
    monkeypatch.setattr(limits, "Budget", partial(limits.Budget, steps=500))
    row = "|" * 50 + "\n"
    text = "|a" * 50 + "\n" + "|-" * 50 + "\n" + row * 10 + "\n# <b>*last*"
    html = render(text)
    assert html.endswith("\n# &lt;b&gt;*last*</div>\n")
    page = Page(text[:300])
    page.feed(*text[300:])
    assert page.root.text.endswith("<b>*last*")
    assert page.finish() == parse(html)


def test_a_paragraph_too_costly_is_plain_and_the_next_is_not():
    costly = "*a* " * limits.STEPS
    assert render(costly + "\n\n*b*") == f"<p>{costly.strip()}</p>\n<p><em>b</em></p>\n"


@pytest.mark.parametrize("unit", [" ", "-", "`", "> ", "1"])
def test_a_line_that_is_all_markers_streams_as_it_renders(unit):
    text = "a\n" + unit * (limits.LINE_HEAD_CHARS + 5) + "end\nb"
    page = Page()
    page.feed(*(text[start : start + 333] for start in range(0, len(text), 333)))
    assert page.finish() == parse(render(text))
    assert "end" in page.root.text


def test_nesting_stops_at_the_limit():
    assert render(">" * 100 + "a").count("<blockquote") == limits.NESTING
    assert render("**" * 100 + "a" + "**" * 100).count("<strong>") == limits.NESTING


@pytest.mark.parametrize(("columns", "cells"), [(100, 100), (101, 0), (10_000, 0)])
def test_a_table_too_wide_is_a_paragraph(columns, cells):
    assert render("|a" * columns + "\n" + "|-" * columns).count("<th>") == cells


def test_references_cannot_multiply_a_long_address():
    html = render(f"[a]: /{'x' * 3000}\n\n" + "[a] " * 5000)
    assert len(html) < 30_000


def test_a_word_full_of_addresses_is_too_costly():
    assert "<a" not in render("https://a.example/(" * 1000)


def test_an_address_too_long_makes_no_link():
    assert "<a" not in render(f"[a](/{'x' * limits.URL_CHARS})")


@pytest.mark.parametrize(
    "code",
    [
        "if a: b\n" * (limits.HIGHLIGHT_BLOCK_CHARS // 8 + 1),
        "if " + "a" * limits.HIGHLIGHT_LINE_CHARS,
        "if" + " \n" * limits.HIGHLIGHT_SPACE_CHARS,
    ],
)
def test_code_too_long_too_wide_or_too_blank_is_not_highlighted(code):
    assert "<span" not in render(f"```python\n{code}\n```")


def test_one_text_gets_only_so_much_highlighting():
    block = "```python\n" + f"#{'a' * 98}\n" * 100 + "```\n"
    assert render(block * 10).count("<span") == limits.HIGHLIGHT_CHARS // 100


def test_a_lexer_that_takes_too_long_is_stopped(monkeypatch):
    clock = iter(range(100))
    monkeypatch.setattr(highlight, "thread_time", lambda: next(clock))
    assert render("```python\nif a: b\n```\n" * 2).count(">if a: b\n<") == 2
    assert next(clock) == 3


def test_a_long_block_is_known_to_be_costly_only_where_it_may_end():
    stream = MarkdownStream("text", "```python\n" + "if a: b\n" * 500 + "pass")
    assert stream.chars_to_draw(" # more") == len(" # more")
    assert stream.chars_to_draw("\n```\n") > 4000
    stream.feed("\n```\n")
    assert stream.chars_to_draw("Done.\n") < 20
