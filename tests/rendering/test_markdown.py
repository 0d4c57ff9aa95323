import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from chatapp.rendering import mathml
from chatapp.rendering.highlight import LEXER_NAMES, highlight
from chatapp.rendering.limits import Budget
from chatapp.rendering.markdown import render
from tests.rendering.page import parse
from tests.rendering.samples import COMMONMARK, texts

NEW_TAB = ' target="_blank" rel="noopener noreferrer nofollow"'
AIDS = r'<button[^>]*></button>| (?:dir|tabindex|aria-label)="[^"]*"'
ORACLE = MarkdownIt("default", {"breaks": True})


def brief(text):
    return re.sub(AIDS, "", render(text)).replace(NEW_TAB, "").replace("\n", "")


def find(text, tag):
    return [element for element in parse(render(text)).descendants() if element.tag == tag]


def essence(html):
    """Without our wrappers, and without the line breaks between blocks."""
    html = re.sub(rf'{AIDS}|</?div[^>]*>|{NEW_TAB}| class="language-\w+"', "", html)
    html = re.sub(r'style="text-align:(\w+)"', r'align="\1"', html)
    return parse(re.sub(r"\n*(</?(?:p|li|ul|ol|pre|blockquote|h\d|hr|table)\b[^>]*>)\n*", r"\1", html))


def assert_agrees_with_markdown_it(text):
    assert essence(render(text)) == essence(ORACLE.render(text + "\n"))


@pytest.mark.parametrize("text", COMMONMARK)
def test_blocks_are_those_of_commonmark(text):
    assert_agrees_with_markdown_it(text)


@settings(max_examples=300)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["", "", "- ", "* ", "1. ", "2) ", "> ", "  ", "   ", "  - ", "> - ", "- > "]),
            st.sampled_from(["", "text", "*more* text", "# title", "---", "===", "~~~"]),
        )
        .map("".join)
        # markdown-it ends a list at two blank lines after an empty item; the specification does not.
        .filter(lambda line: not line.endswith(("- ", "* ", ". ", ") "))),
        max_size=8,
    )
)
def test_any_mix_of_blocks_is_read_as_markdown_it_reads_it(lines):
    assert_agrees_with_markdown_it("\n".join([*lines, "end"]))


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("one\ntwo", "<p>one<br>two</p>"),
        ("costs $2.50 or **$3**", "<p>costs $2.50 or <strong>$3</strong></p>"),
        ("**「重要」**です", "<p><strong>「重要」</strong>です</p>"),
        ("これは**「重要」**です", "<p>これは<strong>「重要」</strong>です</p>"),
        (
            "<channel> <script>x</script><br>",
            "<p>&lt;channel&gt; &lt;script&gt;x&lt;/script&gt;&lt;br&gt;</p>",
        ),
        ('<b hx-get="/x">', '<p>&lt;b hx-get="/x"&gt;</p>'),
        ("see https://a.example/x.", '<p>see <a href="https://a.example/x">https://a.example/x</a>.</p>'),
        ("www.a.example", '<p><a href="http://www.a.example">www.a.example</a></p>'),
        ("run main.py", "<p>run main.py</p>"),
        ("![a *cat*](https://a.example/c)", '<p><a href="https://a.example/c">a <em>cat</em></a></p>'),
        ("![](https://a.example/c)", '<p><a href="https://a.example/c">https://a.example/c</a></p>'),
        ("[![badge](https://a.example)](https://b.example)", '<p><a href="https://b.example">badge</a></p>'),
        ("- [x] done", '<ul><li class="task"><input type="checkbox" disabled checked> done</li></ul>'),
        ("- [ ] # 1", '<ul><li class="task"><input type="checkbox" disabled> # 1</li></ul>'),
        ("a\0b\ud83d", "<p>a\ufffdb\ufffd</p>"),
        ("", ""),
    ],
)
def test_chat_conventions(text, html):
    assert brief(text) == html


def test_a_link_opens_in_a_new_tab():
    assert render("[a](https://a.example)") == f'<p><a href="https://a.example"{NEW_TAB}>a</a></p>\n'


@pytest.mark.parametrize(
    "address",
    [
        "javascript:alert(1)",
        "JaVaScRiPt:x",
        "java&#9;script:x",
        "&#106;avascript:x",
        "data:image/png;x",
        "file:///x",
    ],
)
@pytest.mark.parametrize("form", ["[a]({})", "![a]({})", "<{}>", "[a]\n\n[a]: {}"])
def test_an_unsafe_address_makes_no_link(form, address):
    assert not find(form.format(address), "a")


def test_a_table_has_a_wrapper_alignment_and_line_breaks():
    assert brief("| a |\n|--:|\n| b<br>c `<br>` |") == (
        '<div class="table-scroll"><table><thead><tr><th align="right">a</th></tr></thead><tbody>'
        '<tr><td align="right">b<br>c <code>&lt;br&gt;</code></td></tr></tbody></table></div>'
    )


def test_code_is_highlighted_and_names_its_language():
    assert brief("```py title\nif a: '<'\n```") == (
        '<div class="code-block" data-language="py"><pre><code class="language-py">'
        '<span class="k">if</span> a: <span class="s1">\'&lt;\'</span></code></pre></div>'
    )


def test_code_in_an_unknown_language_is_plain():
    assert find("```nonesuch\nif a\n```", "code")[0].children == ["if a\n"]


@pytest.mark.parametrize("language", sorted(set(LEXER_NAMES.values())))
def test_every_listed_language_keeps_its_code_intact(language):
    code = '\n\tx = f("<a>", 1)  \n\n'
    assert parse(highlight(code, language, Budget())).text == code


def test_a_markdown_fence_may_hold_a_fence():
    text = "```markdown\n# Use\n```sh\nmake\n```\nDone.\n```\nAfter."
    assert [code.text for code in find(text, "code")] == ["# Use\n```sh\nmake\n```\nDone.\n"]
    assert [paragraph.text for paragraph in find(text, "p")] == ["After."]


def test_a_fence_never_closed_ends_with_the_text():
    assert [child.tag for child in parse(render("```\n</div>") + "<hr>").children[::2]] == ["div", "hr"]


ALLOWED = {
    "a": {"href", "title", "target", "rel"},
    "div": {"class", "data-language", "dir", "tabindex"},
    "button": {"type", "class", "aria-label", "data-done"},
    "input": {"type", "disabled", "checked", "aria-label"},
    "span": {"class", "tabindex"},
    "pre": {"tabindex"},
    "ol": {"start", "dir"},
    **{tag: {"dir"} for tag in ["ul", "blockquote"]},
    **{tag: {"class", *mathml.ATTRIBUTES} for tag in mathml.ELEMENTS},
    **{tag: {"align"} for tag in ["th", "td"]},
    **{tag: {"class"} for tag in ["code", "li"]},
    **{tag: set() for tag in ["p", "br", "hr", "em", "strong", "s", "b", "i"]},
    **{tag: set() for tag in ["h1", "h2", "h3", "h4", "h5", "h6", "table", "thead", "tbody", "tr"]},
}


@settings(max_examples=200)
@given(texts)
def test_any_text_makes_only_known_tags_and_attributes(text):
    for element in parse(render(text)).descendants():
        assert set(element.attributes) <= ALLOWED[element.tag]
        assert re.match(r"https?:|mailto:|[^:]*(?:[/?#]|$)", element.attributes.get("href", ""))
