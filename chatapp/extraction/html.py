"""A page's content as Markdown, without what surrounds it."""

import re
from collections.abc import Iterator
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
_SLICE_CHARS = 100_000
_BLOCKS = ("p", "div", "section", "h1", "h2", "h3", "h4", "li", "tr", "dt", "table", "pre", "br")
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
        return _convert_enough(content, most_chars)
    except RecursionError:
        return " ".join(content.text(separator=" ").split())


def _convert_enough(content: LexborNode, most_chars: int) -> str:
    """Converting takes seconds and 100 MB of memory a megabyte, so a long page goes slice by slice."""
    texts, chars = [], 0
    for markup in _slices(content):
        soup = BeautifulSoup(markup, "html.parser")
        _dissolve_layout_tables(soup)
        lines = (line.rstrip() for line in _CONVERTER.convert_soup(soup).split("\n"))
        if text := re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip():
            texts.append(text)
        if (chars := chars + len(text)) >= most_chars:
            break
    return "\n\n".join(texts)


def _slices(parent: LexborNode) -> Iterator[str]:
    """Runs of its children. A table's repeat its first row, and a list's go on counting."""
    run, items, opening = "", 0, _opening(parent, 0)
    for child in parent.iter(include_text=True):
        markup = child.html or ""
        divisible = len(markup) > _SLICE_CHARS and child.is_element_node and child.tag != "pre"
        if run and (divisible or len(run) > _SLICE_CHARS * (1 if child.tag in _BLOCKS else 2)):
            yield opening + run
            run, opening = "", _opening(parent, items)
        if divisible:
            del markup  # Or each level of a deep page would hold a copy.
            yield from _slices(child)
        else:
            run += markup
        items += child.tag in ("li", "tr")
    if run:
        yield opening + run


def _opening(parent: LexborNode, items_before: int) -> str:
    if parent.tag in ("ul", "ol"):
        return f'<{parent.tag} start="{items_before + 1}">'
    if parent.tag == "table":
        return "<table>"
    if parent.tag != "tbody" or not parent.parent:
        return ""
    section = next(node for node in parent.parent.iter() if node.tag in ("thead", "tbody"))
    if not (first := next(section.iter(), None)):
        return "<table>"
    leads = not items_before and section.mem_id == parent.mem_id
    header = "" if leads else first.html or ""
    return "<table>" + (header if len(header) < _SLICE_CHARS // 10 else "")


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
