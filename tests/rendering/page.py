"""A model of one element on a page, and of what swaps.js does to it."""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

from chatapp.rendering.inline import NO_SOURCES
from chatapp.rendering.stream import MarkdownStream

VOID = {"br", "hr", "input"}


@dataclass
class Element:
    tag: str
    attributes: dict = field(default_factory=dict)
    children: list = field(default_factory=list)

    def append(self, node):
        if isinstance(node, str) and self.children and isinstance(self.children[-1], str):
            self.children[-1] += node
        else:
            self.children.append(node)

    def descendants(self):
        for child in self.children:
            if isinstance(child, Element):
                yield child
                yield from child.descendants()

    @property
    def text(self):
        return "".join(child if isinstance(child, str) else child.text for child in self.children)


class Builder(HTMLParser):
    """Stricter than a browser: only the end of a template may close elements that are still open."""

    def __init__(self):
        super().__init__()
        self.open = [Element("div")]

    def handle_starttag(self, tag, attrs):
        element = Element(tag, dict(attrs))
        self.open[-1].append(element)
        if tag not in VOID:
            self.open.append(element)

    def handle_endtag(self, tag):
        while (closed := self.open.pop().tag) != tag:
            assert tag == "template", f"</{tag}> closes <{closed}>"

    def handle_data(self, data):
        self.open[-1].append(data)


def parse(html):
    builder = Builder()
    builder.feed(html)
    builder.close()
    [root] = builder.open
    return root


class Page:
    def __init__(self, text="", sources=NO_SOURCES):
        self.stream = MarkdownStream("answer", text, sources)
        self.root = parse(self.stream.html)
        self.erased = 0

    def feed(self, *chunks):
        for chunk in chunks:
            self.apply(self.stream.feed(chunk))
        return self.root

    def finish(self):
        self.apply(self.stream.finish())
        return self.root

    def apply(self, frame):
        for partial in parse(frame).children:
            assert partial.attributes["data-id"] == "answer"
            if partial.attributes["data-swap"] == "erase":
                self.erase(int(partial.attributes["data-count"]))
                continue
            target = self.root
            for _ in range(int(partial.attributes.get("data-depth", 0))):
                target = target.children[-1]
            for node in partial.children:
                target.append(node)

    def erase(self, count):
        self.erased += count
        while count > 0:
            parent = self.root
            while isinstance(last := parent.children[-1], Element) and last.children:
                parent = last
            parent.children.pop()
            units = last.encode("utf-16-le") if isinstance(last, str) else b"  "
            if len(units) > 2 * count:
                parent.append(units[: -2 * count].decode("utf-16-le"))
            count -= len(units) // 2


def tokens(text):
    """The text in chunks such as a model sends."""
    return re.findall(r"\s*(?:\w{1,8}|[^\w\s]{1,4})|\s+", text)
