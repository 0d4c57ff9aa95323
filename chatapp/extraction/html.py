"""A page's content as Markdown, without what surrounds it."""

import re
from urllib.parse import quote, urljoin

from bs4 import BeautifulSoup
from markdownify import ATX, MarkdownConverter
from selectolax.lexbor import LexborHTMLParser, LexborNode

_NO_TEXT = (
    "script, style, template, svg, canvas, iframe, object, audio, video, select, datalist, a.headerlink"
)
_HIDDEN = "[hidden]:not([hidden=until-found]), dialog:not([open])"
_SURROUNDINGS = (
    "nav, body > footer, [role=navigation], [role=banner], [role=contentinfo], [role=search], [role=dialog]"
)
_LINK_CHARS = 2_000
_FIRST_MARKUP_CHARS = 400_000
_RAGGED_CHARS = 10_000  # Near a cut, links and tables may come out differently.
_CONVERTER = MarkdownConverter(
    heading_style=ATX,
    bullets="-",
    escape_asterisks=False,
    escape_underscores=False,
    table_infer_header=True,
    # Or 10<sup>3</sup> would read as 103.
    sup_symbol="<sup>",
    sub_symbol="<sub>",
)


def to_markdown(html: str, url: str, most_chars: int) -> str:
    # Python's own parser would nest each unclosed <p> or <li> in the last. This one reads as browsers do.
    page = LexborHTMLParser(html)
    title = " ".join(node.text().split()) if (node := page.css_first("head > title")) else ""
    if base := page.css_first("base[href]"):
        url = _absolute(url, base.attributes["href"]) or url
    text = _convert(_content(page.body), url, most_chars) if page.body else ""
    if title and title not in text.partition("\n")[0]:
        text = f"Title: {title}\n\n{text}".rstrip()
    return text[:most_chars]


def _content(body: LexborNode) -> LexborNode:
    """Goes by what the page says of itself. Guessing at an article would lose lists, tables and comments."""
    _remove(body, _NO_TEXT)
    # A page that its script would reveal, or that is all links, is better read whole than not at all.
    for selector in (_HIDDEN, _SURROUNDINGS):
        if _has_text_outside(body, selector):
            _remove(body, selector)
    mains = [node for node in body.css("main, [role=main]:not(main)") if node.text().strip()]
    return mains[0] if len(mains) == 1 else body


def _has_text_outside(root: LexborNode, selector: str) -> bool:
    skipped = {node.mem_id for node in root.css(selector)}
    pending = list(root.iter(include_text=True))
    while pending:
        node = pending.pop()
        if node.is_text_node and (node.text_content or "").strip():
            return True
        if node.is_element_node and node.mem_id not in skipped:
            pending.extend(node.iter(include_text=True))
    return False


def _remove(root: LexborNode, selector: str) -> None:
    for node in reversed(root.css(selector)):  # Inner ones first: a removed node must not be touched again.
        if node.mem_id != root.mem_id:
            node.decompose()


def _convert(content: LexborNode, url: str, most_chars: int) -> str:
    for image in content.css("img"):
        image.replace_with(image.attributes.get("alt") or "")
    for link in content.css("a[href]"):
        target = link.attributes["href"] or "#"
        link.attrs["href"] = "" if target.startswith("#") else _absolute(url, target)
        link.attrs["title"] = ""
    try:
        return _convert_enough(content.html or "", most_chars)
    except RecursionError:
        return " ".join(content.text(separator=" ").split())


def _convert_enough(markup: str, most_chars: int) -> str:
    """Converting takes seconds a megabyte, so of a very long page only a start is converted, if that does."""
    length = _FIRST_MARKUP_CHARS
    while True:
        soup = BeautifulSoup(markup[:length], "html.parser")
        _dissolve_layout_tables(soup)
        lines = (line.rstrip() for line in _CONVERTER.convert_soup(soup).split("\n"))
        text = re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
        if length >= len(markup) or len(text) >= most_chars + _RAGGED_CHARS:
            return text
        length *= 3


def _dissolve_layout_tables(soup: BeautifulSoup) -> None:
    """A Markdown cell is one line, so a page laid out in a table would lose all of its structure."""
    layouts = {
        id(table)
        for table in soup.find_all("table")
        if table.get("role") == "presentation" or table.find(["table", "pre", "h1", "h2", "h3"])
    }
    parts = soup.find_all(["table", "thead", "tbody", "tfoot", "tr", "th", "td"])
    for part in [p for p in parts if id(p if p.name == "table" else p.find_parent("table")) in layouts]:
        part.name = "div"


def _absolute(base: str, target: str | None) -> str:
    """Empty for a link that leads to no page."""
    try:
        url = urljoin(base, (target or "").strip())
    except ValueError:
        return ""
    if len(url) > _LINK_CHARS or not url.lower().startswith(("http://", "https://", "mailto:")):
        return ""
    return re.sub(r"\s", lambda space: quote(space[0]), url)
