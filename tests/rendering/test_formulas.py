import pytest
from hypothesis import given
from hypothesis import strategies as st

from chatapp.rendering import limits, mathml
from chatapp.rendering.markdown import render
from tests.rendering.page import Page, parse, tokens


def formulas(root):
    return [(e.text, e.attributes.get("display", "inline")) for e in root.descendants() if e.tag == "math"]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("$x^2$", [("x2", "inline")]),
        (r"\(a_1 b_2\) and \[c\]", [("a1b2", "inline"), ("c", "block")]),
        (r"$$\{x\}$$", [("{x}", "block")]),
        ("$2x$, $ y^2 $, $3$ and the $n$th", [(tex, "inline") for tex in ["2x", "y2", "3", "n"]]),
        (r"$\$5$", [("$5", "inline")]),
        ("設$x$為", [("x", "inline")]),
        ("$$\na\n+ b\n=\nc\n$$", [("a+b=c", "block")]),
        ("- so\n  \\[\n  a\n  > b\n  \\]", [("a>b", "block")]),
        ("| $a$ |\n|-|\n| $b$ |", [("a", "inline"), ("b", "inline")]),
        (r"$$x \tag{1}$$", [("x(1)", "block")]),
    ],
)
def test_tex_becomes_mathml(text, found):
    assert formulas(parse(render(text))) == found


@pytest.mark.parametrize(
    "text",
    [
        "costs $2.50 or $3",
        "$5-$10, $5/$6 and $7 (in US$)",
        "5 $ or 6 $",
        "5 $ - 6 $",
        "$5或$",
        "$HOME/$USER and ${a}/${b}",
        r"$\nonesuch{a*b*c}$",
        r"$\href{javascript:x}{y}$",
        r"$\def\a{x}\a$",
        "$$ $$",
        "$" + "{" * (limits.FORMULA_DEPTH + limits.FORMULA_MARKS) + "$",
        "$" + r"\sqrt{" * limits.FORMULA_DEPTH + "x" + "}" * limits.FORMULA_DEPTH + "$",
        "$" + "x" * (limits.FORMULA_CHARS + 1) + "$",
    ],
    ids=lambda text: text[:30],
)
def test_money_and_what_cannot_be_drawn_stay_as_typed(text):
    [paragraph] = parse(render(text)).descendants()
    assert paragraph.text == text


def test_escaped_brackets_and_code_are_no_formulas():
    assert parse(render(r"see \[1\] or \[sic\], `$x$`")).text == "see [1] or [sic], $x$\n"


def test_a_formula_never_closed_ends_with_its_paragraph():
    assert "<li>b</li>" in render("$$\na\n\n- b")


def test_a_display_formula_adds_no_empty_lines():
    assert "<br>" not in render("So\n$$x$$\nholds")


def test_styles_become_classes():
    html = render(r"$$\begin{array}{l|r}a&\color{red}b\end{array}$$")
    assert 'style="' not in html.replace("displaystyle", "")
    assert all(name in html for name in ["line-right", "coloured"])


def test_past_a_text_s_share_formulas_stay_as_typed():
    one = "$" + "x" * 1000 + "$"
    root = parse(render(f"{one}\n\n" * 40))
    assert len(formulas(root)) == limits.FORMULAS_CHARS // (1000 + limits.FORMULA_OVERHEAD_CHARS)
    assert root.text.endswith(one + "\n")


def test_a_formula_is_drawn_as_soon_as_it_closes():
    root = Page().feed(*tokens(r"We have $a + b$ and \( c = d \) so"))
    assert formulas(root) == [("a+b", "inline"), ("c=d", "inline")]


TEX = [
    *["x", "2", "^", "_", "{", "}", "&", r"\\", "<", '"', " ", r"\text{<i>}", r"\textbf{a}", r"\texttt{a}"],
    *[r"\frac", r"\boxed", r"\cancel", r"\pmod", r"\color{red}", r"\label{a}", r"\eqref{a}", r"\not", "'"],
]


@given(st.lists(st.sampled_from(TEX), max_size=8).map("".join), st.sampled_from(["", "align", "cases"]))
def test_any_tex_makes_only_known_markup(tex, environment):
    if environment:
        tex = rf"\begin{{{environment}}}{tex}\end{{{environment}}}"
    for element in parse(render(f"$${tex}$$")).descendants():
        assert element.tag in {"p", "span", "b", "i", "code", *mathml.ELEMENTS}
        assert set(element.attributes) <= {"class", "tabindex", *mathml.ATTRIBUTES}
