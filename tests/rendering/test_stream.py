from itertools import cycle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chatapp.rendering import document, inline
from chatapp.rendering.markdown import render
from chatapp.rendering.stream import MarkdownStream
from tests.rendering.page import Page, parse, tokens
from tests.rendering.samples import TRICKY, texts


@settings(max_examples=400)
@given(texts | st.sampled_from(TRICKY), st.integers(0, 60), st.lists(st.integers(1, 12), min_size=1))
def test_any_text_in_any_chunks_from_any_start_ends_as_if_rendered_whole(text, start, sizes):
    page = Page(text[:start])
    for size in cycle(sizes):
        if start >= len(text):
            break
        page.feed(text[start : start + size])
        start += size
    assert page.finish() == parse(render(text))


@pytest.mark.parametrize("text", TRICKY)
def test_a_character_at_a_time_ends_as_if_rendered_whole(text):
    page = Page()
    page.feed(*text)
    assert page.finish() == parse(render(text))


def test_nothing_is_sent_when_nothing_changes():
    stream = MarkdownStream("answer", "Done.")
    assert [stream.feed(""), stream.feed("\n")] == ["", ""]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("42", ""),
        ("42 is", "<p>42 is</p>"),
        ("So **", "<p>So </p>"),
        ("So **very bold", "<p>So <strong>very bold</strong></p>"),
        ("So **bold*", "<p>So <strong>bold</strong></p>"),
        ("So **bold** and plain", "<p>So <strong>bold</strong> and plain</p>"),
        ("*So **bold** and on", "<p><em>So <strong>bold</strong> and on</em></p>"),
        ("Run `a * b", "<p>Run <code>a * b</code></p>"),
        ("2 * 3 and snake_case too", "<p>2 * 3 and snake_case too</p>"),
        ("See [this](https://a.exa", "<p>See [this</p>"),
        ("Text\n-", "<p>Text</p>"),
        ("Text\n| a | b |\n|--", "<p>Text</p>"),
        ("```\ncode\n``", render("```\ncode").rstrip()),
    ],
)
def test_half_written_syntax_is_shown_as_it_will_be_or_not_yet(text, shown):
    assert MarkdownStream("answer", text).html == shown
    assert Page().feed(*text) == parse(shown)


def test_ordinary_text_once_shown_is_never_erased():
    text = (
        "## A title\n\nSome **bold words** and *a `code span` too*, 2 < 3.\nNext line.\n\n"
        "1. one\n   - `two`: three\n2. four\n\n> quoted\n\n```\ncode\n  more\n```\n\nThe end."
    )
    page = Page()
    page.feed(*tokens(text))
    page.finish()
    assert page.erased == 0


@pytest.fixture
def parsed(monkeypatch):
    """The length of each text that the block parser or the inline parser was given."""
    lengths = []

    def counting(parser):
        return lambda text, *rest: lengths.append(len(text)) or parser(text, *rest)

    monkeypatch.setattr(document, "Line", counting(document.Line))
    monkeypatch.setattr(inline, "_State", counting(inline._State))
    return lengths


@pytest.mark.parametrize(
    "start", ["So", "So **bold** and", "So **bold and", "- a", "a|b\n-|-\nc|d", "```\nx"]
)
def test_plain_words_are_not_parsed(start, parsed):
    page = Page(start)
    parsed.clear()
    assert page.feed(" more,", " plain words.").text.endswith(" more, plain words.")
    assert not parsed


SHAPES = {
    "blocks": ("", "## Title\n\nSome **bold** words.\n\n```py\nx = 1\n```\n\n"),
    "code": ("```python\n", "total += item.size * 2  # <sum>\n"),
    "indented code": ("", "    total += 1\n\n"),
    "list": ("", "- `name`: some words\n"),
    "loose list": ("", "1. **Name** some words\n\n"),
    "table": ("| a | b |\n|---|---|\n", "| *one* | two words |\n"),
    "quote": ("", "> Some *quoted* words\n"),
    "paragraph": ("", "Some **bold** words and a [link](https://a.example).\n"),
    "line": ("", "Some **bold** words and `code`. "),
    "bold line": ("**", "Some plain words, and then some. "),
    "line after a stray bracket": ("[", "Some **bold** words and `code`. "),
    "line without spaces": ("", "これは**重要**です。"),
    "word": ("", "abcdefghijklmnop"),
    "line of code": ("```\n", "a = b; "),
    "cell": ("| a |\n|---|\n| ", "some *more* words "),
    "code in an item": ("1. Step\n\n   ```sh\n", "   echo one two\n"),
    "list in an item": ("- Top\n", "  - an *inner* item\n"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_ten_times_the_text_costs_at_most_twelve_times_the_bytes_and_parsing(shape, parsed):
    def cost(repeats):
        start, unit = SHAPES[shape]
        parsed.clear()
        stream = MarkdownStream("answer")
        frames = [*map(stream.feed, tokens(start + unit * repeats)), stream.finish()]
        assert sum(map(bool, frames)) >= repeats
        return len("".join(frames).encode()), sum(parsed)

    (short_bytes, short_parsed), (long_bytes, long_parsed) = cost(40), cost(400)
    assert long_bytes <= 12 * short_bytes
    assert long_parsed <= 12 * short_parsed
