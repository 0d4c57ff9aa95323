"""A page's content as Markdown, without what surrounds it."""

import re
from urllib.parse import quote, urljoin

from bs4 import BeautifulSoup
from markdownify import ATX, MarkdownConverter
from selectolax.lexbor import LexborHTMLParser, LexborNode

_NO_TEXT = "script, style, template, svg, canvas, iframe, object, audio, video, select, datalist"
_HIDDEN = "[hidden]:not([hidden=until-found]), dialog:not([open])"
_SURROUNDINGS = (
    "nav, body > footer, [role=navigation], [role=banner], [role=contentinfo], [role=search], [role=dialog]"
)
_LINK_CHARS = 2_000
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


def to_markdown(html: str, url: str = "") -> str:
    # Python's own parser would nest each unclosed <p> or <li> in the last. This one reads as browsers do.
    page = LexborHTMLParser(html)
    title = " ".join(node.text().split()) if (node := page.css_first("head > title")) else ""
    if base := page.css_first("base[href]"):
        url = _absolute(url, base.attributes["href"]) or url
    text = _convert(_content(page.body), url) if page.body else ""
    if title and title not in text.partition("\n")[0]:
        return f"Title: {title}\n\n{text}".rstrip()
    return text


def _content(body: LexborNode) -> LexborNode:
    """Goes by what the page says of itself. Guessing at an article would lose lists, tables and comments."""
    _remove(body, _NO_TEXT)
    # A page that its script would reveal, or that is all links, is better read whole than not at all.
    for selector in (_HIDDEN, _SURROUNDINGS):
        trimmed = body.clone()
        _remove(trimmed, selector)
        if trimmed.text().strip():
            body = trimmed
    mains = [node for node in body.css("main, [role=main]:not(main)") if node.text().strip()]
    return mains[0] if len(mains) == 1 else body


def _remove(root: LexborNode, selector: str) -> None:
    for node in reversed(root.css(selector)):  # Inner ones first: a removed node must not be touched again.
        if node.mem_id != root.mem_id:
            node.decompose()


def _convert(content: LexborNode, url: str) -> str:
    for image in content.css("img"):
        image.replace_with(image.attributes.get("alt") or "")
    for link in content.css("a[href]"):
        target = link.attributes["href"] or "#"
        link.attrs["href"] = "" if target.startswith("#") else _absolute(url, target)
        link.attrs["title"] = ""
    try:
        soup = BeautifulSoup(content.html or "", "html.parser")
        _dissolve_layout_tables(soup)
        text = _CONVERTER.convert_soup(soup)
    except RecursionError:
        text = " ".join(content.text(separator=" ").split())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in text.split("\n"))).strip()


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
