"""The manual's links lead somewhere, and it leaves out no page, command or variable."""

import re
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def anchors(page):
    found = tokens(page)
    titles = [found[at + 1].content for at, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    addresses = [child.attrGet("href") or child.attrGet("src") for child in inline]
    for address in addresses:
        if address and ":" not in address:
            name, _, anchor = address.partition("#")
            yield (page.parent / name).resolve() if name else page, anchor


def test_every_link_leads_to_a_file_and_a_heading():
    known = {page: anchors(page) for page in PAGES}
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in known[target])
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) - {target for target, _ in links(PAGES[0])} == set()


def test_every_command_and_variable_is_listed():
    listed = (ROOT / "docs/configuration.md").read_text()
    commands = {path.stem for path in (ROOT / "chatapp/management/commands").glob("[a-z]*.py")}
    source = "".join(path.read_text() for path in (ROOT / "chatapp/settings").glob("*.py"))
    variables = set(re.findall(r'"(CHATAPP_[A-Z0-9_]+)"', source))
    assert {name for name in commands | variables if not re.search(rf"`(chatapp )?{name}\b", listed)} == set()
