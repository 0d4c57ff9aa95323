import pytest

from chatapp.extraction import html
from chatapp.extraction.html import to_markdown

PAGE = """<!doctype html><title>Prices &amp; terms</title><style>p { color: red }</style>
<nav><a href="/">Home</a></nav><p>Sign up!
<main><h1>Bolts</h1><script>track()</script><p hidden>Unseen<p>Our <b>best</b> are <a href="m8?a=1">M8</a>.
<ul><li>steel<li>brass</ul>
<table><tr><th>size<th>price<tr><td>M8<td>0.20</table>
<pre>if a_b &lt; 2:
    go()</pre></main><footer>Imprint</footer>"""


def test_a_page_is_its_content_with_its_structure():
    assert to_markdown(PAGE, "https://shop.example/parts/", 10_000) == (
        "Title: Prices & terms\n\n# Bolts\n\nOur **best** are [M8](https://shop.example/parts/m8?a=1).\n\n"
        "- steel\n- brass\n\n| size | price |\n| --- | --- |\n| M8 | 0.20 |\n\n"
        "```\nif a_b < 2:\n    go()\n```"
    )


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("", ""),
        ("<title>Bolts</title><h1>Bolts</h1>", "# Bolts"),
        ("<nav>Menu<nav>More</nav></nav><p>Text</p><footer>Imprint</footer>", "Text"),
        ("<nav>Only links</nav>", "Only links"),
        ("<div hidden>Revealed by a script</div>", "Revealed by a script"),
        ("<body hidden role=banner><p>Text", "Text"),
        ("<main> </main><p>Beside it", "Beside it"),
        ("<main>One</main><p>and</p><main>two</main>", "One\n\nand\n\ntwo"),
        ("<noscript><p>For crawlers</p></noscript>", "For crawlers"),
        ("10<sup>3</sup> m", "10<sup>3</sup> m"),
        ('<img alt="A <b> bolt" src="data:image/png;base64,AAAA"><img>', "A <b> bolt"),
        (
            '<a href="#top">Up</a> <a href="javascript:go()">Go</a> <a href="http://[">On</a> <a href>X</a>',
            "Up Go On X",
        ),
        ('<base href="/docs/"><a href="a b" title="Tip">A</a>', "[A](https://shop.example/docs/a%20b)"),
        (
            "<table><td><h2>Left</h2><td><table><tr><td>a<td>b</table></table>",
            "## Left\n\n| a | b |\n| --- | --- |",
        ),
        ("<frameset><frame src=a></frameset>", ""),
        pytest.param("<div>" * 2000 + "Deep", "Deep", id="deep"),
        pytest.param("<p>a" * 2000, "\n\n".join("a" * 2000), id="unclosed"),
    ],
)
def test_an_odd_page(html, text):
    assert to_markdown(html, "https://shop.example/", 10_000) == text


def test_the_start_of_a_long_page_is_the_same_however_much_is_converted(monkeypatch):
    page = "".join(f"<p>Part <a href=/{n}>number {n}</a> {'and so on ' * 20}" for n in range(300))
    whole = to_markdown(page, "https://shop.example/", 10**6)
    monkeypatch.setattr("chatapp.extraction.html._SLICE_CHARS", 5_000)
    for length in (100, 20_000, 10**6):
        assert to_markdown(page, "https://shop.example/", length) == whole[:length]


def test_a_long_page_keeps_its_tables_and_lists_across_slices(monkeypatch):
    monkeypatch.setattr(html, "_SLICE_CHARS", 500)
    rows = "".join(f"<tr><td>M{n}<td>{n}" for n in range(50))
    page = f"<div><table><tr><th>size<th>price{rows}</table><ol>{'<li>step' * 99}</ol></div>"
    *tables, _, last = to_markdown(page, "", 10_000).split("\n\n")
    tables = [table.split("\n") for table in tables if table.startswith("|")]
    assert len(tables) > 1
    assert {table[0] for table in tables} == {"| size | price |"}
    assert [row for table in tables for row in table[2:]] == [f"| M{n} | {n} |" for n in range(50)]
    assert last.endswith("98. step\n99. step")
