"""What the page draws of an answer. Past a limit the text is still shown, but plain."""

from chatapp import models
from tests.limits.table import case, trials
from tests.support.trees import plant


def code(*lines):
    return "```python\n" + "".join(f"{line}\n" for line in lines) + "```\n\n"


def comments(chars):
    """Lines of 100 characters with their ends, the last a little longer or shorter."""
    return code(*["#" * 99] * (chars // 100 - 1), "#" * (99 + chars % 100))


COLOURED = '<span class="'


@trials(
    "text, mark",
    case(
        "nested quotes, lists or emphasis", ["rendering.limits.NESTING"], lambda n: ">" * n + "a", "<p>a</p>"
    ),
    case(
        "a table's columns", ["rendering.limits.TABLE_COLUMNS"], lambda n: "|a" * n + "\n" + "|-" * n, "<th>"
    ),
    case(
        "a link's address",
        ["rendering.limits.URL_CHARS"],
        lambda n: f"[a]({'https://example.org/'.ljust(n, 'x')})",
        '<a href="https://example.org/',
    ),
    case(
        "a line of highlighted code",
        ["rendering.limits.HIGHLIGHT_LINE_CHARS"],
        lambda n: code("#" * n),
        COLOURED,
    ),
    case("a block of it", ["rendering.limits.HIGHLIGHT_BLOCK_CHARS"], comments, COLOURED),
    case("a formula", ["rendering.limits.FORMULA_CHARS"], lambda n: f"$${'x' * n}$$", "<math"),
    case(
        "its commands, groups and scripts",
        ["rendering.limits.FORMULA_MARKS"],
        lambda n: "$$" + r"\pi" * n + "$$",
        "<math",
    ),
)
def test_an_answer(door, most, text, mark):
    def drawn(content):
        conversation, messages = plant(door.user, "Q A")
        models.Message.objects.filter(pk=messages["A"]).update(content=content)
        page = door.page(f"/c/{conversation}/")
        assert page.status_code == 200
        return page.text.count(mark)

    plain = drawn("Plain.")
    assert [drawn(text(size)) > plain for size in (most, most + 1)] == [True, False]
